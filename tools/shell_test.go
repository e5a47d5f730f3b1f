package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"retake/pty"
	"retake/recordings"
)

// A console calls the shell and keys tools as a model would.
type console struct {
	testing.TB
	dir       string
	terminals *pty.Terminals
}

func newConsole(t testing.TB) console {
	dir := t.TempDir()
	terminals := pty.NewTerminals(pty.Options{Dir: dir, Cols: 80, Rows: 24, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8", "EDITOR=vim", "GIT_CONFIG_NOSYSTEM=1",
	}})
	t.Cleanup(func() { terminals.Close() })
	return console{t, dir, terminals}
}

// An answer is what a call came back with.
type answer struct {
	console
	Result
	text string // the output or the screen, then the status line or the error
}

func (c console) call(ctx context.Context, tool Tool, args string) answer {
	var out bytes.Buffer
	result, err := tool.Run(ctx, json.RawMessage(args), &out)
	text := strings.ReplaceAll(out.String(), "\r\n", "\n")
	switch {
	case err != nil:
		return answer{c, Result{State: recordings.Faulted}, "error: " + err.Error()}
	case result.Screen:
		text = result.Text
	}
	return answer{c, result, text + "[" + result.Remark + "]"}
}

func (c console) shellWith(args string) answer { return c.call(c.Context(), Shell(c.terminals), args) }
func (c console) keysWith(args string) answer  { return c.call(c.Context(), Keys(c.terminals), args) }

func (c console) shell(command string) answer {
	return c.shellWith(string(recordings.NewCall("", map[string]any{"command": command, "timeout": 30}).Args))
}

func (c console) keys(text string, keys ...string) answer {
	return c.keysWith(string(recordings.NewCall("", map[string]any{"text": text, "keys": keys, "timeout": 30}).Args))
}

func (a answer) is(want string) answer {
	a.Helper()
	if a.text != want {
		a.Fatalf("got %q, want %q", a.text, want)
	}
	return a
}

func (a answer) has(parts ...string) answer {
	a.Helper()
	for _, part := range parts {
		if !strings.Contains(a.text, part) {
			a.Fatalf("%q is missing from %q", part, a.text)
		}
	}
	return a
}

// until waits on for a program that stops to read before it has said its all.
func (a answer) until(part string) answer {
	a.Helper()
	for tries := 0; tries < 10 && a.State == recordings.Waiting && !strings.Contains(a.text, part); tries++ {
		a = a.keysWith(`{"timeout":3}`)
	}
	return a.has(part)
}

func (c console) file(name string) string {
	c.Helper()
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	if err != nil {
		c.Fatal(err)
	}
	return string(data)
}

func TestShellKeepsItsState(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("mkdir sub; cd sub; x=1; declare -a list=(a b); greet() { echo hi $1; }; (exit 3)").is("[exit 3]")
	c.shell(`echo $? $x ${list[1]} ${PWD##*/}; greet you`).is("3 1 b sub\nhi you\n[exit 0]")
	c.shell("history 1").is("    3  history 1\n[exit 0]")
	c.shell("nosuch").is("bash: nosuch: command not found\n[exit 127]")
}

func TestCommandsArriveByteForByte(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	for _, body := range []string{
		strings.Repeat("a line with $dollars and 'quotes'\n", 3000),
		strings.Repeat("x", 20000) + "\n",
		"all:\n\techo made\n",
	} {
		c.shell("cat >f <<'END'\n" + body + "END").is("[exit 0]")
		if c.file("f") != body {
			t.Errorf("the heredoc that starts %.20q changed", body)
		}
	}
	c.shell(`echo "done!now"`).is("done!now\n[exit 0]")
	c.shell(`printf 'a\377\000b\n'`).is("a\xff\x00b\n[exit 0]")
	c.shell(`printf '\344\277'; sleep 0.05; printf '\256\n'`).is("修\n[exit 0]")
}

