package harness

import (
	"context"
	"slices"

	"retake/recordings"
)

// A Lookout is a gate that judges only results, and seldom. An outside agent's replies need not wait for it.
type Lookout interface {
	Gate
	// Suspects reports whether it may have a say once the last step has its results.
	Suspects(t *recordings.Timeline) bool
}

// watching keeps a lookout from changing what an outside agent's model hears:
// its verdict is only logged. It may ask someone who is attached; with nobody
// there, the agent would only seem to hang.
type watching struct {
	Gate
	session *Session
}

func (w watching) Judge(ctx context.Context, m *Moment) Verdict {
	verdict := w.Gate.Judge(ctx, m)
	if verdict.Decision != recordings.Ask || w.session.Status().Attending == 0 {
		verdict.Decision = recordings.Pass
	}
	return verdict
}

// drivenGates returns the gates that hold for an outside agent.
func (s *Session) drivenGates() []Gate {
	gates := []Gate{denial{s.gates}}
	for _, gate := range s.options.Gates {
		if _, looks := gate.(Lookout); looks {
			gate = watching{gate, s}
		}
		gates = append(gates, gate)
	}
	return append(gates, approval{s.gates}, s.gates.breakpoints)
}

// MayStop reports whether anything could stop or change the next step, so that it must be held.
func (d *Driver) MayStop() bool {
	return len(d.session.options.Deny) > 0 || d.mayAsk() || d.Model() != ""
}

// HoldsResults reports whether the gates must see a request before it leaves.
func (d *Driver) HoldsResults() bool { return d.suspected.Load() || d.MayStop() }

// mayAsk reports whether anything but a deny rule has a say about a reply.
func (d *Driver) mayAsk() bool {
	status := d.session.Status()
	judged := slices.ContainsFunc(d.session.options.Gates, func(gate Gate) bool {
		_, looks := gate.(Lookout)
		return !looks
	})
	return judged || status.Mode != ModeAuto || len(status.Breakpoints) > 0 || d.stepping()
}

// lookOut has results held from now on, if a lookout suspects the last step.
func (d *Driver) lookOut() {
	for _, gate := range d.session.options.Gates {
		lookout, looks := gate.(Lookout)
		if looks && lookout.Suspects(d.session.journal.timeline) {
			d.suspected.Store(true)
		}
	}
}
