package redact

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"

	"retake/recordings"
)

// Made-up keys are put together here, so that scanners leave this file alone.
var (
	random   = "Zk3vQ9xLm2Rt7WbN5cYh8JdF4gAs6PeU1oIx"
	token    = "ghp_" + random
	keyLines = strings.Repeat(random+"+/abcdefghijklmnopqrstuvwxyz\n", 3) + "c2hvcnQ="
	keyBegin = "-----BEGIN RSA " + "PRIVATE KEY-----\n"
	keyEnd   = "\n-----END RSA " + "PRIVATE KEY-----\n"
)

func redactor(t testing.TB) *Redactor {
	r, err := New(Options{
		Environ: []string{"DEPLOY_TOKEN=plain words here", "API_KEY=ollama", "EDITOR=something-long"},
		Home:    "/home/dev/", Patterns: []string{`ticket (\d+)`, `q*`},
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func standard(t testing.TB) *Redactor {
	r, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSecretsGo(t *testing.T) {
	for text, want := range map[string]string{
		"use " + token + ".":                                      "use [REDACTED:github-token].",
		`a\nsk-proj-` + random:                                    `a\n[REDACTED:api-key]`,
		"AKIA" + "ABCDEFGH23456789":                               "[REDACTED:aws-key]",
		"eyJ" + random + ".eyJ" + random + "." + random:           "[REDACTED:jwt]",
		"\x1b[31mghp_\x1b[m" + random:                             "\x1b[31m[REDACTED:github-token]\x1b[m",
		keyBegin + keyLines + keyEnd:                              keyBegin + "[REDACTED:private-key]" + keyEnd,
		"tail:\n" + keyLines + keyEnd:                             "tail:\n[REDACTED:private-key]" + keyEnd,
		keyBegin + keyLines[:130] + "[cut]":                       keyBegin + "[REDACTED:private-key]\n[cut]",
		"postgres://app:p@ss@db:5432/x":                           "postgres://app:[REDACTED:password]@db:5432/x",
		"-H 'Authorization: Bearer " + random + "'":               "-H 'Authorization: Bearer [REDACTED:authorization]'",
		"Authorization: Basic YWRtaW46YWRtaW4=":                   "Authorization: Basic [REDACTED:authorization]",
		"export DB_PASSWORD=swordfish\r\n":                        "export DB_PASSWORD=[REDACTED:secret]\r\n",
		"DB_PASSWORD=super_secret":                                "DB_PASSWORD=[REDACTED:secret]",
		`password = "supersecret"`:                                `password = "[REDACTED:secret]"`,
		"password: mysecret123":                                   "password: [REDACTED:secret]",
		"PASSPHRASE='two words'":                                  "PASSPHRASE='[REDACTED:secret]'",
		"mysql --password=swordfish db":                           "mysql --password=[REDACTED:secret] db",
		"/x?access_token=abcdef123&b=1":                           "/x?access_token=[REDACTED:secret]&b=1",
		"  password: hunter22\n":                                  "  password: [REDACTED:secret]\n",
		`{"apiKey": "` + random + `"}`:                            `{"apiKey": "[REDACTED:secret]"}`,
		`{\"password\":\"swordfish\"}`:                            `{\"password\":\"[REDACTED:secret]\"}`,
		`secret := "swordfish"`:                                   `secret := "[REDACTED:secret]"`,
		"https://" + random + "@example.com/x.git":                "https://[REDACTED:password]@example.com/x.git",
		"machine example.com login dev password hunter22":         "machine example.com login dev password [REDACTED:password]",
		"curl -u dev:hunter22 example.com":                        "curl -u dev:[REDACTED:password] example.com",
		"mysql -u root -phunter22 db":                             "mysql -u root -p[REDACTED:password] db",
		"sshpass -p 'hunter22' ssh db":                            "sshpass -p '[REDACTED:password]' ssh db",
		"CREATE USER dev PASSWORD 'hunter22';":                    "CREATE USER dev PASSWORD '[REDACTED:password]';",
		"Server=db;Pwd=hunter22;":                                 "Server=db;Pwd=[REDACTED:password];",
		"login --password hunter22 -v":                            "login --password [REDACTED:secret] -v",
		"ENV API_TOKEN " + random:                                 "ENV API_TOKEN [REDACTED:secret]",
		"<password>hunter22</password>":                           "<password>[REDACTED:secret]</password>",
		`{"auth": "` + random + `"}`:                              `{"auth": "[REDACTED:authorization]"}`,
		"Cookie: lang=en; sid=" + random:                          "Cookie: lang=en; sid=[REDACTED:authorization]",
		"https://example.com/?X-Amz-Signature=" + random + "&a=1": "https://example.com/?X-Amz-Signature=[REDACTED:authorization]&a=1",
		"SG." + random + "." + random:                             "[REDACTED:sendgrid-key]",
		`env["API_TOKEN"] = "` + random + `"`:                     `env["API_TOKEN"] = "[REDACTED:secret]"`,
		`api_key: str = "` + random + `"`:                         `api_key: str = "[REDACTED:secret]"`,
		"aws_secret_access_key = " + random + "/+ab":              "aws_secret_access_key = [REDACTED:secret]",
	} {
		r := standard(t)
		if got := r.String(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
		if again := r.String(want); again != want {
			t.Errorf("a second pass made %q of %q", again, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "sha256:" + strings.Repeat("ab12", 16),
		"id = 123e4567-e89b-12d3-a456-426614174000", `"integrity": "sha512-` + random + `=="`,
		"token = lexer.next_token()", "password: str", "password = request.form['password']", "token = self.token2",
		`if token == "identifier":`, `api_key = os.environ["OPENAI_API_KEY"]`, `api_key = "OPENAI_API_KEY"`,
		"PASSWORD=$DB_PASSWORD", "TOKEN=${{ secrets.TOKEN }}", "API_KEY=your-key-here", "max_tokens=100000",
		"connect(password=password)", `password = "Enter your password"`, "token: float64", "pad_token = '<|endoftext|>'",
		"https://example.com:8080/a@b", "ssh://git@example.com/x", "postgres://${USER}:${PASS}@db",
		"mysql -p db", "mkdir -p build2026", "curl -u $USER:$PASS", "  --password string   the password", "login --token $TOKEN",
		"<password>${env.PASS}</password>", "List<Token> tokens2026", `"auth": "oauth2"`, "Cookie: theme=dark", "Cookie: a=",
		"task-" + random, "sk-toggleable-label-arrow-container", "Bearer authentication is used",
		`header = "` + strings.TrimSpace(keyBegin) + `"`, "SECRET_KEY=/run/secrets/key", "Token::Identifier",
	} {
		if got := standard(t).String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestOptionsAndReport(t *testing.T) {
	r := redactor(t)
	got := r.String("plain words here, ollama something-long /home/dev/x /home/developer ticket 42 ticket 43 ticket 42")
	want := "[REDACTED:DEPLOY_TOKEN], ollama something-long /home/user/x /home/developer" + strings.Repeat(" ticket [REDACTED:pattern]", 3)
	if got != want {
		t.Errorf("got %q", got)
	}
	if got := r.Report(); got != "DEPLOY_TOKEN (1), pattern (2), the home folder's name" {
		t.Errorf("report: %s", got)
	}
	if _, err := New(Options{Patterns: []string{"("}}); err == nil {
		t.Error("a broken pattern was taken")
	}
}

func TestAKnownSecretIsFoundWhenEscaped(t *testing.T) {
	r, _ := New(Options{Only: true, Secrets: []string{`a$b"c`}})
	if got := r.String(`a$b"c a$b\"c a\$b\"c a%24b%22c `); got != strings.Repeat("[REDACTED:secret] ", 4) {
		t.Error(got)
	}
}

func TestCopyCatchesSecretsAtEveryBoundary(t *testing.T) {
	secret := " DB_PASSWORD=swordfish "
	for _, edge := range []int{batch - overlap, batch} {
		for shift := 0; shift < len(secret); shift += 5 {
			text := strings.Repeat(".", edge-shift) + secret + strings.Repeat(".", 2*overlap)
			var out bytes.Buffer
			if err := standard(t).Copy(&out, iotest.HalfReader(strings.NewReader(text))); err != nil {
				t.Fatal(err)
			}
			if out.String() != strings.Replace(text, "swordfish", "[REDACTED:secret]", 1) {
				t.Fatalf("wrong with the secret at %d", edge-shift)
			}
		}
	}
}

func TestFramesCatchASecretTypedKeyByKey(t *testing.T) {
	frames := func(yield func(recordings.Frame, error) bool) {
		for _, c := range []byte("echo " + token + " ok") {
			_ = yield(recordings.Frame{Input: []byte{c}, Output: []byte{c}}, nil) &&
				yield(recordings.Frame{Terminal: "server", Output: []byte(".")}, nil)
		}
	}
	var in, out string
	for f := range standard(t).Frames(frames) {
		if f.Terminal == "" {
			in, out = in+string(f.Input), out+string(f.Output)
		}
	}
	want := "echo [REDACTED:github-token] ok"
	if in != want || out != want {
		t.Errorf("typed %q, shown %q", in, out)
	}
}

func TestRecordingLearnsAndKeepsItsStructure(t *testing.T) {
	log := recordings.NewLog("s", recordings.Session{})
	call := recordings.NewCall("login", map[string]string{"password": "swordfish", "id": token})
	for _, e := range []recordings.Event{
		{Author: recordings.Human, Message: &recordings.Message{Text: "try tr0ub4dor3 <now>"}},
		{Author: recordings.Model, Step: &recordings.Reply{Text: "redis://:tr0ub4dor3@db", Calls: []recordings.Call{call}}},
	} {
		if _, err := log.Append(e); err != nil {
			t.Fatal(err)
		}
	}
	r, _ := New(Options{Patterns: []string{`^(model|b1|\d{4}-.*)$`}})
	clean, err := r.Recording(log.Snapshot())
	if err != nil {
		t.Fatal(err)
	}
	timeline := clean.Timeline("b1")
	if timeline.Task != "try [REDACTED:password] <now>" || timeline.Last().Event.Author != recordings.Model {
		t.Errorf("task %q by %s", timeline.Task, timeline.Last().Event.Author)
	}
	if args := string(timeline.Last().Reply.Calls[0].Args); args != `{"id":"[REDACTED:github-token]","password":"[REDACTED:secret]"}` {
		t.Errorf("args %s", args)
	}
	if !strings.Contains(log.Snapshot().Timeline("").Task, "tr0ub4dor3") {
		t.Error("the original changed")
	}
}

func FuzzLine(f *testing.F) {
	for _, seed := range []string{`{"args":{"password":"a\"bcdefgh"}}`, `"a://b:c@d"`, "TOKEN='", "curl -u a:b --password 'x", "my password for a is `b", keyBegin + keyLines + keyEnd, "\x1b[1mpassword:=\\\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		r := redactor(t)
		if json.Valid([]byte(line)) && !json.Valid(r.Line([]byte(line))) {
			t.Error("valid JSON became invalid")
		}
		if strings.Contains(r.String(line+"\n"+token), random) && !strings.Contains(line, random) {
			t.Error("the text before a key hid it")
		}
	})
}

func BenchmarkString(b *testing.B) {
	text := strings.Repeat("\tif result, err := client.Fetch(ctx, \"https://example.com/a\"); err != nil {\n", 1000)
	r := standard(b)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.String(text)
	}
}
