package harness

import (
	"context"
	"slices"

	"retake/recordings"
)

// An Activity is what a session is doing.
type Activity string

// The activities.
const (
	Idle       Activity = "idle"   // no turn is open
	Paused     Activity = "paused" // a turn is open; Continue takes it up
	Thinking   Activity = "thinking"
	Running    Activity = "running"
	Asking     Activity = "asking"
	Compacting Activity = "compacting"
	Checking   Activity = "checking"
)

// Status is the part of a session's state that is not in its log.
type Status struct {
	// Workspace is where the session works. After a move or an import, its log names another folder.
	Workspace string
	Activity  Activity
	Branch    string
	Mode      Mode
	Model     string
	Question  *Question // set while Asking
	Queued    []string  // messages that the model gets before its next step
	Pausing   bool      // the session stops before its next call or request

	Tokens, Window int     // the next request's estimated size, and the limit
	Cost           float64 // of all branches, in US dollars, as far as known
	Breakpoints    []string
	Person         Person
	Attending      int // people attached from other processes
	// Unsaved is a failure that the log could not take, such as a full disk.
	Unsaved string
}

// Subscribe returns the session as it is now, and its updates from then on.
func (s *Session) Subscribe(ctx context.Context) (*Subscription, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, ErrClosed
	}
	sub := NewSubscription(s.log.Snapshot(), s.status)
	s.readers = append(s.readers, sub)
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.readers = slices.DeleteFunc(s.readers, func(other *Subscription) bool { return other == sub })
		sub.End()
	})
	return sub, nil
}

// Watch returns the session as it is now, and calls watch with the status and
// then each update, in order. A watcher must be quick, and must not call the session.
func (s *Session) Watch(watch func(Update)) *recordings.Recording {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher = watch
	s.announce()
	return s.log.Snapshot()
}

func (s *Session) post(u Update) {
	if s.watcher != nil {
		s.watcher(u)
	}
	for _, sub := range s.readers {
		sub.Post(u)
	}
}

// Status returns what the session is doing now.
func (s *Session) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// set changes the status under the lock. Its slices are shared with the
// watcher, so change may replace or extend them but not write into them.
func (s *Session) set(change func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.status)
	s.announce()
}

func (s *Session) doing(a Activity) { s.set(func(status *Status) { status.Activity = a }) }

func (s *Session) announce() {
	if s.watch != nil {
		s.watch(Update{Status: new(s.status)})
	}
}

func (s *Session) publish(u Update) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watch != nil {
		s.watch(u)
	}
}
