package pty

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"retake/recordings"
)

const patience = 30 * time.Second

// A rig is a session's terminals, with all that a screen was sent.
type rig struct {
	testing.TB
	*Terminals
	dir string

	mu            sync.Mutex
	shown, inputs bytes.Buffer
}

func newRig(t testing.TB, options Options) *rig {
	r := &rig{TB: t, dir: t.TempDir()}
	options.Dir = r.dir
	options.Env = append(options.Env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "LANG=C.UTF-8", "INPUTRC=/dev/null")
	options.Tap = func(frame recordings.Frame) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.shown.Write(frame.Output)
		r.inputs.Write(frame.Input)
	}
	r.Terminals = NewTerminals(options)
	t.Cleanup(func() { r.Close() })
	return r
}

func (r *rig) main() *Shell { return r.all()[0] }

func (r *rig) run(command string) string {
	r.Helper()
	var out strings.Builder
	if _, err := r.main().Run(r.Context(), command, patience, &out); err != nil {
		r.Fatal(err)
	}
	return strings.TrimSpace(strings.ReplaceAll(out.String(), "\r", ""))
}

func (r *rig) prints(command, want string) {
	r.Helper()
	if got := r.run(command); got != want {
		r.Fatalf("%s printed %q, want %q", command, got, want)
	}
}

// hasBash3 tells a test to leave out what the bash of macOS does not know.
func (r *rig) hasBash3() bool { return r.run("echo $BASH_VERSINFO") == "3" }

func (r *rig) screen() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.shown.String()
}

func (r *rig) shows(text string) {
	r.Helper()
	if !eventually(func() bool { return strings.Contains(r.screen(), text) }) {
		r.Fatalf("%q never showed in %q", text, r.screen())
	}
}

func eventually(holds func() bool) bool {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(2 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// uniqueSleep returns a command that no other test runs.
func uniqueSleep() string { return fmt.Sprintf("sleep 600.%d", rand.Uint64()) }

func pidsOf(command string) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool { return strings.Join(commandLine(pid), " ") != command })
}

func awaitCount(t testing.TB, command string, want int) {
	t.Helper()
	if !eventually(func() bool { return len(pidsOf(command)) == want }) {
		t.Fatalf("%d of %q are running, want %d", len(pidsOf(command)), command, want)
	}
}
