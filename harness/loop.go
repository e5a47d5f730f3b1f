package harness

import (
	"context"
	"errors"
	"fmt"

	"retake/recordings"
)

// loop takes steps until the turn has an outcome, or pauses and has none.
func (s *Session) loop(ctx context.Context) (*recordings.Outcome, error) {
	for steps := 0; ; steps++ {
		if err := s.catchUp(ctx); err != nil {
			return nil, err
		}
		if s.answered() {
			outcome, err := s.finish(ctx)
			if err != nil || outcome != nil && s.mayEnd() {
				return outcome, err
			}
			steps--
			continue
		}
		if !s.mayAsk() {
			return nil, nil
		}
		if err := s.withinLimits(steps); err != nil {
			return nil, err
		}
		if err := s.step(ctx); err != nil {
			return nil, err
		}
	}
}

// step asks the model what to do next, and does it.
func (s *Session) step(ctx context.Context) error {
	reply, err := s.propose(ctx)
	if err != nil {
		return err
	}
	return s.take(ctx, recordings.Event{Author: recordings.Model, Step: reply, Replaces: s.replaces})
}

// take logs a step and performs its calls. Whatever happens, each gets a result.
func (s *Session) take(ctx context.Context, opening recordings.Event) error {
	if err := s.record(opening); err != nil {
		return err
	}
	s.replaces, s.stepping = 0, true
	defer func() { s.stepping = false }()
	step := s.timeline.Last()
	err := s.snapshots.beforeStep(ctx, step)
	for i := 0; i < len(step.Actions) && err == nil; i++ {
		err = s.perform(ctx, step, i+1)
	}
	return errors.Join(err, s.abandon(step, "the turn was stopped"), s.snapshots.checkpoint(step))
}

// begin readies a turn, or a person's time at the shell.
func (s *Session) begin(ctx context.Context) error {
	s.set(func(status *Status) { status.Unsaved = "" })
	if err := s.snapshots.workspaceExists(); err != nil {
		return err
	}
	for _, warning := range s.warnings {
		if err := s.notify("warning", "%s", warning); err != nil {
			return err
		}
	}
	s.warnings = nil
	if err := errors.Join(s.snapshots.settle(), s.abandon(s.timeline.Last(), "retake stopped")); err != nil {
		return err
	}
	return s.snapshots.begin(ctx)
}

// turn runs the loop and records how it ended.
func (s *Session) turn(ctx context.Context) error {
	var outcome *recordings.Outcome
	err := shielded(func() (err error) {
		if err = s.begin(ctx); err == nil {
			outcome, err = s.loop(ctx)
		}
		return err
	})
	s.mu.Lock()
	s.work.ending = true
	s.mu.Unlock()
	return s.conclude(ctx, outcome, err)
}

// A limit ends a turn without any fault.
type limit string

func (l limit) Error() string { return string(l) }

// errPaused, as the cause of a halt, leaves the turn open.
var errPaused = errors.New("paused")

func (s *Session) conclude(ctx context.Context, outcome *recordings.Outcome, err error) error {
	switch reached, limited := errors.AsType[limit](err); {
	case err == nil:
	case errors.Is(err, errPaused), errors.Is(context.Cause(ctx), errPaused):
		outcome, err = nil, nil
	case errors.Is(err, context.Canceled):
		outcome, err = &recordings.Outcome{Status: recordings.Interrupted}, nil
	case limited:
		outcome, err = &recordings.Outcome{Status: recordings.Limited, Reason: string(reached)}, nil
	default:
		outcome = &recordings.Outcome{Status: recordings.Errored, Reason: s.secrets.Text(err.Error())}
	}
	saved := s.snapshots.settle()
	if outcome != nil {
		saved = errors.Join(saved, s.record(recordings.Event{Outcome: outcome}))
	}
	if saved = errors.Join(saved, s.log.Sync()); saved != nil && err == nil {
		outcome, err = &recordings.Outcome{Status: recordings.Errored, Reason: saved.Error()}, saved
	}
	s.set(func(status *Status) {
		s.outcome, s.failure = recordings.Outcome{}, err
		if outcome != nil {
			s.outcome = *outcome
		}
		if saved != nil {
			status.Unsaved = err.Error()
		}
	})
	return err
}

// catchUp takes in what a person did while the last step ran.
func (s *Session) catchUp(ctx context.Context) error {
	if err := errors.Join(ctx.Err(), s.runDeferred(ctx)); err != nil {
		return err
	}
	if err := errors.Join(s.logSettings(), s.tellPersonsChanges()); err != nil {
		return err
	}
	return s.deliver()
}

// answered reports that the last step was a final reply, and nobody has spoken since.
func (s *Session) answered() bool {
	for _, e := range s.timeline.Pending {
		if e.Message != nil {
			return false
		}
	}
	last := s.timeline.Last()
	return last.N > 0 && len(last.Actions) == 0
}

func (s *Session) withinLimits(steps int) error {
	if most := s.options.MaxSteps; most > 0 && steps >= most {
		return limit(fmt.Sprintf("reached the limit of %d steps; --max-steps raises it", most))
	}
	if most, cost := s.options.MaxCost, s.Status().Cost; most > 0 && cost >= most {
		return limit(fmt.Sprintf("the session has cost $%.4g, and the limit is $%.4g; --max-cost raises it", cost, most))
	}
	if usage := s.timeline.Last().Reply.Usage; s.options.MaxCost > 0 && steps > 0 && usage != nil && usage.Cost == nil && !s.warnedCost {
		s.warnedCost = true
		return s.notify("warning", "max-cost cannot hold, since the server reports no cost; add [price] to your settings")
	}
	return nil
}
