package pty

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/testenv"
	"retake/recordings"
)

type sitter struct {
	*rig
	seat *Seat
}

func (r *rig) sit() sitter { return sitter{r, r.main().Seat()} }

func (s sitter) types(keys string) sitter {
	s.seat.Type([]byte(keys))
	return s
}

// gets checks the next act, written as its command or as text<key><key>, and
// that its output contains a text.
func (s sitter) gets(act, output string) Report {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	next, err := s.seat.Next(ctx)
	got := next.Command + next.Text
	if next.Withheld {
		got += "(withheld)"
	}
	for _, key := range next.Keys {
		got += "<" + key + ">"
	}
	if err != nil || got != act {
		s.Fatalf("the act is %q, want %q (%v); the screen got %q", got, act, err, s.screen())
	}
	var out strings.Builder
	report, err := s.seat.Observe(ctx, next, &out)
	if err != nil || !strings.Contains(out.String(), output) {
		s.Fatalf("%s printed %q, want %q (%v)", act, out.String(), output, err)
	}
	return report
}

func TestThePromptEditsCompletesAndRemembers(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("touch remarkable.txt; shout() { echo HEY; }; false")
	person := r.sit()
	person.types("echo $?\r").gets("echo $?", "1\r\n")
	person.types("\r\rcho 修x\x7f\x01e\r").gets("echo 修", "修")
	person.types("ls rem\t\r").gets("ls remarkable.txt ", "remarkable")
	person.types("shou\t\r").gets("shout ", "HEY")
	person.types("\x1b[A\x1b[A\x1b[A\r").gets("echo 修", "修")
	person.types("!! again\r").gets("echo 修 again", "修 again")
	person.types("echo \"done!now\"\r").gets(`echo "done!now"`, "done!now")
	person.types("\x12again\r").gets("echo 修 again", "again")
	person.types("dropped\x03cat <<E\rone\rE\r").gets("cat <<E\none\nE", "one")
	person.types("echo a\\\rb\r").gets("echo a\\\nb", "ab")
	person.types("if true; then\recho a |\rcat; fi\r").gets("if true; then\necho a |\ncat; fi", "a")
	person.types(pasteStart+"echo 1\recho 2"+pasteEnd+"\r").gets("echo 1\necho 2", "1\r\n2")
	person.types("touch unrecorded\x0f\x15ls\r").gets("ls", "remarkable")
	r.prints("ls", "remarkable.txt")
	if _, err := person.types("\x04").seat.Next(t.Context()); !errors.Is(err, io.EOF) {
		t.Errorf("ctrl+d gave %v", err)
	}
}

func TestThePromptInViMode(t *testing.T) {
	t.Parallel()
	rc := filepath.Join(t.TempDir(), "rc")
	if err := os.WriteFile(rc, []byte("set -o vi\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	person := newRig(t, Options{RC: rc}).sit()
	person.types("echo one\r").gets("echo one", "one")
	person.types("xecho two\x1b0x\r").gets("echo two", "two")
}

func TestHistoryListsTheCommands(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("echo 'it''s'")
	r.run("history")
	if got, want := strings.Join(strings.Fields(r.run("history 9")), " "), "1 echo 'it''s' 2 history 3 history 9"; got != want {
		t.Errorf("history printed %q, want %q", got, want)
	}
}

func TestTheHistoryIsBounded(t *testing.T) {
	t.Parallel()
	var shell Shell
	for size := 1; size <= 4097; size++ {
		shell.remember(strings.Repeat("x", size))
	}
	if len(shell.history) != 200 || len(shell.history[199]) != 4096 {
		t.Errorf("the history has %d commands", len(shell.history))
	}
}

func TestThePromptCompletesGit(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	r := newRig(t, Options{})
	if r.hasBash3() {
		t.Skip("bash-completion needs bash 4")
	}
	if r.run("ls /usr/share/bash-completion/bash_completion 2>/dev/null") == "" {
		testenv.Missing(t, "bash-completion is not installed")
	}
	r.sit().types("git cherry-p\t\r").gets("git cherry-pick ", "")
}

func TestADraftSurvivesHandingBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	for _, typed := range []string{"echo half", " way"} {
		seat := r.sit().types(typed).seat
		seat.Yield()
		if act, err := seat.Next(t.Context()); !errors.Is(err, ErrYield) {
			t.Fatalf("got %+v, %v", act, err)
		}
		r.prints("echo agent", "agent")
	}
	r.sit().types("\r").gets("echo half way", "half way")
}

func TestAPersonKeepsTheirPager(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{Env: []string{"PAGER=most"}})
	for range 2 {
		r.prints("echo $PAGER $GIT_PAGER", "cat cat")
		r.sit().types("echo $PAGER ${GIT_PAGER-none}\r").gets("echo $PAGER ${GIT_PAGER-none}", "most none")
	}
}

