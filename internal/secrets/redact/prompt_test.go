package redact

import (
	"strings"
	"testing"

	"retake/recordings"
)

func TestPasswordPrompt(t *testing.T) {
	for want, lines := range map[bool]string{
		true: "Password: |[sudo] password for ann:|Enter your API key (sk-…): |DB_PASSWORD:|What is the token?|PIN>|Password?|" +
			"AWS Secret Access Key [None]: |Enter passphrase (empty for none):|? Paste the token ›",
		false: "Name: |>>> |Enter file in which to save the key (/root/.ssh/id_rsa): |Reset the password?|Save the token [y/N]:|" +
			"Token name:|Spin:|Password changed.|Sort key:",
	} {
		for line := range strings.SplitSeq(lines, "|") {
			if PasswordPrompt(line) != want {
				t.Errorf("PasswordPrompt(%q) = %v", line, !want)
			}
		}
	}
}

func TestWhatWasTypedAtAPasswordPromptIsRedacted(t *testing.T) {
	for _, password := range []string{"swordfish", "cat"} {
		rec := &recordings.Recording{}
		keys := recordings.NewCall("keys", map[string]string{"text": password + "\n"})
		asked, echoed := &recordings.Result{State: recordings.Waiting}, &recordings.Result{}
		asked.SetSent("Hello\nPassword: \n")
		echoed.SetSent(password + "\nconcatenated\n")
		rec.Events = []*recordings.Event{{Result: asked}, {Call: &keys}, {Result: echoed}}
		r, err := New(Options{})
		if err != nil {
			t.Fatal(err)
		}
		r.Learn(rec)
		const mark = "[REDACTED:password]"
		got := string(r.Line(keys.Args)) + r.String(echoed.Sent+"Password: "+password+"\r\n")
		if want := `{"text":"` + mark + `\n"}` + mark + "\nconcatenated\nPassword: " + mark + "\r\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