func TestStatusesAreTrueAndADeadShellRestarts(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("set -euo pipefail; false; echo unreached").is("[exit 1]")
	c.shell("echo alive").is("alive\n[exit 0]")
	c.shell("(set -e; (exit 4); echo unreached); echo $?").is("4\n[exit 0]")
	c.shell("mkdir sub; cd sub; x=$'two\\nlines'; f() { echo kept; }; exit 7").has("[exit 7; the shell ended")
	c.shell(`echo "${PWD##*/} $x"; f`).is("sub two\nlines\nkept\n[exit 0]")
	c.shell("exec bash --norc").has("[exit 0; the shell ended")
	c.shell("echo $?").is("0\n[exit 0]")
	c.shell("kill -9 $$").has("[exit 137; the shell ended")
	c.shell("set -u; echo $nosuch").has("unbound variable", "[exit 1")
	c.shell(`f; rmdir "$PWD"; exit`).has("kept")
	c.shell("true").has("sub is gone", "[exit 0]")
}

func TestStrictModeEndsWithItsCommand(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("inner() { sh -c 'exit 3'; echo unreached; }; outer() { inner; echo unreached; }; echo 'set -e; outer' >script").is("[exit 0]")
	for command, want := range map[string]string{
		"set -euo pipefail\nouter\necho unreached":      "[exit 3]",
		"source ./script; echo unreached":               "[exit 3]",
		"set -e; eval outer; echo unreached":            "[exit 3]",
		"set -e; x=$(set -e; outer); echo unreached":    "[exit 3]",
		"set -eo pipefail; outer | cat; echo unreached": "[exit 3]",
		"set -e; [ -e nosuch ] && echo unreached":       "[exit 1]",
		"set -e; false || echo handled":                 "handled\n[exit 0]",
		"inner; false; echo $?":                         "unreached\n1\n[exit 0]",
	} {
		c.shell(command).is(want)
		c.shell("false; yes | head -1").is("y\n[exit 0]")
	}
	if c.shell("echo $BASH_VERSINFO").text != "3\n[exit 0]" { // which springs no trap for a subshell
		c.shell("set -e; (exit 3); echo unreached").is("[exit 3]")
	}
}

func TestNoCommandBreaksTheProtocol(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"PS1='> '; unset PROMPT_COMMAND":                 "[exit 0]",
		"PROMPT_COMMAND='echo noise'; PS0=x":             "[exit 0]",
		"export y=2; exec bash --norc":                   "[exit 0; the shell ended",
		"exec true":                                      "[exit 0; the shell ended",
		`echo "unclosed`:                                 "unexpected EOF",
		"if true; then":                                  "syntax error",
		`printf '\033]133;D;0\a'; false`:                 "[exit 1]",
		"exec >/dev/null 2>&1 </dev/null":                "[exit 0]",
		"stty raw -echo":                                 "[exit 0]",
		"printf() { :; }; alias builtin=false; PATH=":    "[exit 0]",
		"trap 'exit 3' INT; trap - ERR EXIT; IFS=0":      "[exit 0]",
		"unset -f $(compgen -A function) 2>/dev/null; :": "[exit 0]",
		"kill -INT $$; sleep 30":                         "[exit 1",
		"ulimit -n 32":                                   "[exit 0]",
		"return 5":                                       "[exit 5]",
		"set -v":                                         "[exit 0]",
		"set -x":                                         "[exit 0]",
		`printf '\033[?1049h\033[?1000h\033[?25l'; stty -echo`: "[exit 0]",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			c := newConsole(t)
			if first := c.shell(command).has(want); first.State != recordings.Finished {
				t.Errorf("got %q", first.text)
			}
			next := c.shell("echo next").has("next\n[exit 0]")
			if next.Screen || strings.Contains(next.text, "retake") || strings.Contains(next.text, "noise") {
				t.Errorf("the next command gave %q", next.text)
			}
		})
	}
}

func TestLateOutputIsMarked(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("mkfifo go sent; (read <go; echo late; echo >sent) & echo now").is("now\n[exit 0]")
	c.shellWith(`{"command":"echo >go; read <sent","terminal":"other"}`).is("[exit 0]")
	c.shell("echo next").is("[background output]\nlate\n[end of background output]\nnext\n[exit 0]")
}

