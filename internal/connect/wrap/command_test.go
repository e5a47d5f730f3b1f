package wrap_test

import (
	"bufio"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"retake/internal/connect/wrap"
)

func TestAnAgentHasATerminalAndLeavesItSound(t *testing.T) {
	r := newRig(t, chat, nil)
	master, tty, err := pty.Open()
	r.must(err)
	defer master.Close()
	defer tty.Close()
	r.must(pty.Setsize(master, &pty.Winsize{Rows: 31, Cols: 97}))
	before, err := term.GetState(int(tty.Fd()))
	r.must(err)

	status := make(chan int)
	go func() {
		script := `stty -isig; stty size; read -r typed; kill -STOP $$; echo "${typed#?} $OPENAI_BASE_URL $no_proxy."; kill -9 $$`
		env := []string{"PATH=" + os.Getenv("PATH"), "HTTP_PROXY=http://proxy.invalid", "no_proxy=example"}
		code, _ := r.proxy.Run(t.Context(), wrap.Command{Args: []string{"bash", "-c", script}, Env: env, Stdin: tty, Stdout: tty, Stderr: tty})
		status <- code
	}()
	screen := bufio.NewReader(master)
	sees := func(want string) {
		var seen string
		for !strings.HasSuffix(seen, want) {
			c, err := screen.ReadByte()
			r.must(err)
			seen += string(c)
		}
	}
	sees("31 97")
	_, err = master.WriteString("\x1ahello\r") // at that Ctrl-Z it suspends itself
	r.must(err)
	sees("hello " + r.proxy.Address.OpenAI() + " example,127.0.0.1.")
	sees("\x1b[?25h")
	code := <-status
	after, err := term.GetState(int(tty.Fd()))
	if err != nil || code != 137 || !reflect.DeepEqual(before, after) {
		t.Errorf("got status %d, %v, and %+v for %+v", code, err, after, before)
	}
}

func TestUpstreams(t *testing.T) {
	for given, want := range map[string]string{
		"":                   "http://a.test/x http://b.test/y",
		"http://c.test":      "http://c.test http://c.test/v1",
		"http://c.test/v1/":  "http://c.test http://c.test/v1",
		"http://c.test/gate": "http://c.test/gate http://c.test/gate",
	} {
		env := map[string]string{"ANTHROPIC_BASE_URL": "http://a.test/x/", "OPENAI_API_BASE": "http://b.test/y"}
		u, err := wrap.FindUpstreams(given, func(name string) string { return env[name] })
		if err != nil || u.Anthropic.String()+" "+u.OpenAI.String() != want {
			t.Errorf("%q: got %v, %v", given, u, err)
		}
	}
}
