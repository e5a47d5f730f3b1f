package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"retake/recordings"
)

// PartMessage is, in an [Edit], the user's last message before the step.
const PartMessage recordings.Part = "message"

// An Edit corrects one part of a step.
type Edit struct {
	// Step may be one past the last, for a message that has no step yet.
	Step int
	Call int // counted from 1, for arguments and results
	Part recordings.Part
	Text string // for arguments, a JSON object
	// KeepFiles leaves the workspace as it is. Otherwise it goes back too.
	KeepFiles bool
	Previewed string // as in a [Target]
}

// Target returns the rewind that has the edit's effect on files, for a preview.
func (e Edit) Target() Target {
	return Target{Step: e.Step, Scope: e.scope(), Before: e.Part == recordings.PartArgs, BeforeMessage: e.Part == PartMessage, Previewed: e.Previewed}
}

func (e Edit) scope() Scope {
	if e.KeepFiles {
		return ConversationOnly
	}
	return Both
}

// Edit starts a branch on which the step is as corrected, and leaves the
// session paused there. With new arguments the step's calls run again, after
// Edit has returned, so that the history shows what really ran.
func (s *Session) Edit(edit Edit) error {
	if edit.Part == PartMessage {
		return s.exclusively(func(ctx context.Context) error { return s.editMessage(ctx, edit) })
	}
	var opening recordings.Event
	var rerun func(context.Context) error
	if edit.Part == recordings.PartArgs {
		rerun = func(ctx context.Context) error { return s.takeAlone(ctx, opening) }
	}
	return s.exclusivelyThen(func(ctx context.Context) error {
		step, err := stepAt(s.timeline, edit.Step, 1)
		if err != nil {
			return err
		}
		reply := *step.Reply
		reply.RequestHash, reply.Usage, reply.Opaque, reply.Millis, reply.Calls = "", nil, nil, 0, nil
		for _, action := range step.Actions {
			reply.Calls = append(reply.Calls, action.Call)
		}
		opening = recordings.Event{Author: recordings.Human, Replaces: step.Event.ID, Step: &reply}
		switch edit.Part {
		case recordings.PartThought:
			reply.Thought = edit.Text
			return s.editWords(ctx, step, opening, edit)
		case recordings.PartText:
			reply.Text = edit.Text
			return s.editWords(ctx, step, opening, edit)
		case recordings.PartArgs, recordings.PartResult:
		default:
			return fmt.Errorf("a step has no part %q", edit.Part)
		}
		if edit.Call < 1 || edit.Call > len(step.Actions) {
			return fmt.Errorf("step %d has no call %d", step.N, edit.Call)
		}
		if edit.Part == recordings.PartResult {
			return s.editResult(ctx, step, edit)
		}
		call := &reply.Calls[edit.Call-1]
		opaque := call.Opaque
		if *call = recordings.NewCall(call.Tool, json.RawMessage(edit.Text)); call.Broken != "" {
			return errors.New("the arguments must be one JSON object")
		}
		call.Opaque, s.edited = opaque, call.ID
		return s.before(ctx, step.Event, edit.Target(), "edit")
	}, rerun)
}

// before branches just before an event of the current branch. Of how, it uses the scope and what was previewed.
func (s *Session) before(ctx context.Context, e *recordings.Event, how Target, reason string) error {
	if err := s.snapshots.settle(); err != nil {
		return err
	}
	rec := s.log.Snapshot()
	path := rec.Path(e)
	parent := path[max(0, len(path)-2)]
	return s.branchAt(ctx, parent.ID, rec.TimelineAt(parent).State(), how, reason)
}

func (s *Session) branchAt(ctx context.Context, after recordings.ID, state *recordings.Checkpoint, how Target, reason string) error {
	r := rewinder{session: s, target: how, after: after, state: state}
	if err := r.findFiles(s.timeline); err != nil {
		return err
	}
	return r.travel(ctx, reason)
}

