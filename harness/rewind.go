package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"retake/internal/checkpoint"
	"retake/recordings"
)

// A Scope is what a rewind puts back.
type Scope int

// The scopes.
const (
	Both Scope = iota
	ConversationOnly
	FilesOnly
)

// Tip is the step of a target that means the end of its branch.
const Tip = -1

// A Target is where a rewind goes: to just after a step, where it starts a
// branch, or to the [Tip] of a branch, which it takes up again.
type Target struct {
	Branch string // default: the current one
	Step   int
	Scope  Scope
	// Before goes to just before the step, where [Session.Retry] and [Session.Pick]
	// go. That keeps what was said, and changed outside, since the step before.
	Before bool

	message bool // and further, to before the user's last message
}

// A Preview is what a rewind would do to the workspace.
type Preview struct {
	Changes  []recordings.FileChange
	Warnings []string // what it cannot bring back
}

// A place is a point in the log, and the files that go with it.
type place struct {
	after  recordings.ID          // the event to branch from; 0 for the present
	branch string                 // or else, the branch to take up
	state  *recordings.Checkpoint // nil to leave the files as they are
}

// Preview pauses the session and says what a rewind would change.
func (s *Session) Preview(target Target) (preview Preview, err error) {
	err = s.exclusively(func(ctx context.Context) error {
		to, err := s.locate(target)
		if err != nil || to.state == nil {
			return err
		}
		now, err := s.snapshots.workspace.Take(ctx, s.snapshots.latest)
		if err != nil {
			return fmt.Errorf("cannot save the present files, so none will be touched: %w", err)
		}
		plan, err := s.snapshots.workspace.Plan(now, to.state)
		if err == nil {
			preview = Preview{Changes: plan.Changes, Warnings: plan.Warnings}
		}
		return err
	})
	return preview, err
}

// Rewind goes back, and leaves the session paused. It erases nothing: the
// branch that it leaves keeps the present files, so a rewind to that branch's
// tip undoes it.
func (s *Session) Rewind(target Target) error {
	return s.exclusively(func(ctx context.Context) error {
		to, err := s.locate(target)
		if err != nil {
			return err
		}
		if err := s.travel(ctx, to, "rewind"); err != nil || target.Scope != FilesOnly {
			return err
		}
		return s.scan(ctx) // the conversation goes on, and must hear of it
	})
}

func (s *Session) locate(target Target) (place, error) {
	if err := s.settle(); err != nil {
		return place{}, err
	}
	rec, t, err := s.view(target.Branch)
	if err != nil {
		return place{}, err
	}
	to := place{branch: t.Branch, state: t.State()}
	if target.Step == Tip && to.state == nil {
		to.state = t.LastKnown()
	} else if target.Step != Tip {
		after, err := target.event(t)
		if err != nil {
			return place{}, err
		}
		to = place{after: after, state: rec.TimelineAt(rec.Event(after)).State()}
	}
	if to.state, err = s.covered(rec, t, to); err != nil {
		return place{}, err
	}
	if target.Scope == FilesOnly {
		to.after, to.branch = 0, ""
		if now := s.snapshots.latest; now != nil && to.state != nil {
			to.state = new(*to.state)
			to.state.Shell = now.Shell
		}
	}
	return s.scoped(to, t, target.Scope)
}

// event returns the last event of a branch that the target keeps.
func (target Target) event(t *recordings.Timeline) (recordings.ID, error) {
	if target.message {
		e, err := lastMessage(t, target.Step)
		if err != nil {
			return 0, err
		}
		return e.Parent, nil
	}
	if target.Before {
		step, err := stepAt(t, target.Step, 1)
		if err != nil {
			return 0, err
		}
		return step.Event.Parent, nil
	}
	step, err := stepAt(t, target.Step, 0)
	if err != nil {
		return 0, err
	}
	return step.End, nil
}

// scoped drops a place's files if they are not wanted, and refuses if they are wanted and lost.
func (s *Session) scoped(to place, t *recordings.Timeline, scope Scope) (place, error) {
	neverHadAny := t.LastKnown() == nil || s.options.Store == ""
	switch {
	case scope == ConversationOnly, scope == Both && neverHadAny:
		to.state = nil
	case s.snapshots.workspace == nil:
		return to, errors.New("no checkpoints are being taken of this workspace; rewind only the conversation")
	case to.state == nil:
		return to, errors.New("that step has no checkpoint; choose another, or rewind only the conversation")
	}
	return to, nil
}

// travel moves the session, and its files if the place has any. Whatever can
// be refused is refused before the log or a file changes.
func (s *Session) travel(ctx context.Context, to place, reason string) error {
	var plan *checkpoint.Plan
	var stopped []string
	if to.state != nil {
		if err := s.workspaceExists(); err != nil {
			return err
		}
		stopped = s.terminals.StopJobs()
		tip := s.timeline.Tip
		err := s.rescan(ctx)
		if err != nil {
			return fmt.Errorf("cannot save the present files, so none was touched: %w", err)
		}
		if to.branch == tip.On && s.timeline.Tip != tip {
			to.branch, to.after = "", tip.ID // this branch now ends with the present, and must keep it
		}
		if plan, err = s.snapshots.workspace.Plan(s.snapshots.latest, to.state); err != nil {
			return err
		}
	}
	restore := recordings.Restore{From: s.snapshots.latest, To: to.state, Branch: s.timeline.Branch}
	if err := s.move(to, reason); err != nil || plan == nil {
		return err
	}
	if _, err := s.attach(recordings.Event{Restore: new(restore)}); err != nil {
		return err
	}
	if err := s.log.Sync(); err != nil {
		return err
	}
	if err := s.snapshots.workspace.Restore(plan); err != nil {
		return fmt.Errorf("the rewind stopped halfway: %w; nothing is lost, and branch %s has the files as they were", err, restore.Branch)
	}
	restore.Complete = true
	_, err := s.attach(recordings.Event{Restore: &restore})
	if len(stopped) > 0 {
		s.warnings = append(s.warnings, "the rewind stopped: "+strings.Join(stopped, "; "))
	}
	return errors.Join(err, s.restoreShell(to.state))
}

// move makes the place's branch the current one.
func (s *Session) move(to place, reason string) error {
	s.frames.sync()
	if to.branch == "" {
		s.mu.Lock()
		branch, err := s.log.Branch(cmp.Or(to.after, s.timeline.Tip.ID), recordings.Human, reason)
		if err == nil && s.watch != nil {
			s.watch(Update{Event: branch})
		}
		s.mu.Unlock()
		if err != nil {
			return err
		}
		to.branch = branch.On
	}
	if _, err := s.attach(recordings.Event{Author: recordings.Human, Head: &recordings.Head{Branch: to.branch}}); err != nil {
		return err
	}
	s.follow(s.log.Snapshot().Timeline(to.branch))
	return nil
}
