package guard

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"retake/harness"
	"retake/recordings"
)

func TestASlowReviewWaitsForThePerson(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { // on a clock of its own
		slow := Reviewer{Ask: func(ctx context.Context, _, _ string) (*recordings.Reply, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}}
		call := recordings.NewCall("shell", map[string]string{"command": "make"})
		timeline := &recordings.Timeline{}
		timeline.Apply(&recordings.Event{On: "b1", Author: recordings.Model, Step: &recordings.Reply{Calls: []recordings.Call{call}}})
		began := time.Now()
		v := slow.Judge(t.Context(), &harness.Moment{Phase: harness.BeforeCall, Call: call, Timeline: timeline})
		waited := time.Since(began)
		if v.Decision != recordings.Ask || !strings.Contains(v.Reason, "deadline") || waited != 2*time.Minute {
			t.Errorf("after %v: %+v", waited, v)
		}
	})
}
