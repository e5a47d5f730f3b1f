package harness

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"retake/recordings"
)

// ErrClosed means that a session has ended.
var ErrClosed = errors.New("the session is closed")

// A work is the one goroutine that may extend the branch: a turn, a rewind, or
// a person's time at the shell.
type work struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	done     chan struct{}
	err      error
	turn     bool // it takes queued messages
	alone    bool // it takes one given step, and may wait for an answer
	followed bool // it is no turn, but one starts when it ends
	ending   bool // it takes no more messages or deferred verbs
}

// start runs do as the session's work. The caller holds s.verbs and there
// is no other work, or the caller is the work that is ending.
func (s *Session) start(turn bool, do func(context.Context) error) *work {
	ctx, cancel := context.WithCancelCause(s.life)
	w := &work{ctx: ctx, cancel: cancel, done: make(chan struct{}), turn: turn}
	s.mu.Lock()
	s.work = w
	s.mu.Unlock()
	go func() {
		defer close(w.done)
		defer cancel(nil)
		w.err = shielded(func() error {
			if s.life.Err() != nil {
				return ErrClosed
			}
			s.absorb()
			return do(ctx)
		})
		s.mu.Lock()
		w.ending = true
		s.mu.Unlock()
		w.err = errors.Join(w.err, shielded(func() error { return s.runDeferred(ctx) }))
		s.snapshots.end()
		if w.followed && ctx.Err() == nil {
			s.doing(Thinking)
			s.start(true, s.turn)
		} else {
			s.rest()
		}
	}()
	return w
}

// shielded turns a panic into an error, so that the front end can put the terminal right.
func shielded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("retake hit a bug: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}

// rest ends the work, and says whether a turn is left open.
func (s *Session) rest() {
	s.measure()
	activity := Idle
	if s.timeline.Outcome == nil && len(s.window.Entries) > 0 {
		activity = Paused
	}
	s.withdrawPasswordOffer()
	s.set(func(status *Status) {
		s.work, s.pace = nil, flowing
		status.Activity, status.Question, status.Pausing = activity, nil, false
	})
}

// halt ends any work and waits for it. The caller holds s.verbs.
func (s *Session) halt(cause error) {
	for w := s.current(); w != nil; w = s.current() {
		w.cancel(cause)
		<-w.done
	}
}

func (s *Session) current() *work {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.work
}

// exclusively pauses any work, and runs do in its place to the end.
func (s *Session) exclusively(do func(context.Context) error) error {
	return s.exclusivelyThen(do, nil)
}

// exclusivelyThen also starts next, if do succeeds, and does not wait for that.
func (s *Session) exclusivelyThen(do, next func(context.Context) error) error {
	s.verbs.Lock()
	defer s.verbs.Unlock()
	s.halt(errPaused)
	w := s.start(false, do)
	if <-w.done; w.err == nil && next != nil {
		s.start(false, next).alone = true
	}
	return w.err
}

// join applies change, under the lock, to work that can still take it.
// Otherwise it returns false once there is no work. The caller holds s.verbs.
func (s *Session) join(change func(*work)) bool {
	for {
		s.mu.Lock()
		w := s.work
		joined := w != nil && !w.ending && w.ctx.Err() == nil
		if joined {
			change(w)
			s.announce()
		}
		s.mu.Unlock()
		if w == nil || joined {
			return joined
		}
		<-w.done
	}
}

// between runs do before the next step. With no work under way that is now,
// and its error is returned; a later error becomes a notice.
func (s *Session) between(do func(context.Context) error) error {
	s.verbs.Lock()
	if s.join(func(*work) { s.deferred = append(s.deferred, do) }) {
		s.verbs.Unlock()
		return nil
	}
	w := s.start(false, do)
	s.verbs.Unlock()
	<-w.done
	return w.err
}

func (s *Session) runDeferred(ctx context.Context) error {
	s.absorb()
	s.mu.Lock()
	deferred := s.deferred
	s.deferred = nil
	s.mu.Unlock()
	for _, do := range deferred {
		if err := unlessCancelled(do(ctx)); err != nil {
			if err := s.notify("warning", "%v", err); err != nil {
				return err
			}
		}
	}
	return nil
}

// Wait returns when the session has no work, with the outcome of its last
// turn, which is empty if that is only paused. The error is what made it fail.
func (s *Session) Wait(ctx context.Context) (recordings.Outcome, error) {
	for w := s.current(); w != nil; w = s.current() {
		select {
		case <-w.done:
		case <-ctx.Done():
			return recordings.Outcome{}, ctx.Err()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outcome, s.failure
}
