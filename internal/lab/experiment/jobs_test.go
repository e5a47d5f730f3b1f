package experiment

import (
	"testing"
	"time"

	"retake/harness"
)

// hears lets a turn begin, so that the model is told of ended jobs. With no model, that is as far as it gets.
func (r *rig) hears() {
	r.must(r.Send("go on"))
	_, _ = r.Wait(r.t.Context())
}

func TestJobsVerify(t *testing.T) {
	r := newRig(t)
	r.calls("shell", map[string]any{"command": "until [ -e go ]; do echo $RANDOM; sleep 0.02; done; sleep 0.2; echo built >out", "background": true, "timeout": 0.05})
	r.calls("shell", map[string]any{"command": "cd /; sleep 600", "timeout": 0.05})
	r.calls("keys", map[string]any{"background": true, "timeout": 0.05})
	r.runs("touch go")
	r.do(harness.StopJob{Terminal: "job1", Delay: time.Minute})
	r.do(harness.StopJob{Terminal: "job2"})
	r.hears()
	r.runs("cat out")
	r.calls("keys", map[string]any{"terminal": "job1"})
	r.verifies()
	if said := r.said.String(); said != "" {
		t.Errorf("verify said %q", said)
	}
}

func TestAJobThatEndsOtherwiseDiverges(t *testing.T) {
	r := newRig(t)
	once := t.TempDir() + "/once"
	r.calls("shell", map[string]any{"command": "until [ -e go ]; do sleep 0.02; done; mkdir " + once, "background": true, "timeout": 0.05})
	r.runs("touch go")
	r.do(harness.StopJob{Terminal: "job1", Delay: time.Minute})
	r.hears()
	r.runs("true")
	r.diverges(3, "status", "in the background", "recorded: exit 0", "now:      exit 1")
}
