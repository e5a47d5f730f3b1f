package experiment

import (
	"testing"
	"time"

	"retake/harness"
	"retake/recordings"
)

// jobEnds waits for a job or stops it, and logs what a turn would tell the model.
func (r *rig) jobEnds(terminal string, delay time.Duration) {
	result, err := r.Do(r.t.Context(), harness.StopJob{Terminal: terminal, Delay: delay})
	r.must(err)
	_, err = r.log.Append(recordings.Event{On: r.Status().Branch, Author: recordings.Harness, Message: &recordings.Message{Text: "ended", Job: &result.Job}})
	r.must(err)
}

func TestJobsVerify(t *testing.T) {
	r := newRig(t)
	r.calls("shell", map[string]any{"command": "until [ -e go ]; do echo $RANDOM; sleep 0.02; done; sleep 0.2; echo built >out", "background": true, "timeout": 0.05})
	r.calls("shell", map[string]any{"command": "cd /; sleep 600", "timeout": 0.05})
	r.calls("keys", map[string]any{"background": true, "timeout": 0.05})
	r.runs("touch go")
	r.jobEnds("job1", time.Minute)
	r.jobEnds("job2", 0)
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
	r.jobEnds("job1", time.Minute)
	r.runs("true")
	r.diverges(3, "status", "in the background", "recorded: exit 0", "now:      exit 1")
}
