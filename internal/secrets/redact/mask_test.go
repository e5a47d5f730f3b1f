package redact

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"retake/recordings"
)

func TestOrdinaryValuesAreNotMasked(t *testing.T) {
	environ := []string{
		"PWD=/srv/app-2024", "OLDPWD=/srv", "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp.json", "POSTGRES_PASSWORD=postgres", "USE_TOKEN=true",
		"MAX_TOKEN=4096", "API_KEY=", "DATABASE_URL=postgres://postgres:postgres@localhost/app", "WEBHOOK_URL=http://localhost:3000/hooks",
		"TOKEN_ALGORITHM=HS256", "KMS_KEY_REGION=us-east-1", "PASSWORD_HASHER=argon2id", "SECRETS_BACKEND=aws.secretsmanager",
	}
	var m Masker
	m.AddEnviron(append(environ, "DB_PW=winter"))
	text := strings.Join(environ, "\n") + "\nwinter DB_PW=winters AKIAIOSFODNN7EXAMPLE https://user:pass@host API_TOKEN=test-token-123"
	if got := m.Output(text); got != text {
		t.Errorf("got %s", got)
	}
	if i := slices.IndexFunc(environ, SecretVariable); i >= 0 {
		t.Errorf("%s counts as a secret", environ[i])
	}
}

func TestSureShapesAreMaskedInOutputAlone(t *testing.T) {
	var m Masker
	for _, text := range []string{
		"origin\thttps://me:tiger@example.com/a.git (fetch)",
		"ghp_abcdefghijklmnopqrstuvwxyz0123456789",
		"DEPLOY_TOKEN=9f8a7b6c5d4e3f2a",
	} {
		masked := m.Output(text)
		if len(Masks(masked)) != 1 || m.Text(text) != text {
			t.Errorf("%s became %s", text, masked)
		}
	}
}

func TestSecretVariables(t *testing.T) {
	for _, variable := range []string{
		"PW=tiger", "API_KEY=1234567890123456", "WEBHOOK_URL=https://en4x9k2m7q1z8.hooks.example", "REDIS_URL=redis://:tiger@cache",
		`SIGNING_KEY=-----BEGIN PRIVATE KEY-----\nTUlJS2V5\n-----END PRIVATE KEY-----`,
	} {
		var m Masker
		m.AddEnviron([]string{variable})
		masked := m.Text(variable)
		if !SecretVariable(variable) || len(Masks(masked)) != 1 {
			t.Errorf("%s became %s", variable, masked)
		}
	}
}

func TestAPlainWordIsMaskedAfterItsNameInAnySyntax(t *testing.T) {
	var m Masker
	m.AddEnviron([]string{"DB_PW=winter"})
	for _, text := range []string{`declare -x DB_PW="winter"`, `{'DB_PW': 'winter'}`, `{\"DB_PW\":\"winter\"}`, "- DB_PW: winter", `[DB_PW] => winter`} {
		if got := m.Output(text); strings.Contains(got, "winter") {
			t.Errorf("got %s", got)
		}
	}
}

