package redact

import (
	"path"
	"path/filepath"
	"strings"
)

// Each list is parted by spaces, and in lower case.
const (
	secretFolders = ".ssh .gnupg .aws .azure .kube .password-store .config/gcloud .local/share/keyrings"
	secretFiles   = ".env .envrc .dev.vars .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .s3cfg .boto .htpasswd .git-credentials .vault-token " +
		".credentials.json credentials.json credentials.toml credentials.tfrc.json secrets.json secrets.toml secrets.yaml secrets.yml " +
		".docker/config.json .cargo/credentials .gem/credentials .codex/auth.json gh/hosts.yml huggingface/token " +
		".bash_history .zsh_history fish_history .python_history .psql_history .mysql_history .node_repl_history"
	secretExtensions = ".env .pem .key .p8 .p12 .pfx .ppk .jks .keystore .kdbx .keytab .tfstate .tfvars"
	// samples mark a file that shows the form of another, or its public half.
	samples = "example sample template tmpl dist defaults schema pub"
	// sources are code or prose about secrets: .env.ts, id_rsa_test.go.
	sources = ".go .py .js .mjs .ts .rs .rb .md"
)

// SecretFile reports whether a file or folder holds secrets, by its path alone:
// .env.local, server.key and all of .ssh do, while .env.example and
// id_rsa.pub do not. The path may be relative.
func SecretFile(name string) bool {
	name = "/" + strings.ToLower(filepath.ToSlash(filepath.Clean(name)))
	for folder := range strings.FieldsSeq(secretFolders) {
		if strings.Contains(name+"/", "/"+folder+"/") {
			return true
		}
	}
	for _, backup := range [...]string{"~", ".bak", ".backup", ".old", ".orig"} {
		name = strings.TrimSuffix(name, backup)
	}
	base, extension := path.Base(name), path.Ext(name)
	for part := range strings.FieldsFuncSeq(base, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		if listed(samples, part) {
			return false
		}
	}
	for file := range strings.FieldsSeq(secretFiles) {
		if strings.HasSuffix(name, "/"+file) {
			return true
		}
	}
	variant := hasAnyPrefix(base, ".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
	return listed(secretExtensions, extension) || variant && !listed(sources, extension)
}
