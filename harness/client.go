package harness

import (
	"context"
	"iter"
	"slices"
	"sync"

	"retake/recordings"
)

// A Client is all that a front end knows of a session: verbs go in, and updates
// come out. A [Session] is one, and so is a link to a session in another process.
type Client interface {
	// Do carries out a verb. When it returns, the updates that the verb has
	// caused so far wait in the client's subscriptions.
	Do(ctx context.Context, verb Verb) (Result, error)
	// Subscribe returns the session as it is now, and its updates from then on,
	// until ctx or the session ends.
	Subscribe(ctx context.Context) (*Subscription, error)
}

// A Result is what a verb has to report. Most have nothing.
type Result struct {
	Preview   Preview        `json:",omitzero"`  // of [PreviewRewind]
	Proposals []Proposal     `json:",omitempty"` // of [Resample]
	Messages  []string       `json:",omitempty"` // of [Unqueue]
	Models    []string       `json:",omitempty"` // of [ListModels]
	Servers   []Server       `json:",omitempty"` // of [ListServers]
	Job       recordings.Job `json:",omitzero"`  // of [StopJob]
}

// An Update is one piece of news. Exactly one field is set.
type Update struct {
	Event  *recordings.Event `json:",omitempty"`
	Delta  *Delta            `json:",omitempty"`
	Frame  *recordings.Frame `json:",omitempty"`
	Status *Status           `json:",omitempty"`
}

// mostBacklog is about how many bytes may wait for a reader, beside events.
const mostBacklog = 8 << 20

// weight is about what a waiting update costs. An event costs nothing, since the log holds it anyway.
func (u Update) weight() int {
	switch {
	case u.Event != nil:
		return 0
	case u.Frame != nil:
		return 256 + len(u.Frame.Output)
	}
	return 256
}

// A Subscription holds one reader's updates until it takes them. Nobody waits
// for a reader. One that falls far behind still gets every event and the newest
// status, and loses the rest.
type Subscription struct {
	// Recording and Status are the session before the first update. They are the reader's to keep.
	Recording *recordings.Recording
	Status    Status

	mu      sync.Mutex
	waiting []Update
	backlog int
	ended   bool
	ready   chan struct{}
}

// NewSubscription is for those who implement a [Client].
func NewSubscription(rec *recordings.Recording, status Status) *Subscription {
	return &Subscription{Recording: rec, Status: status, ready: make(chan struct{}, 1)}
}

// Wait blocks until there may be updates to take. It returns false once the
// subscription has ended and none is left.
func (s *Subscription) Wait() bool {
	_, open := <-s.ready
	s.mu.Lock()
	defer s.mu.Unlock()
	return open || len(s.waiting) > 0
}

// Take returns the updates that wait, in order. It never blocks.
func (s *Subscription) Take() []Update {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.waiting
	s.waiting, s.backlog = nil, 0
	return taken
}

// All yields each update as it comes, until the subscription ends.
func (s *Subscription) All() iter.Seq[Update] {
	return func(yield func(Update) bool) {
		for s.Wait() {
			for _, u := range s.Take() {
				if !yield(u) {
					return
				}
			}
		}
	}
}

// Post adds an update. It never blocks.
func (s *Subscription) Post(u Update) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	s.backlog += u.weight()
	if s.backlog > mostBacklog {
		s.shed()
	}
	s.waiting = append(s.waiting, u)
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

func (s *Subscription) shed() {
	var newest *Status
	for _, u := range s.waiting {
		if u.Status != nil {
			newest = u.Status
		}
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(u Update) bool {
		return u.Event == nil && (u.Status == nil || u.Status != newest)
	})
	s.backlog = 0
}

// End says that no more updates will come.
func (s *Subscription) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.ended = true
		close(s.ready)
	}
}