func (s *Session) editMessage(ctx context.Context, edit Edit) error {
	e, err := lastMessage(s.timeline, edit.Step)
	if err != nil {
		return err
	}
	if err := s.before(ctx, e, edit.Target(), "edit"); err != nil {
		return err
	}
	return s.record(recordings.Event{Author: recordings.Human, Replaces: e.ID, Message: &recordings.Message{Text: edit.Text}})
}

// lastMessage returns what the user said last before step n, which may be one past the last.
func lastMessage(t *recordings.Timeline, n int) (*recordings.Event, error) {
	events := t.Pending
	if n != len(t.Steps) {
		step, err := stepAt(t, n, 1)
		if err != nil {
			return nil, err
		}
		events = step.Before
	}
	for _, e := range slices.Backward(events) {
		if e.Message != nil && e.Author == recordings.Human {
			return e, nil
		}
	}
	return nil, fmt.Errorf("step %d has no message from the user", n)
}

// editWords changes no call, so the step keeps its results and its files.
func (s *Session) editWords(ctx context.Context, step *recordings.Step, opening recordings.Event, edit Edit) error {
	if err := s.snapshots.settle(); err != nil {
		return err
	}
	if err := s.branchAt(ctx, step.Event.Parent, step.Checkpoint, edit.Target(), "edit"); err != nil {
		return err
	}
	copied, err := s.append(opening)
	if err != nil {
		return err
	}
	if err := s.copyActions(step.Actions); err != nil || step.Checkpoint == nil {
		return err
	}
	s.snapshots.latest = step.Checkpoint
	_, err = s.attach(recordings.Event{Author: recordings.Human, Parent: copied.ID, Checkpoint: step.Checkpoint})
	return err
}

func (s *Session) editResult(ctx context.Context, step *recordings.Step, edit Edit) error {
	action := step.Actions[edit.Call-1]
	if action.Result == nil {
		return fmt.Errorf("call %d of step %d has no result", edit.Call, step.N)
	}
	if err := s.snapshots.settle(); err != nil {
		return err
	}
	if err := s.branchAt(ctx, action.Ended.Parent, step.Checkpoint, edit.Target(), "edit"); err != nil {
		return err
	}
	result := *action.Result
	if result.Raw == nil {
		result.Raw = &recordings.Output{Text: result.Body(), Size: int64(len(result.Body()))}
	}
	result.Sent, result.Remark, result.Reducers, result.Omitted, result.Usage = edit.Text, "", nil, nil, nil
	if err := s.record(recordings.Event{Author: recordings.Human, Replaces: action.Ended.ID, Result: &result}); err != nil {
		return err
	}
	return s.copyActions(step.Actions[edit.Call:])
}

func (s *Session) copyActions(actions []*recordings.Action) error {
	for _, action := range actions {
		for _, e := range []*recordings.Event{action.Started, action.Ended} {
			if e == nil {
				continue
			}
			if err := s.record(recordings.Event{Author: e.Author, Call: e.Call, Result: e.Result}); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeAlone takes one given step as a turn of its own, and pauses.
func (s *Session) takeAlone(ctx context.Context, opening recordings.Event) error {
	err := s.begin(ctx)
	if err == nil {
		err = s.logSettings()
	}
	if err == nil {
		err = s.take(ctx, opening)
	}
	return s.conclude(ctx, nil, err)
}

// Take logs a given step, runs its calls through the gates, and pauses. It
// re-executes a recording without a model. Of the event it uses the author,
// the reply and what that replaces.
func (s *Session) Take(ctx context.Context, opening recordings.Event) (step *recordings.Step, err error) {
	err = s.exclusively(func(work context.Context) error {
		defer context.AfterFunc(ctx, s.Interrupt)()
		err := s.takeAlone(work, recordings.Event{Author: opening.Author, Step: opening.Step, Replaces: opening.Replaces})
		step = new(*s.timeline.Last())
		return err
	})
	return step, errors.Join(err, ctx.Err())
}
