package socket

import (
	"context"
	"sync"

	"retake/harness"
)

// A visit is one person's presence at a session. Their verbs come on other
// connections, and none of them runs once the session counts them as gone.
type visit struct {
	session *harness.Session
	ctx     context.Context // ends when the person goes
	verbs   sync.RWMutex    // read-locked by each verb under way
}

// attend makes a person present until ctx ends. It returns the visit's number.
func (s *Server) attend(ctx context.Context, session *harness.Session) int {
	v, leave := &visit{session: session, ctx: ctx}, session.Attend()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visitors++
	n := s.visitors
	s.visits[n] = v
	s.running.Go(func() {
		<-ctx.Done()
		v.verbs.Lock()
		defer v.verbs.Unlock()
		leave()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.visits, n)
	})
	return n
}

// do carries out a verb for the visit with this number.
func (s *Server) do(ctx context.Context, n int, verb harness.Verb) (harness.Result, error) {
	s.mu.Lock()
	v := s.visits[n]
	s.mu.Unlock()
	if v == nil {
		return harness.Result{}, harness.ErrClosed
	}
	v.verbs.RLock()
	defer v.verbs.RUnlock()
	if v.ctx.Err() != nil {
		return harness.Result{}, harness.ErrClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(v.ctx, cancel)()
	return v.session.Do(ctx, verb)
}
