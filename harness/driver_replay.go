package harness

import (
	"context"
	"errors"
	"slices"

	"retake/recordings"
)

// repeat refuses the calls of the last step that were refused when it was recorded.
// Rules and guards judge the others, but nobody is asked about them a second time.
func (d *Driver) repeat(ctx context.Context, recorded *recordings.Step) error {
	j := d.session.journal
	for i, action := range j.timeline.Last().Actions {
		was := recorded.Actions[i].Result
		if was != nil && was.State == recordings.Refused {
			if err := j.record(recordings.Event{Result: was}); err != nil {
				return err
			}
			continue
		}
		refusal, err := d.session.gates.admit(ctx, action, true)
		if err == nil && refusal != "" {
			err = j.closeCall(action.Call, recordings.Refused, refusal)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editAgain gives the last step the observations that a person wrote for the one it repeats, which may be nil.
func (d *Driver) editAgain(recorded *recordings.Step) (err error) {
	j := d.session.journal
	for _, action := range j.timeline.Last().Actions {
		was := actionOf(recorded, action.Call.ID)
		if was != nil && was.Ended != nil && was.Ended.Author == recordings.Human && action.Ended != nil {
			edited := recordings.Result{Call: action.Call.ID, State: was.Result.State, Sent: was.Result.Sent}
			err = errors.Join(err, j.record(recordings.Event{Author: recordings.Human, Replaces: action.Ended.ID, Result: &edited}))
		}
	}
	return err
}

// actionOf returns the action of a call, or nil. The step may be nil too.
func actionOf(step *recordings.Step, call string) *recordings.Action {
	if step == nil {
		return nil
	}
	at := slices.IndexFunc(step.Actions, func(a *recordings.Action) bool { return a.Call.ID == call })
	if at < 0 {
		return nil
	}
	return step.Actions[at]
}

// Abort is [Driver.End] for an agent that was cut short. It logs why, and runs no check.
func (d *Driver) Abort(ctx context.Context, cause error) error {
	return d.run(ctx, func(ctx context.Context) error {
		s := d.session
		err := d.leave(ctx, recordings.Stopped)
		_ = s.loop.conclude(ctx, nil, cause) // it returns the cause, and the status has a failure to save
		return err
	})
}