func TestKeysGoToWhoeverReadsNext(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	person := r.sit().types("sleep 0.3\rread a; echo got $a\rtypo\x7f\x7fed\recho after\r")
	person.gets("sleep 0.3", "")
	person.gets("read a; echo got $a", "")
	person.gets("tyed<enter>", "got tyed")
	person.gets("echo after", "after")

	if report := person.types("sleep 600\rlost\x03").gets("sleep 600", ""); report.State != recordings.Running {
		t.Errorf("got %+v", report)
	}
	if report := person.gets("<ctrl+c>", ""); report.State != recordings.Finished {
		t.Errorf("got %+v", report)
	}
	person.types("read -sn1 -p 'Sure? '; echo ok\ryecho next\r").gets("read -sn1 -p 'Sure? '; echo ok", "Sure?")
	person.gets("y", "ok")
	person.gets("echo next", "next")
}

func TestKeysAfterAProgramsLastGoToThePrompt(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run(`printf '\033[?1049h'; stty raw -echo; until read -rn1 key; [ "$key" = q ]; do echo moved; done; sleep 0.05`)
	person := r.sit().types("jjqecho whole\r")
	person.gets("jjq", "")
	person.gets("echo whole", "whole")
}

func TestThePromptNamesItsFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	person := r.sit().types("mkdir deep; cd deep\rtrue\r")
	person.gets("mkdir deep; cd deep", "")
	person.gets("true", "")
	r.shows("\x1b[2mdeep\x1b[m \x1b[1m$")
}

func TestTakingOverAFullScreenProgram(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "vim")
	r := newRig(t, Options{})
	r.run("vim -u NONE -n notes")
	r.sit().types("ione\rtwo\x1b:wq\r").gets("ione\rtwo\x1b:wq<enter>", "")
	r.main().Wait(t.Context(), patience, true, io.Discard) //nolint:errcheck // it has usually ended already
	r.prints("cat notes", "one\ntwo")
}

func TestThePasswordRule(t *testing.T) {
	t.Parallel()
	const byKey = `stty -echo -icanon; printf '%s'; while read -rn1 c && [ "$c" ]; do p+=$c; %s; done`
	for name, c := range map[string]struct {
		prompt, show string
		command      string
		kept         bool
	}{
		"echo on":                 {command: "read -p 'Name: ' p", kept: true},
		"a line editor":           {command: "read -ep '>>> ' p", kept: true},
		"a password that echoes":  {command: "read -p 'Password: ' p"},
		"a key in a line editor":  {command: "read -ep 'API key (from the portal): ' p"},
		"a question about a key":  {command: "read -p 'File in which to save the key: ' p", kept: true},
		"echo off":                {command: "read -sp 'Say: ' p; copy=x$p"},
		"masked":                  {prompt: "Say: ", show: "printf '*'"},
		"unshown, as under ssh":   {prompt: "Say: ", show: ":"},
		"a prompt that holds it":  {prompt: "hunter-2 password: ", show: "printf '*'"},
		"a full-screen program":   {prompt: `\033[?1049h`, show: `printf '\033[Hmoved'`, kept: true},
		"a full-screen password":  {prompt: `\033[?1049hPassword: `, show: "printf '*'"},
		"a full screen, unmoving": {prompt: `\033[?1049h`, show: ":"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Options{})
			if c.command == "" {
				c.command = strings.Replace(strings.Replace(byKey, "%s", c.prompt, 1), "%s", c.show, 1)
			}
			r.run(c.command)
			seat := r.sit().types("hunter-2\r").seat
			act, err := seat.Next(t.Context())
			if err == nil {
				_, err = seat.Observe(t.Context(), act, io.Discard)
			}
			if err != nil || act.Withheld == c.kept {
				t.Fatalf("got %+v, %v", act, err)
			}
			r.prints("echo ${#p}", "8")
			for where, text := range map[string]string{"act": act.Text, "frames": r.inputs.String(), "state": string(r.State())} {
				if strings.Contains(text, "hunter-2") != c.kept {
					t.Errorf("the %s: %q", where, text)
				}
			}
		})
	}
}
