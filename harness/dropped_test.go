package harness_test

import (
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func TestEveryDroppedReplyIsPaidFor(t *testing.T) {
	t.Parallel()
	cut := say("Half").Finish("model_length").Usage(4000, 10).Cost(1)
	wordy := shell("seq 400").Saying(strings.Repeat("More words. ", 300)).Cost(0)
	for name, test := range map[string]struct {
		replies []llmtest.Reply
		status  recordings.Status
	}{
		"filtered":            {[]llmtest.Reply{say("No").Finish("content_filter").Usage(900, 10).Cost(1)}, recordings.Errored},
		"too long for good":   {[]llmtest.Reply{cut}, recordings.Errored},
		"too long, then fits": {[]llmtest.Reply{wordy.Times(6), cut, say("Done.").Cost(0).Forever()}, recordings.Done},
	} {
		r := auto(t, test.replies...)
		r.ok(r.Send("go"))
		r.ends(test.status)
		if live, logged := r.Status().Cost, r.log.Snapshot().Spent(); live != 1 || *logged.Cost != 1 {
			t.Errorf("%s: the session has cost %v, and its log says %+v", name, live, logged)
		}
	}
}

func TestAPausedReplyIsKeptAndGoesOn(t *testing.T) {
	t.Parallel()
	r := auto(t, say("Still searching.").Finish("pause_turn"), say("Found it."))
	r.does("find it")
	r.modelHeard("Still searching.")
	if got := r.timeline().Last().Reply.Text; got != "Found it." {
		t.Errorf("the turn ended with %q", got)
	}
}

// Caveat makes the rig's catalogue lack one model.
func (r *rig) Caveat(model string) string {
	return map[string]string{"unheard-of": "it is not in the catalogue"}[model]
}

func TestChoosingAnUnknownModelGivesANotice(t *testing.T) {
	t.Parallel()
	r := auto(t)
	r.do(harness.UseModel{Name: "known"})
	r.do(harness.UseModel{Name: "unheard-of"})
	events := r.log.Snapshot().Events
	if len(events) != 2 || events[1].Notice == nil {
		t.Errorf("the log has %d events", len(events))
	}
}
