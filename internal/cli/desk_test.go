package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
	"retake/internal/workspace/sandbox"
)

// A desk is a workspace, a home, and a model that answers by what it is sent.
type desk struct {
	*testing.T
	dir, home string
	server    *llmtest.Server
	env       []string
}

func newDesk(t *testing.T, model func(llmtest.Request) llmtest.Reply) *desk {
	t.Parallel()
	d := &desk{T: t, dir: t.TempDir(), home: t.TempDir(), server: llmtest.New(t, llmtest.Func(model))}
	d.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + d.home, "RETAKE_HOME=" + filepath.Join(d.home, "retake"), "TMPDIR=" + t.TempDir(),
		"TERM=xterm", "GORACE=atexit_sleep_ms=0", "OPENAI_BASE_URL=" + d.server.URL, "RETAKE_MODEL=" + llmtest.Name,
	}
	return d
}

func (d *desk) needsSandbox() {
	if err := sandbox.Available(); err != nil {
		testenv.Missing(d.T, err.Error())
	}
}

func (d *desk) write(path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		d.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(d.Context(), "retake", args...)
	command.Dir, command.Env = d.dir, d.env
	return command
}

// exits runs retake, and returns its stdout and stderr.
func (d *desk) exits(status int, args ...string) string {
	d.Helper()
	command := d.command(args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		d.Fatalf("retake %q: %v, want status %d\n%s", args, err, status, output)
	}
	return string(output)
}

// newest returns the id of the last session.
func (d *desk) newest() string {
	var sessions []struct{ ID string }
	if err := json.Unmarshal([]byte(d.exits(0, "ls", "--json")), &sessions); err != nil {
		d.Fatal(err)
	}
	return sessions[0].ID
}

func (d *desk) sees(text string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			d.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// A sitting is retake on a terminal.
type sitting struct {
	*desk
	process  *exec.Cmd
	terminal *os.File

	mu     sync.Mutex
	screen bytes.Buffer
}

func (d *desk) sit(args ...string) *sitting {
	s := &sitting{desk: d, process: d.command(args...)}
	var err error
	if s.terminal, err = pty.StartWithSize(s.process, &pty.Winsize{Cols: 120, Rows: 30}); err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() { _ = s.terminal.Close() })
	go func() { _, _ = s.terminal.WriteTo(s) }()
	return s
}

func (s *sitting) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Write(p)
}

// awaits reads the terminal up to a text.
func (s *sitting) awaits(text string) *sitting {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		s.mu.Lock()
		shown := s.screen.String()
		at := strings.Index(shown, text)
		if at >= 0 {
			s.screen.Next(at + len(text))
		}
		s.mu.Unlock()
		if at >= 0 {
			return s
		} else if time.Now().After(deadline) {
			s.Fatalf("%q is not in:\n%s", text, shown)
		}
	}
}

func (s *sitting) types(keys string) *sitting {
	_, _ = s.terminal.WriteString(keys)
	return s
}

func (s *sitting) ends(status int) {
	s.Helper()
	if err := s.process.Wait(); s.process.ProcessState.ExitCode() != status {
		s.Fatalf("%v, want status %d", err, status)
	}
}
