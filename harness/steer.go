package harness

import (
	"context"
	"errors"
	"slices"
	"strings"

	"retake/recordings"
)

// A pace is how far a turn may go before it pauses.
type pace int

const (
	flowing  pace = iota
	oneStep       // may ask the model once
	thisStep      // may finish the step's calls
	noFurther
)

// ErrNoModel means that a verb needs a model and the session has none.
var ErrNoModel = errors.New("no model is set; pass --model NAME or set RETAKE_MODEL")

// Send gives the model a message, and starts a turn or joins the one under way.
func (s *Session) Send(text string) error {
	if strings.TrimSpace(text) == "" {
		return s.Continue()
	}
	return s.proceed(flowing, strings.ToValidUTF8(text, "\uFFFD"))
}

// Continue lets a paused or interrupted turn go on.
func (s *Session) Continue() error { return s.proceed(flowing) }

// Step lets the turn go on to the end of one step.
func (s *Session) Step() error { return s.proceed(oneStep) }

func (s *Session) proceed(p pace, messages ...string) error {
	s.verbs.Lock()
	defer s.verbs.Unlock()
	if s.life.Err() != nil {
		return ErrClosed
	}
	if s.currentModel() == nil {
		return ErrNoModel
	}
	steer := func() {
		s.pace, s.status.Pausing = p, false
		s.status.Queued = append(slices.Clip(s.status.Queued), messages...)
	}
	var follows bool
	joined := s.join(func(w *work) {
		q := s.status.Question
		if p == oneStep && (w.turn || q != nil) {
			p = thisStep
		}
		steer()
		w.followed, follows = !w.turn, !w.turn
		if q != nil && q.Resumable { // only Answer approves a call
			s.reply(Answer{Decision: recordings.Pass})
		}
	})
	if follows {
		s.person.release()
	}
	if joined {
		return nil
	}
	if len(messages)+len(s.Status().Queued)+len(s.window.Entries) == 0 {
		return errors.New("there is no task yet; give one")
	}
	s.set(func(status *Status) {
		steer()
		status.Activity = Thinking
	})
	s.start(true, s.turn)
	return nil
}

// Pause stops the turn before its next call or request.
func (s *Session) Pause() {
	s.set(func(status *Status) {
		if s.work != nil && (s.work.turn || s.work.followed) {
			s.pace, status.Pausing = noFurther, true
		}
	})
}

// Interrupt ends the turn now, and the command that it is running. It does
// not wait. Queued messages stay queued.
func (s *Session) Interrupt() {
	if w := s.current(); w != nil {
		w.cancel(context.Canceled)
	}
}

// Unqueue takes back the messages that the model has not been given.
func (s *Session) Unqueue() (messages []string) {
	s.set(func(status *Status) { messages, status.Queued = status.Queued, nil })
	return messages
}

// deliver logs the queued messages. Those that the log cannot take stay queued.
func (s *Session) deliver() error {
	messages := s.Unqueue()
	for i, text := range messages {
		if err := s.record(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: text}}); err != nil {
			s.set(func(status *Status) { status.Queued = slices.Concat(messages[i:], status.Queued) })
			return err
		}
	}
	return nil
}

// SetMode changes which calls wait for a person.
func (s *Session) SetMode(m Mode) { s.set(func(status *Status) { status.Mode = m }) }

// mayAsk reports whether the pace allows another request, and counts it.
func (s *Session) mayAsk() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pace == oneStep {
		s.pace = thisStep
		return true
	}
	// From here on, Continue must start a turn rather than join this one.
	s.work.ending = s.pace != flowing
	return s.pace == flowing
}

// mayEnd reports that no message is queued, after which none can join this turn.
func (s *Session) mayEnd() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.work.ending = len(s.status.Queued) == 0
	return s.work.ending
}
