package harness

import (
	"context"
	"errors"
	"slices"
	"strings"

	"retake/recordings"
)

// childGate is the gate of the question whether a paused child goes on.
const childGate = "sub-agent"

// A tie keeps a running child and its parent in step. One goroutine uses it.
type tie struct {
	family  *family
	session *Session // the child's

	begun  bool   // it has its task
	obeyed Status // the parent's, as last passed on
	leave  func() // set while the parent has visitors
	news   ChildStatus

	asked   *Question // the child's own
	relayed *Question // the same, as the parent's person sees it
}

// over reports that the child's turn has ended, or has halted with nobody to take it up.
func (t *tie) over() (over bool) {
	w := t.session.worker
	w.locked(func() {
		ended := w.outcome.Status != "" && w.outcome.Status != recordings.Interrupted
		over = w.work == nil && (ended || !t.session.options.canAsk(t.session.Status()))
	})
	return over
}

// obey passes on what has changed in the parent, and leaves alone what a person has set in the child.
func (t *tie) obey(parent Status) {
	s, was := t.session, t.obeyed
	t.obeyed = parent
	if parent.Mode != was.Mode {
		s.status.set(func(status *Status) { status.Mode = parent.Mode })
	}
	for _, point := range inherited(slices.Concat(was.Breakpoints, parent.Breakpoints)) {
		switch {
		case !slices.Contains(parent.Breakpoints, point):
			s.gates.breakpoints.remove(point)
		case !slices.Contains(was.Breakpoints, point):
			_ = s.gates.breakpoints.add(point) // the parent has parsed it
		}
	}
	switch {
	case parent.Pausing && !was.Pausing:
		s.worker.pause()
	case was.Pausing && !parent.Pausing:
		_ = s.proceed(flowing) // it has a model and a task
	}
	if parent.Attending == 0 {
		t.desert()
	} else if t.leave == nil {
		t.leave = s.Attend()
	}
	t.relay()
}

// inherited returns the breakpoints that mean the same in a child.
func inherited(points []string) []string {
	return slices.DeleteFunc(slices.Clone(points), func(point string) bool { return strings.HasPrefix(point, "step:") })
}

func (t *tie) desert() {
	if t.leave != nil {
		t.leave()
		t.leave = nil
	}
}

// report tells the parent what the child has done.
func (t *tie) report(updates []Update) (err error) {
	changed := false
	for _, u := range updates {
		e := u.Event
		changed = changed || e != nil || u.Status != nil
		switch {
		case e == nil:
		case e.Step != nil:
			t.news.Steps++
		case e.Call != nil:
			t.news.Latest = *e.Call
		case e.Gate != nil && e.Author == recordings.Human && e.Gate.Rule != "":
			err = errors.Join(err, t.family.allow(t.news.Call, *e.Gate))
		}
	}
	if changed {
		child := t.session.Status()
		t.news.Activity, t.news.Cost = child.Activity, child.Cost
		t.family.status.set(func(status *Status) { status.Children = withChild(status.Children, t.news.Call, t.news) })
		t.relay()
	}
	return err
}

// question returns what the child waits for a person to say, or nil.
func (t *tie) question() *Question {
	child := t.session.Status()
	halted := t.session.driver == nil && (child.Activity == Paused || child.Activity == Idle)
	switch {
	case child.Question != nil:
		return child.Question
	case !halted || !t.begun || t.over():
		return nil
	case t.asked != nil && t.asked.Gate == childGate:
		return t.asked
	}
	return &Question{Phase: AfterCall, Gate: childGate, Reason: "the sub-agent is paused; if the turn pauses here, it ends", Resumable: true}
}

// relay makes the child's question the parent's, once no other child's is.
func (t *tie) relay() {
	f := t.family
	if q := t.question(); q != t.asked {
		t.withdraw()
		t.asked = q
	}
	if t.asked == nil || t.relayed != nil || f.status.get().Question != nil {
		return
	}
	f.status.set(func(status *Status) {
		if status.Question != nil {
			return
		}
		f.relayed--
		q := *t.asked
		q.ID, q.Step, q.For, q.answers = f.relayed, f.step, t.news.Call, make(chan Answer, 1)
		status.Question, status.Activity, t.relayed = &q, Asking, &q
	})
}

func (t *tie) withdraw() {
	if t.relayed == nil {
		return
	}
	t.family.status.set(func(status *Status) {
		if status.Question == t.relayed {
			status.Question, status.Activity = nil, Running
		}
	})
	t.relayed = nil
}

func (t *tie) answers() <-chan Answer {
	if t.relayed == nil {
		return nil
	}
	return t.relayed.answers
}

// pass gives the child the answer of the parent's person.
func (t *tie) pass(ctx context.Context, a Answer) (err error) {
	asked := t.asked
	t.asked, t.relayed = nil, nil
	switch {
	case a.Decision == deserted:
		t.desert()
	case asked.Gate != childGate:
		a.Question = asked.ID
		_, _ = t.session.Do(ctx, a) // someone in the child may have answered first
	case a.Decision == recordings.Pass:
		err = t.session.proceed(flowing)
	default:
		t.family.worker.pause()
		err = errors.New("the user stopped the sub-agent")
	}
	return err
}
