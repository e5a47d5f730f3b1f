package harness

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"retake/internal/policy/approve"
	"retake/recordings"
)

// A hold is a reply on its way to an outside agent, or its results on their way
// to the model. Only what is held can be changed: the rest has happened.
type hold struct {
	step   recordings.Step
	offer  *Offer // nil if it is the results that are held
	wake   context.CancelFunc
	change func(context.Context) // set by the verb that woke it
}

// holdReply takes the last step's calls through the gates, or else its final words.
func (d *Driver) holdReply(ctx context.Context, o Offer) error {
	s := d.session
	return d.keep(ctx, &o, func(ctx context.Context) error {
		step := s.journal.timeline.Last()
		for n := range step.Actions {
			if _, err := s.loop.admit(ctx, step, n+1); err != nil {
				return err
			}
		}
		if len(step.Actions) > 0 {
			return nil
		}
		m := s.gates.moment(AtFinish, recordings.Call{})
		m.Outcome = &recordings.Outcome{Status: recordings.Done}
		return d.review(ctx, []*Moment{m}, func() bool { return s.Status().Pausing })
	})
}

// holdResults shows the gates the last step's results.
func (d *Driver) holdResults(ctx context.Context) error {
	s := d.session
	return d.keep(ctx, nil, func(ctx context.Context) error {
		var moments []*Moment
		for _, action := range s.journal.timeline.Last().Actions {
			m := s.gates.moment(AfterCall, action.Call)
			m.Result = action.Result
			moments = append(moments, m)
		}
		return d.review(ctx, moments, d.stepping)
	})
}

// review shows moments to the gates. If paused, it asks instead, until a person lets the step go on.
func (d *Driver) review(ctx context.Context, moments []*Moment, paused func() bool) error {
	g := d.session.gates
	stopped := paused()
	for _, m := range moments {
		if stopped {
			break
		}
		err := g.review(ctx, m)
		stopped = errors.Is(err, errPaused)
		if err != nil && !stopped {
			return err
		}
	}
	for stopped {
		pause := ruling{Verdict{Decision: recordings.Ask, Reason: "paused"}, g.breakpoints.Name()}
		verdict, err := g.ask(ctx, moments[len(moments)-1], []ruling{pause})
		if err != nil {
			return err
		}
		stopped = verdict.Decision == recordings.Refuse
	}
	return nil
}

// keep runs judge, and again after each change that a person makes meanwhile.
func (d *Driver) keep(ctx context.Context, offer *Offer, judge job) error {
	for {
		judging, wake := context.WithCancel(ctx)
		h := &hold{step: *d.session.journal.timeline.Last(), offer: offer, wake: wake}
		d.setHold(h)
		err := judge(judging)
		d.setHold(nil)
		wake()
		if h.change == nil {
			return err
		}
		h.change(ctx)
	}
}

func (d *Driver) setHold(h *hold) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hold = h
}

// held returns the hold of step n, on its reply or else on its results. The caller holds d.mu.
func (d *Driver) held(n int, reply bool) (*hold, error) {
	h := d.hold
	switch {
	case h == nil || h.change != nil || h.step.N != n:
		return nil, fmt.Errorf("step %d is not held, and a wrapped agent cannot take it back; pause it, or run it again with retake wrap --from", n)
	case reply && h.offer == nil:
		return nil, fmt.Errorf("the agent has run step %d; only its observations can still be changed", n)
	case !reply && h.offer != nil:
		return nil, fmt.Errorf("the agent has not run step %d yet", n)
	}
	return h, nil
}

// alter makes a change to what is held, and returns its error.
func (d *Driver) alter(n int, reply bool, change job) error {
	done := make(chan error, 1)
	d.mu.Lock()
	h, err := d.held(n, reply)
	if err == nil {
		h.change = func(ctx context.Context) { done <- shielded(func() error { return change(ctx) }) }
		h.wake()
	}
	d.mu.Unlock()
	if err != nil {
		return err
	}
	return <-done
}

// standing reads what has become of a held step. The log's reply is masked, so
// what nobody has changed comes from the original.
func standing(step *recordings.Step, original, logged *recordings.Reply) (reply *recordings.Reply, refused []recordings.Result) {
	reply = new(*step.Reply)
	if step.Reply == logged {
		*reply = *original
	}
	reply.Calls = nil
	for i, action := range step.Actions {
		call := action.Call
		if i < len(logged.Calls) && reflect.DeepEqual(call, logged.Calls[i]) {
			call = original.Calls[i]
		}
		reply.Calls = append(reply.Calls, call)
		if action.Result != nil {
			refused = append(refused, *action.Result)
		}
	}
	return reply, refused
}

// passesUnlogged reports whether a reply that the log cannot take may still go to the agent.
func (d *Driver) passesUnlogged(reply *recordings.Reply) bool {
	g := d.session.gates
	return !d.mayAsk() && !slices.ContainsFunc(reply.Calls, func(call recordings.Call) bool {
		_, denied := approve.Denies(g.rules.deny, call, g.toolbox.approveContext())
		return denied
	})
}
