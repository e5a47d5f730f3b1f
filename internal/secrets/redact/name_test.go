package redact

import (
	"strings"
	"testing"
)

func TestSecretName(t *testing.T) {
	for want, names := range map[bool]string{
		true: "GITHUB_TOKEN OPENAI_API_KEY AWS_SECRET_ACCESS_KEY PGPASSWORD dbPassword DB_PASS MYSQL_PWD " +
			"client-secret apiKey STRIPE_KEY password token SECRET_KEY_BASE SENTRY_DSN NPM_AUTH Authorization DB_PW SLACK_WEBHOOK_URL",
		false: "PATH PWD OLDPWD HOME SSH_AUTH_SOCK max_tokens PASSWORD_FILE TOKENIZERS_PARALLELISM KEYBOARD key " +
			"primary_key PUBLIC_KEY GIT_AUTHOR_NAME GIT_ASKPASS pass token_type MONKEY WEBHOOK_PORT BASE_URL _ 123",
	} {
		for name := range strings.FieldsSeq(names) {
			if SecretName(name) != want {
				t.Errorf("SecretName(%q) = %v", name, !want)
			}
		}
	}
}