func TestSecretFilesKeepTheirForm(t *testing.T) {
	// The part between « and » is the secret.
	for _, file := range []string{
		"NODE_ENV=production\nREGION=us-east-1\nEMPTY_TOKEN=\nexport DB_PW=«otter» # mine\nSEED=«9f8a7b6c5d4e3f2a»\n",
		"A_SECRET=\"«two words»\"\r\nURL=mysql://app:«s3cret»@db/app\r\nB_PASSWORD='«$2a-b#c d»'\r\n",
		`{"type":"service","client_secret":"«gh-77-jk-88»","port":80}`,
		"db:\n  host: db.internal\n  password: «tiger»\n",
		"[default]\naws_secret_access_key = «abc/DEF+ghi/JKL»\nregion = eu-west-1\n",
		"machine example.com login me password «tiger»\n",
		"db.internal:5432:app:me:«tiger»\n",
		"//npm.example/:_authToken=«abc-def-123»\n",
		"https://me:«tiger»@example.com\n",
		"source_up\nlayout_python3\nexport DB_PW=«otter»\n",
		"«0123456789abcdef0123456789abcdef»\n",
		"-----BEGIN CERTIFICATE-----\nTUlJQ2VydGlmaWNhdGU0\n-----END CERTIFICATE-----\n-----BEGIN EC PRIVATE KEY-----\n«TUlJS2V5S2V5S2V5MQ==»\n-----END EC PRIVATE KEY-----\n",
	} {
		content := strings.NewReplacer("«", "", "»", "").Replace(file)
		var m Masker
		m.AddFile(content, func(string) bool { return false })
		var marked strings.Builder
		at := 0
		for _, s := range m.forText().find(content) {
			marked.WriteString(content[at:s.start] + "«" + content[s.start:s.end] + "»")
			at = s.end
			if len(Masks(markStart+s.kind+"]")) != 1 {
				t.Errorf("the mask of kind %s could be written back", s.kind)
			}
		}
		if got := marked.String() + content[at:]; got != file {
			t.Errorf("got %q, want %q", got, file)
		}
	}
}

func TestAnEventThatCannotBeMaskedIsNotLetThrough(t *testing.T) {
	var m Masker
	m.AddKeys([]string{"123456789012"})
	broken := recordings.Event{Call: &recordings.Call{Args: json.RawMessage(`{"key":"123456789012"`)}}
	if got, err := m.Event(broken); err == nil || got.Call != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	// A number that reads like the key must not spoil the JSON, and so spare the text.
	got, err := m.Event(recordings.Event{Result: &recordings.Result{Millis: 123456789012, Sent: "123456789012"}})
	if err != nil || got.Result.Sent != KeyMark {
		t.Errorf("got %+v, %v", got.Result, err)
	}
}

func FuzzMaskWriter(f *testing.F) {
	const key = "sk-sk-0123456789"
	f.Add("a"+key+key+"sk-", uint8(3), uint8(0))
	f.Add("sk-"+key+" s", uint8(1), uint8(4))
	f.Fuzz(func(t *testing.T, text string, size, harmless uint8) {
		var m Masker
		m.AddKeys([]string{key})
		var out strings.Builder
		w := m.TextWriter(&out)
		for piece := range slices.Chunk([]byte(text), max(1, int(size))) {
			_, _ = w.Write(piece)
			w.Release(int(harmless % 5))
		}
		w.Flush()
		whole := m.Text(text)
		exact := whole == text || harmless%5 == 0 && !strings.Contains(text, "\x1b")
		got := out.String()
		if strings.Contains(got, key) || exact && got != whole {
			t.Errorf("got %q, want %q", got, whole)
		}
	})
}

func FuzzSecretFile(f *testing.F) {
	f.Add("A_TOKEN=\"abc\ndef\"\npassword x\nhttps://a:b@c\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, v := range fileValues(content) {
			if len(v.text) < 2 {
				t.Errorf("%q is too short to file", v.text)
			}
		}
	})
}

func TestAScreenKeepsLittleContextButAllOfAKeys(t *testing.T) {
	var shown strings.Builder
	w := new(Masker).OutputWriter(&shown)
	show := func(line string, times int) {
		for range times {
			_, _ = w.Write([]byte(line + "\r\n"))
			w.Release(0)
		}
	}
	show("\x1b[1mordinary\x1b[m output", 500)
	if len(w.buffer) > 2<<10 {
		t.Errorf("each release searches %d bytes again", len(w.buffer))
	}
	body := strings.Repeat("Qk9E", 16)
	show("-----BEGIN RSA PRIVATE KEY-----", 1)
	show(body, 60)
	if strings.Contains(shown.String(), body) {
		t.Error("a line of a long key was shown")
	}
}