func TestPromptsComeBackAndQuietCommandsDoNot(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("read -p 'go on? ' a; echo got $a").is("go on? [waiting for input]")
	c.keys("yes", "enter").is("yes\ngot yes\n[exit 0]")
	c.shell("cat").is("[waiting for input]")
	c.keysWith(`{}`).is("[waiting for input]")
	c.keys("", "ctrl+d").is("[exit 0]")
	c.shell("read -sp 'Password: ' p </dev/tty").is("Password: [waiting for a password]")
	c.keys("", "ctrl+c").has("[exit 1")
	c.shell("printf 'working: '; sleep 0.7 | cat").is("working: [exit 0]")
}

func TestUnreadInputNeverReachesTheNextCommand(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("read a").has("waiting")
	c.keys("one\ntouch stray\n").has("[exit 0]")
	c.shell("ls; read b").is("[waiting for input]")
}

func TestATimeoutLeavesTheCommandRunning(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shellWith(`{"command":"while :; do echo tick; sleep 0.1; done","timeout":"0.2"}`).has("[still running")
	c.shell("touch fed").has("error: not run: `while :;", "wait", "answer", "interrupt")
	for ticked := false; !ticked; {
		ticked = strings.Contains(c.keysWith(`{"timeout":0.2}`).has("[still running").text, "tick")
	}
	// Bash itself drops an interrupt that comes just as a sleep ends.
	for tries, ended := 0, false; tries < 10 && !ended; tries++ {
		ended = c.keysWith(`{"keys":["ctrl+c"],"timeout":1}`).State != recordings.Running
	}
	c.shell("ls").is("[exit 0]")
}

func TestTheTerminalAnswersQueries(t *testing.T) {
	t.Parallel()
	newConsole(t).shell(`stty -echo -icanon; printf '\033[5;7H\033[6n'; read -d R a; echo "at ${a#*[}"`).has("at 5;7\n[exit 0]")
}

func TestBadCallsGetClearErrors(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.keys("x").has("nothing is running")
	c.shellWith(`{}`).has(`"command" is missing`)
	c.shellWith(`{"command":["ls"]}`).has(`"command" must be a string`)
	c.shellWith(`{"command":"ls","timeout":"soon"}`).has(`"timeout" must be a number`)
	c.shellWith(`{"command":"ls","timeout":-1}`).has(`"timeout" must be a number`)
	c.shellWith(`{"command":"ls","terminal":"\u001b[2J"}`).has("a terminal's name is")
	c.shellWith(`{"command":"ls","terminal":"` + strings.Repeat("x", 33) + `"}`).has("up to 32")
	c.shellWith(`{"command":"a\u0000b"}`).has("NUL")
	c.keysWith(`{"terminal":"nosuch"}`).has(`no terminal is named "nosuch"; there are: main`)
	c.shellWith(`{"command":"read a; echo \"<$a>\"","timeout":1e300}`).has("waiting")
	c.keys("lost", "entre").has(`unknown key "entre"`, "enter, tab")
	c.keysWith(`{"keys":"enter"}`).has(`"keys" must be a list`)
	c.keys("ok", "Return").is("ok\n<ok>\n[exit 0]")
	c.keys("", "enter").has("nothing is running")
}

func TestLimitsOfACall(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("read a; echo length ${#a}").has("waiting")
	c.keys(strings.Repeat("x", 4096)).has("up to 4095 bytes")
	c.keys(strings.Repeat("x", 4095) + "\n").has("length 4095\n[exit 0]")
	if limit := (terminalArgs{Timeout: 1e300}).limit(); limit != 24*time.Hour {
		t.Errorf("the longest timeout is %v", limit)
	}
}

func TestTerminalToolsAreBrief(t *testing.T) {
	described, err := json.Marshal([]recordings.Tool{Shell(nil).Describe(), Keys(nil).Describe()})
	if err != nil || len(described) > 1200 {
		t.Errorf("the descriptions take %d bytes (%v)", len(described), err)
	}
}
