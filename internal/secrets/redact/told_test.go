package redact

import (
	"strings"
	"testing"
)

func TestPasswordsInProseAndCommandsGo(t *testing.T) {
	for _, marked := range []string{
		"the password is «hunter2x».", "Password is: «hunter2x», thanks", "the password for the staging db is `«hunter2x»`",
		`my password is "«swordfish»"`, "the passphrase was «p@ssword»", "the wifi password is **«20240117»**",
		"I changed the password to «Tr0ub4dor&3»", "log in as dev with password «hunter2x» and look",
		"my token is «abc123xyz»", "the token is «" + random + "»", "Our API key is «" + random + "».", "the client secret is «" + random + "»",
		"mysql -p«SECRET»", "/usr/bin/mysqldump -u root -p«swordfish» db", "docker exec db mariadb -p'«two words»'", "mysql -uroot -p«root»",
		"tool --password «SECRET»", "tool --user dev --db-password «swordfish» db", "tool --password «swordfish» --verbose", "  --password '«swordfish»' \\",
		"curl -u user:«SECRET» example.com", "curl -su dev:«swordfish»", "curl -udev:«swordfish»", "$(curl --user='dev:«swordfish»')",
		"curl example.com \\\n  -u dev:«swordfish»", "sshpass -p «swordfish» ssh -p 2222 db", "sshpass -p«swordfish» ssh db",
		"redis-cli -h db -a «swordfish» ping", "docker login -u dev -p «swordfish»", "mongosh -u dev -p «swordfish»",
	} {
		before, rest, _ := strings.Cut(marked, "«")
		secret, after, _ := strings.Cut(rest, "»")
		got := standard(t).String(before + secret + after)
		if got != before+"[REDACTED:password]"+after && got != before+"[REDACTED:secret]"+after {
			t.Errorf("%q became %q", marked, got)
		}
		if again := standard(t).String(got); again != got {
			t.Errorf("a second pass made %q of %q", again, got)
		}
	}
}

func TestTalkAboutPasswordsStays(t *testing.T) {
	for _, text := range []string{
		"the password is required", "the password is stored in vault2", "My password is wrong!", "the password is `None`",
		"the password is base64-encoded", "the password is SHA256 hashed", "a password is 8-character or longer", "the password is argon2id",
		"the password is $DB_PASSWORD", "the password is config.pass2", "the password is /run/secrets/db1", `log("password is " + word + "1")`,
		"the password for it. Then is hunter2x", "send the password to https://example.com/v2", "the password is",
		"the next token is int64Literal", "the token is 40 characters", "the cache key is " + random, "a keyword is hunter2x",
		"use the --password option", "give --user and --password together", "  --password string", "  -p, --password secretfile", "tool --password PASSWORD",
		"tool --no-password mydb", "tool --password-stdin registry", "tool --password --verbose", "the --password should never be logged", "tool --password",
		"mysql -u root -p mydb", "mysql -pPASSWORD", "mysql -p$PASS", "docker run --name mysql -p3306:3306", "find mysql -print0", "cc -I/usr/include/mysql -pipeline",
		"docker run --name mongo -p 27017:27017", "curl -u user:password", "curl -u dev example.com", "curl --user-agent a:bcdef", "curl x | docker run -u root:root",
		"sshpass -e ssh -p 2222 db", "gh auth login -p https", "mysql db && go test -parallel 4", "curl -u",
	} {
		if got := standard(t).String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
