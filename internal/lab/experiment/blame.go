package experiment

import (
	"context"
	"fmt"
	"slices"

	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// A Blame is what the checkpoints of a branch say about a check.
type Blame struct {
	// Last is the check's outcome at the end. If it passed, nothing is at fault.
	Last *recordings.Outcome
	// Good and Bad are neighbours between which the check broke. They are nil if
	// it was never seen to pass.
	Good, Bad *State
	Runs      int
	// Unchecked counts the states that the limit left out.
	Unchecked int
}

// A State is the workspace at one point of a branch.
type State struct {
	Step       int
	Outside    bool // it is that after changes made outside retake, after Step
	Gap        bool // steps just before Step have no checkpoint, and may share the blame
	Checkpoint *recordings.Checkpoint

	outcome *recordings.Outcome // nil until it is checked
}

func (s *State) String() string {
	if s.Outside {
		return fmt.Sprintf("the outside changes after step %d", s.Step)
	}
	return fmt.Sprintf("step %d", s.Step)
}

// states lists a branch's checkpoints, less each that is like the one before.
func (r recorded) states() []*State {
	var list []*State
	gap := false
	for step, e := range r.Course() {
		s := &State{Step: step.N, Outside: e.Change != nil, Gap: gap, Checkpoint: e.Change}
		switch {
		case e == step.Event:
			s.Checkpoint = step.Checkpoint
		case e.Change == nil:
			continue
		case e.ID < step.End: // while it waited for approval
			s.Step--
		}
		gap = s.Checkpoint == nil
		if !gap && (len(list) == 0 || !checkpoint.Alike(list[len(list)-1].Checkpoint, s.Checkpoint)) {
			list = append(list, s)
		}
	}
	return list
}

// Blame finds where a check broke. It runs no recorded call: only the check, on
// copies of checkpoints. It looks for one that passes in at most maxRuns runs,
// and then bisects.
func (l *Lab) Blame(ctx context.Context, rec *recordings.Recording, branch, check string, maxRuns int) (*Blame, error) {
	states := read(rec, branch).states()
	if len(states) == 0 {
		return nil, fmt.Errorf("the session has %w, so there are no files to check; only retake's own sessions and bundles have them", ErrNoCheckpoint)
	}
	b := &Blame{}
	passes := func(i int) (_ bool, err error) {
		b.Runs++
		s := states[i]
		if s.outcome, err = l.CheckAt(ctx, s.Checkpoint, check); err != nil {
			return false, fmt.Errorf("%v: %w", s, err)
		}
		l.say("after %v: %s", s, s.outcome.Status)
		return s.outcome.Status == recordings.Passed, nil
	}

	good := -1
	for _, i := range searchOrder(len(states)) {
		if b.Runs >= max(maxRuns, 1) {
			b.Unchecked = len(states) - b.Runs
			break
		}
		if ok, err := passes(i); err != nil {
			return nil, err
		} else if ok {
			good = i
			break
		}
	}
	b.Last = states[len(states)-1].outcome
	if good < 0 || good == len(states)-1 {
		return b, nil
	}

	bad := good + 1 + slices.IndexFunc(states[good+1:], func(s *State) bool { return s.outcome != nil })
	for bad-good > 1 {
		middle := (good + bad) / 2
		if ok, err := passes(middle); err != nil {
			return nil, err
		} else if ok {
			good = middle
		} else {
			bad = middle
		}
	}
	b.Good, b.Bad = states[good], states[bad]
	return b, nil
}

// Output returns what the check printed in this state, if it ran there.
func (s *State) Output() string {
	if s.outcome == nil {
		return ""
	}
	return s.outcome.Output
}

// searchOrder returns the order in which to look for a state that passes: back
// from the end in growing strides to the start, and then all that those skipped.
// A task often starts with a failing check, so the start alone proves nothing.
func searchOrder(n int) []int {
	var order []int
	for back := 1; back < n; back *= 2 {
		order = append(order, n-back)
	}
	order = append(order, 0)
	strides := len(order)
	for i := n - 1; i > 0; i-- {
		if !slices.Contains(order[:strides], i) {
			order = append(order, i)
		}
	}
	return order
}
