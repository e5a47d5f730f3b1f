package experiment

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
	"retake/internal/workspace/sandbox"
	"retake/pty"
	"retake/recordings"
)

// A rig is a session to record, and a lab to experiment on it in.
type rig struct {
	*harness.Session
	t   *testing.T
	dir string
	log *recordings.Log
	lab *Lab

	mu     sync.Mutex
	screen strings.Builder
	said   strings.Builder
}

// newRig takes the workspace's files as names and contents in turn.
func newRig(t *testing.T, files ...string) *rig {
	t.Parallel()
	r := &rig{t: t}
	var err error
	r.dir, err = filepath.EvalSymlinks(t.TempDir())
	r.must(err)
	for i := 0; i < len(files); i += 2 {
		r.write(files[i], files[i+1])
	}
	store := recordings.Store{Dir: t.TempDir()}
	r.log, err = store.Create(recordings.Session{Workspace: r.dir})
	r.must(err)
	options := harness.Options{Store: store.Dir, Mode: harness.ModeAuto, Shell: pty.Options{Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}}}
	r.lab = &Lab{Store: store.Dir, Origin: r.dir, Source: r.dir, Options: options, Say: func(text string) { r.said.WriteString(text + "\n") }}
	r.Session, err = harness.Open(r.log, options)
	r.must(err)
	t.Cleanup(func() { r.must(r.Close()); r.must(r.log.Close()) })
	r.Watch(func(u harness.Update) {
		if u.Frame != nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.screen.Write(u.Frame.Output)
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) confine() {
	if err := sandbox.Available(); err != nil {
		testenv.Missing(r.t, err.Error())
	}
	r.lab.Sandbox = &sandbox.Options{}
}

func (r *rig) write(name, content string) {
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o644))
}

func (r *rig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

// runs records a step for each command.
func (r *rig) runs(commands ...string) {
	r.t.Helper()
	for _, command := range commands {
		r.calls("shell", map[string]any{"command": command})
	}
}

func (r *rig) calls(tool string, args map[string]any) *recordings.Result {
	r.t.Helper()
	reply := &recordings.Reply{Model: llmtest.Name, Calls: []recordings.Call{recordings.NewCall(tool, args)}}
	step, err := r.Take(r.t.Context(), recordings.Event{Author: recordings.Model, Step: reply})
	r.must(err)
	return step.Actions[0].Result
}

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("no %s; the screen has %q", what, r.shown())
		}
	}
}

func (r *rig) shown() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.screen.String()
}

// types sends a person's keys, and waits until the terminal shows something new.
func (r *rig) types(keys, until string) {
	r.t.Helper()
	seen := len(r.shown())
	r.do(harness.Type{Keys: []byte(keys)})
	r.await(until, func() bool { return strings.Contains(r.shown()[seen:], until) })
}

func (r *rig) verify() *Divergence {
	r.t.Helper()
	d, err := r.lab.Verify(r.t.Context(), r.log.Snapshot(), "", nil)
	r.must(err)
	return d
}

func (r *rig) verifies() {
	r.t.Helper()
	if d := r.verify(); d != nil {
		r.t.Fatalf("step %d differs in its %s:\n%s", d.Step, d.What, d.Diff)
	}
}

func (r *rig) diverges(step int, what string, diff ...string) {
	r.t.Helper()
	d := r.verify()
	if d == nil || d.Step != step || d.What != what {
		r.t.Fatalf("got %+v, want the %s of step %d", d, what, step)
	}
	r.has(d.Diff, diff...)
}

func (r *rig) has(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func (r *rig) do(verb harness.Verb) {
	r.t.Helper()
	_, err := r.Do(r.t.Context(), verb)
	r.must(err)
}
