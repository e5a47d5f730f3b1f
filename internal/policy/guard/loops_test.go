package guard

import (
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func loops() harness.Gate { return Loops{} }

func TestACycleIsNudgedThenStopped(t *testing.T) {
	r := start(t, loops)
	outcome := r.turn(llmtest.Func(func(request llmtest.Request) llmtest.Reply {
		return llmtest.Shell([]string{"echo a", "echo b", "false"}[request.N%3])
	}))
	requests := r.model.Requests()
	if outcome.Status != recordings.Limited || len(requests) != 30 || r.decisions() != "change change ask" {
		t.Fatalf("%+v after %d requests: %s", outcome, len(requests), r.decisions())
	}
	r.has(requests[9].Last(), "steps 1-9")
}

func TestProgressIsNoLoop(t *testing.T) {
	r := start(t, loops)
	outcome := r.turn(llmtest.Shell("echo $((n += 1))").Times(11), done)
	if outcome.Status != recordings.Done || r.decisions() != "" {
		t.Errorf("%+v: %s", outcome, r.decisions())
	}
}

func TestWaitingIsNoLoop(t *testing.T) {
	r := start(t, loops)
	r.turn(llmtest.Call("shell", `{"command":"sleep 600","timeout":0.05}`), llmtest.Call("keys", `{"timeout":0.05}`).Times(4), done)
	r.has(r.heard(), "running")
	if r.decisions() != "" {
		t.Error(r.decisions())
	}
}
