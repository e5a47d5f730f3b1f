package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"retake/recordings"
)

// A Question is what a session waits for a person to decide.
type Question struct {
	ID     recordings.ID // of the event that asks
	Phase  Phase
	Step   int
	Call   recordings.Call // empty at the finish
	Gate   string
	Reason string
	Rule   string // what Always would allow; empty if it is not on offer
	Dir    string // where the call's relative paths start

	Resumable bool // Continue answers it
}

// An Answer settles a question. After a call or at the finish, Pass goes on
// and Refuse pauses.
type Answer struct {
	Question recordings.ID
	Decision recordings.Decision // Pass, Refuse, or Change with Args
	Reason   string              // for the model
	Args     json.RawMessage
	Always   bool // with Pass: allow the question's rule for the rest of the session
}

// Answer settles the open question. It fails if that is no longer the one
// that the answer names, so that nothing is approved unseen.
func (s *Session) Answer(a Answer) error {
	if a.Decision == recordings.Change {
		call := recordings.NewCall("", a.Args)
		if call.Broken != "" {
			return errors.New("the arguments must be one JSON object")
		}
		a.Args = call.Args
	} else if a.Decision != recordings.Pass && a.Decision != recordings.Refuse {
		return fmt.Errorf("%q is no answer; pass, refuse or change", a.Decision)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if q := s.status.Question; q == nil || q.ID != a.Question {
		return errors.New("that question is no longer open")
	}
	s.reply(a)
	s.announce()
	return nil
}

// reply hands an answer to the waiting turn. The caller holds s.mu.
func (s *Session) reply(a Answer) {
	s.answers <- a
	s.status.Question, s.status.Activity = nil, Running
}

// ask puts what the gates ask to the person as one question.
func (s *Session) ask(ctx context.Context, m *Moment, asks []ruling) (Verdict, error) {
	q := &Question{Phase: m.Phase, Step: s.timeline.Last().N, Call: m.Call, Gate: asks[0].gate, Dir: m.Dir, Resumable: true}
	var reasons []string
	var failure error
	stops := m.Phase != BeforeCall
	for _, r := range asks {
		e, err := s.append(recordings.Event{Gate: r.event(m)})
		if err != nil {
			return Verdict{}, err
		}
		q.ID, reasons, failure = e.ID, append(reasons, r.Reason), errors.Join(failure, r.Failure)
		if r.rule != "" {
			q.Rule = r.rule
		}
		if r.gate == (breakpoints{}).Name() {
			stops = true
		} else if m.Phase == BeforeCall {
			q.Resumable = false
		}
	}
	q.Reason = strings.Join(reasons, "; ")
	switch {
	case s.options.canAsk(s.Status()):
		return s.await(ctx, m, q)
	case failure != nil:
		return Verdict{}, failure
	case stops:
		return Verdict{}, limit(fmt.Sprintf("stopped at step %d: %s", q.Step, q.Reason))
	}
	r := ruling{Verdict{Decision: recordings.Refuse, Reason: "it needs approval, and nobody is here to give it (" + q.Reason + ")", rule: q.Rule}, q.Gate}
	return r.Verdict, s.record(recordings.Event{Gate: r.event(m)})
}

func (s *Session) await(ctx context.Context, m *Moment, q *Question) (Verdict, error) {
	answers := make(chan Answer, 1)
	s.set(func(status *Status) {
		s.answers, status.Question, status.Activity = answers, q, Asking
		if !s.options.canAsk(*status) {
			s.reply(Answer{Decision: deserted})
		}
	})
	var a Answer
	select {
	case a = <-answers:
	case <-ctx.Done():
		s.set(func(status *Status) { status.Question = nil })
		return Verdict{}, ctx.Err()
	}
	if a.Decision == deserted {
		return Verdict{Decision: deserted}, nil
	}
	r := ruling{Verdict{Decision: a.Decision, Reason: a.Reason, Call: m.Call}, q.Gate}
	r.Call.Args, r.Call.Broken, r.Call.Cut = a.Args, "", false
	if a.Always && a.Decision == recordings.Pass && q.Rule != "" {
		r.rule = q.Rule
		if err := s.rules.parse([]string{q.Rule}, nil); err != nil {
			return Verdict{}, err
		}
	}
	// The person had time to change files. Before the step's first change, those are theirs.
	if !mayHaveChanged(s.timeline.Last()) {
		if err := s.snapshots.scan(ctx); err != nil {
			return Verdict{}, err
		}
	}
	err := s.record(recordings.Event{Author: recordings.Human, Gate: r.event(m)})
	r.Reason = strings.TrimSuffix("the user refused it: "+a.Reason, ": ")
	return r.Verdict, err
}
