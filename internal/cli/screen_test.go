package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/creack/pty"

	"retake/internal/llm/llmtest"
)

// The terminal here has no size and answers no query, and each line comes at once, as a script's does.
func TestANewSessionLeavesTheDemo(t *testing.T) {
	t.Parallel()
	dir, home := t.TempDir(), t.TempDir()
	server := llmtest.New(t, llmtest.Shell("touch made"), llmtest.Say("Finished."))
	cmd := exec.CommandContext(t.Context(), "retake", "demo")
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "RETAKE_HOME=" + home, "TMPDIR=" + t.TempDir(), "TERM=xterm",
		"OPENAI_BASE_URL=" + server.URL, "RETAKE_MODEL=mine",
	}
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	for _, turn := range [][2]string{
		{"recorded replies", "/new\r"}, {"Give a task", "make it\r"}, {"always", "y\r"}, {"Finished.", "\x03\x03"}, {"is saved", ""},
	} {
		var seen []byte
		for buffer := make([]byte, 4096); !bytes.Contains(seen, []byte(turn[0])); {
			n, err := terminal.Read(buffer)
			seen = append(seen, buffer[:n]...)
			if err != nil {
				t.Fatalf("no %q came: %v\n%q", turn[0], err, seen)
			}
		}
		_, _ = terminal.WriteString(turn[1])
	}
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "made")); err != nil {
		t.Error("the new session did not work in the person's folder:", err)
	}
}
