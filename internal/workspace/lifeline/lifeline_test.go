package lifeline

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestACutLineEndsItsGroup(t *testing.T) {
	t.Parallel()
	job := exec.Command("sleep", "600")
	job.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	line, err := Group(job.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	_ = line.Cut() // it fails if the first signal was enough
	_ = job.Process.Kill()
	if err := job.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the job ended with %v", err)
	}
}

func TestADismissedLineDoesNothing(t *testing.T) {
	t.Parallel()
	mark := filepath.Join(t.TempDir(), "mark")
	line, err := New(`: >"$1"`, nil, mark)
	if err != nil {
		t.Fatal(err)
	}
	line.Dismiss()
	if _, err := os.Stat(mark); err == nil {
		t.Error("the script ran")
	}
}
