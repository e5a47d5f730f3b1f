package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
	"retake/tools"
)

// A rig is an unattended session with a real shell and a scripted model.
type rig struct {
	*testing.T
	dir     string
	store   recordings.Store
	model   *llmtest.Server
	check   string
	gate    func() harness.Gate
	log     *recordings.Log
	session *harness.Session
}

// start calls gate for each opening of the session, so that no state carries over.
func start(t *testing.T, gate func() harness.Gate, adjust ...func(*rig)) *rig {
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir(), store: recordings.Store{Dir: t.TempDir()}, model: llmtest.New(t), gate: gate}
	for _, change := range adjust {
		change(r)
	}
	r.open(r.store.Create(recordings.Session{Workspace: r.dir}))
	t.Cleanup(r.close)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) open(log *recordings.Log, err error) {
	r.must(err)
	gate := r.gate()
	o := harness.Options{
		Store: r.store.Dir, Model: r.model.Model(), Settings: *r.model.Settings(),
		Mode: harness.ModeAuto, Unattended: true, Gates: []harness.Gate{gate},
	}
	o.Settings.Check, o.Shell.Env = r.check, []string{"PATH=" + os.Getenv("PATH")}
	o.Secrets = []string{"a-made-up-provider-key"}
	if tool, ok := gate.(tools.Tool); ok {
		o.Tools = []tools.Tool{tool}
	}
	r.log = log
	r.session, err = harness.Open(log, o)
	r.must(err)
}

func (r *rig) close() {
	r.must(r.session.Close())
	r.must(r.log.Close())
}

func (r *rig) resume() {
	r.close()
	r.open(r.store.Resume(r.log.ID()))
}

// turn sends a message that the model answers with these replies.
func (r *rig) turn(replies ...llmtest.Reply) recordings.Outcome {
	r.Helper()
	r.model.Add(replies...)
	r.must(r.session.Send("Go on."))
	outcome, err := r.session.Wait(r.Context())
	r.must(err)
	return outcome
}

// try has the model make calls and finish. It returns what the model heard last.
func (r *rig) try(calls ...llmtest.Reply) string {
	r.Helper()
	r.turn(append(calls, done)...)
	return r.heard()
}

func (r *rig) heard() string {
	requests := r.model.Requests()
	return requests[len(requests)-1].Last()
}

func (r *rig) write(name, text string) {
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
}

func (r *rig) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

func (r *rig) has(text string, wanted ...string) {
	r.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			r.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// decisions lists what the gate made of each moment at which it spoke.
func (r *rig) decisions() string {
	var list []string
	for _, e := range r.log.Snapshot().Events {
		if e.Gate != nil && e.Gate.Name == r.gate().Name() && !strings.Contains(e.Gate.Reason, "nobody is here") {
			list = append(list, string(e.Gate.Decision))
		}
	}
	return strings.Join(list, " ")
}

var done = llmtest.Say("Done.")

func read(path string) llmtest.Reply { return llmtest.Call("read", map[string]any{"path": path}) }

func write(path, content string) llmtest.Reply {
	return llmtest.Call("write", map[string]any{"path": path, "content": content})
}

func edit(path, old, replacement string) llmtest.Reply {
	return llmtest.Call("edit", map[string]any{"path": path, "old": old, "new": replacement})
}

func (r *rig) do(verb harness.Verb) {
	r.Helper()
	_, err := r.session.Do(r.Context(), verb)
	r.must(err)
}
