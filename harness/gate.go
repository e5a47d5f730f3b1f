package harness

import (
	"context"
	"fmt"

	"retake/internal/approve"
	"retake/recordings"
)

// A Gate may stop or change a step. Approval, breakpoints, guards and hooks are all gates.
type Gate interface {
	// Name labels the gate's decisions in the timeline.
	Name() string
	// Judge is called at every phase. It must not change or keep the moment.
	Judge(ctx context.Context, m *Moment) Verdict
}

// A Phase is when a gate is asked.
type Phase int

// The phases, and what a verdict does in each. [recordings.Ask] always waits for a person.
const (
	// BeforeCall: Change puts another call in its place, which every gate
	// judges again. Refuse wins over all else, and the model gets the reason.
	BeforeCall Phase = iota
	// AfterCall, for refused calls too: Change tells the model the reason.
	// Refuse ends the turn.
	AfterCall
	// AtFinish: Change or Refuse sends the model back to work with the reason.
	AtFinish
	// AfterCompaction, before each request until there is a reply to the
	// rewritten window: Change or Refuse tells the model the reason.
	AfterCompaction
)

// A Moment is what a gate judges.
type Moment struct {
	Phase    Phase
	Timeline *recordings.Timeline // its last step is the one under way
	Call     recordings.Call      // before and after a call
	Result   *recordings.Result   // after a call
	Outcome  *recordings.Outcome  // at the finish, with the check's result

	Workspace string
	Dir       string // the shell's, where relative paths start
	ReadOnly  bool   // the call only reads, and only inside the workspace

	risk string // why it is not read-only
}

// A Verdict is a gate's answer. The zero value passes, and leaves no event.
type Verdict struct {
	Decision recordings.Decision
	Reason   string
	Call     recordings.Call   // with Change before a call
	Usage    *recordings.Usage // of a model that the gate asked
	// Failure is, with Ask, why the gate could not judge. With nobody to ask, it
	// ends the turn, or the model would be judged on calls that were all refused.
	Failure error

	rule string // what "always allow" would add
}

// mostChanges stops gates that undo each other's changes.
const mostChanges = 8

func (s *Session) moment(phase Phase, call recordings.Call) *Moment {
	m := &Moment{Phase: phase, Timeline: s.timeline, Call: call, Workspace: s.files.Root, Dir: s.files.Dir()}
	if phase == BeforeCall {
		m.ReadOnly, m.risk = approve.ReadOnly(call, s.approveContext())
	}
	return m
}

func (s *Session) approveContext() approve.Context {
	return approve.Context{Root: s.files.Root, Dir: s.files.Dir(), Redefined: s.terminals.Redefined}
}

// A ruling is a verdict and the gate that gave it.
type ruling struct {
	Verdict
	gate string
}

// consult asks one gate, and logs its verdict unless that is to ask a person.
func (s *Session) consult(ctx context.Context, gate Gate, m *Moment) (ruling, error) {
	r := ruling{gate.Judge(ctx, m), gate.Name()}
	if r.Decision == "" {
		r.Decision = recordings.Pass
	}
	if err := ctx.Err(); err != nil {
		return r, err
	}
	if r.Decision == recordings.Ask || r.Decision == recordings.Pass && r.Reason == "" && r.Usage == nil {
		return r, nil
	}
	return r, s.record(recordings.Event{Gate: r.event(m)})
}

func (r ruling) event(m *Moment) *recordings.Gate {
	gate := &recordings.Gate{Name: r.gate, Call: m.Call.ID, Decision: r.Decision, Reason: r.Reason, Rule: r.rule, Usage: r.Usage}
	if r.Decision == recordings.Change && m.Phase == BeforeCall {
		gate.Changed = &r.Call
		gate.Changed.ID = m.Call.ID
	}
	return gate
}

// admit takes a call through the gates, and returns why it may not run, or "".
func (s *Session) admit(ctx context.Context, action *recordings.Action, approved bool) (refusal string, err error) {
	for range mostChanges {
		m := s.moment(BeforeCall, action.Call)
		verdict, asks, err := s.screen(ctx, m)
		if err == nil && verdict.Decision == recordings.Pass && len(asks) > 0 && !approved {
			verdict, err = s.ask(ctx, m, asks)
			approved = verdict.Decision != deserted // a call that the person edits is theirs, and is not put to them again
		}
		switch {
		case err != nil, verdict.Decision == recordings.Pass:
			return "", err
		case verdict.Decision == recordings.Refuse:
			return "not run: " + verdict.Reason, nil
		}
	}
	return "not run: the gates kept changing this call", nil
}

// screen returns the first verdict that changes or refuses a call, or else the gates that ask.
func (s *Session) screen(ctx context.Context, m *Moment) (_ Verdict, asks []ruling, _ error) {
	for _, gate := range s.gates {
		switch r, err := s.consult(ctx, gate, m); {
		case err != nil, r.Decision == recordings.Change, r.Decision == recordings.Refuse:
			return r.Verdict, nil, err
		case r.Decision == recordings.Ask:
			asks = append(asks, r)
		}
	}
	return Verdict{Decision: recordings.Pass}, asks, nil
}

// review shows any moment but that before a call to the gates, and passes on what they have to say.
func (s *Session) review(ctx context.Context, m *Moment) error {
	var asks []ruling
	for _, gate := range s.gates {
		r, err := s.consult(ctx, gate, m)
		switch {
		case err != nil, r.Decision == recordings.Pass:
		case r.Decision == recordings.Ask:
			asks = append(asks, r)
		case r.Decision == recordings.Refuse && m.Phase == AfterCall:
			err = limit(fmt.Sprintf("%s: %s", r.gate, r.Reason))
		default:
			err = s.say(r.gate, r.Reason)
		}
		if err != nil {
			return err
		}
	}
	if len(asks) == 0 {
		return nil
	}
	verdict, err := s.ask(ctx, m, asks)
	if err == nil && verdict.Decision != recordings.Pass && verdict.Decision != deserted {
		return errPaused
	}
	return err
}
