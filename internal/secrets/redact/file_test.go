package redact

import (
	"strings"
	"testing"
)

func TestSecretFile(t *testing.T) {
	for want, names := range map[bool]string{
		true: ".env api/.env.local .env.production .ENV prod.env .env.bak .env~ tls/server.key cert.pem a.p12 id_ed25519 keys/id_rsa_work " +
			".ssh /home/a/.ssh/config .aws/credentials ./.netrc web/.npmrc .docker/config.json .config/gh/hosts.yml terraform.tfstate.backup " +
			"prod.tfvars .bash_history",
		false: ". .env.example .env.local.sample example.env env.go .env.d.ts environment id_rsa.pub key.go keys.txt monkey " +
			"config.json .docker/Dockerfile docs/ssh/a.md my.ssh/a .environment hosts.yml",
	} {
		for name := range strings.FieldsSeq(names) {
			if SecretFile(name) != want {
				t.Errorf("SecretFile(%q) is not %v", name, want)
			}
		}
	}
}
