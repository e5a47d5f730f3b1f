package guard

import (
	"fmt"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func keeper() harness.Gate { return &TabKeeper{} }

func tab(args string) llmtest.Reply { return llmtest.Call("tab", args) }

func TestOpenItemsSendTheModelBackThreeTimes(t *testing.T) {
	r := start(t, keeper)
	r.write("a.go", "a")
	r.write("b.go", "b")
	r.write("c.go", "c")
	r.turn(llmtest.Shell("ls"), llmtest.Shell("head -n1 c.go"), read("a.go"), tab(`{"add":["fix it","test it"],"done":[1]}`), done.Times(4))
	r.has(r.heard(), "[x] 1. fix it\n[ ] 2. test it", "Read: c.go, a.go", "Listed but not read: b.go")
	r.resume()
	r.turn(done, tab(`{"done":[2]}`), done)
	if want := "refuse refuse refuse pass refuse"; r.decisions() != want {
		t.Errorf("got %s, want %s", r.decisions(), want)
	}
}

func TestAFailingCheckSendsTheModelBack(t *testing.T) {
	r := start(t, keeper, func(r *rig) { r.check = "cat made" })
	if outcome := r.turn(done, write("made", "x"), done); outcome.Status != recordings.Passed {
		t.Errorf("%+v", outcome)
	}
	r.has(r.model.Requests()[1].Last(), "$ cat made", "No such file")
}

func TestTheTabFollowsRewindsAndOutlastsCompaction(t *testing.T) {
	r := start(t, keeper)
	r.turn(tab(`{"add":["kept"]}`), tab(`{"add":["undone"]}`), tab(`{"done":[1,2]}`), done)
	r.do(harness.Rewind{Target: harness.Target{Step: 1}})
	r.do(harness.Drop{Step: 1})
	r.turn(llmtest.Error(400, "stream_options is unsupported"), tab(`{"done":[2]}`), tab(`{"done":[1]}`), done)
	requests := r.model.Requests()
	r.has(requests[4].Last(), "Your tab so far:\n[ ] 1. kept")
	r.has(requests[6].Last(), "no item 2")
	if n := strings.Count(string(r.model.Bodies()[7]), "Your tab so far"); n != 1 {
		t.Errorf("the tab was shown again %d times", n)
	}
}

func TestATabHasALimit(t *testing.T) {
	var add []string
	for i := range maxItems + 1 {
		add = append(add, fmt.Sprint(i))
	}
	if _, err := amend(nil, recordings.NewCall("", map[string]any{"add": add}).Args); err == nil {
		t.Error("no error")
	}
}

func TestFollowingVisitsEachActionOnce(t *testing.T) {
	var timeline recordings.Timeline
	var c cursor
	visits := 0
	for n := range 100 {
		call := recordings.NewCall("shell", struct{}{})
		for i, e := range []recordings.Event{{Step: &recordings.Reply{Calls: []recordings.Call{call}}}, {Result: &recordings.Result{Call: call.ID}}} {
			e.ID, e.On = recordings.ID(1+2*n+i), "main"
			timeline.Apply(&e)
			c.advance(&timeline, func() {}, func(*recordings.Step, *recordings.Action) { visits++ })
		}
	}
	if visits != 100 {
		t.Errorf("%d visits", visits)
	}
}
