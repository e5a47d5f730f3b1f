package wrap_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/llm/llmtest"
)

func (r *rig) write(name string) {
	r.Helper()
	r.must(os.WriteFile(filepath.Join(r.Setup.Workspace, name), nil, 0o600))
}

// authors lists each changed file with its step, or with "person".
func (r *rig) authors() (list string) {
	r.log()
	for step, e := range r.timeline().Course() {
		files, by := e.Change, "person"
		if e == step.Event {
			files, by = step.Checkpoint, fmt.Sprint(step.N)
		}
		if files == nil {
			continue
		}
		for _, file := range files.Files {
			list += file.Path + ":" + by + " "
		}
	}
	return list
}

func TestWhatAnAgentWritesWithNoCallOpenIsItsOwn(t *testing.T) {
	r := newRig(t, chat, nil, llmtest.Say("touch a").Times(3))
	const turn = `,{"role":"assistant","content":"touch a"},{"role":"user","content":"ran"}`
	ask := func(turns string) {
		_, _, _ = r.send(chat.path, `{"model":"m","messages":[{"role":"user","content":"go"}`+turns+`]}`)
	}
	ask("")
	r.write("by-text")
	ask(turn)
	r.write("mine")
	r.driver.Prompted()
	ask(turn + turn)
	r.write("report")
	r.has(r.authors(), "by-text:1 mine:person report:3 ")
	if tally := r.timeline().Outcome.Changed; tally == nil {
		t.Error("the last outcome counts no file")
	}
}

func TestAnEditBetweenTurnsIsThePersons(t *testing.T) {
	r := newRig(t, chat, nil, llmtest.Say("Done.").Times(2))
	r.start("go")()
	r.write("mine")
	r.start("more")()
	r.has(r.authors(), "mine:person")
}

// thinking is a source whose first answer waits for something.
type thinking struct{ meanwhile func() }

func (s *thinking) Answer(r *wrap.Request) (*http.Response, error) {
	s.meanwhile()
	s.meanwhile = func() {}
	return wrap.Live().Answer(r)
}

func TestAnEditWhileTheModelThinksIsThePersons(t *testing.T) {
	for _, rules := range [][]string{nil, {"shell(rm *)"}} {
		source := &thinking{}
		r := newRig(t, chat, func(s *agent.Setup, o *wrap.Options) { s.Settings.Deny, o.Source = rules, source }, bash("touch its"), llmtest.Say("Done."))
		source.meanwhile = func() {
			r.until("request", func() bool { return r.timeline().Task != "" })
			r.write("mine")
			for written := time.Now(); time.Since(written) < time.Millisecond; { // no model is quicker, and a fresh checkpoint is not taken again
				r.must(r.driver.Settle(t.Context()))
			}
		}
		r.start("go")()
		r.has(r.authors(), "mine:person its:1")
	}
}
