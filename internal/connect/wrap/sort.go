package wrap

import (
	"context"
	"slices"
	"strings"
	"sync"

	"retake/internal/llm"
)

// A sorter knows each conversation by the messages that open it.
type sorter struct {
	mu       sync.Mutex
	threads  map[string]*thread
	hasTools bool // the main line has had some
}

// sort says which thread logs a request, and what it is for there. Even with an error, there is one.
func (p *Proxy) sort(ctx context.Context, r *Request, read Reading) (*thread, Line, error) {
	var line Line
	if p.Agent.Line != nil {
		line = p.Agent.Line(r)
	}
	s := &p.sorter
	opening := p.Agent.opening(read.Messages)
	name, tools := strings.Join(opening, "\x00"), len(read.Settings.Tools) > 0
	s.mu.Lock()
	known, hadTools := s.threads[name], s.hasTools
	s.hasTools = hadTools || tools
	s.mu.Unlock()

	switch {
	case line == "" && (len(read.Messages) == 0 || hadTools && !tools):
		return p.main, Side, nil
	case line != "" && line != Sub:
		return p.main, line, nil
	case known != nil && (known != p.main || line != Sub):
		return known, Main, nil
	}
	t := p.main
	driver, err := t.driver.Child(ctx, opening, line == Sub)
	if driver != nil {
		t = newThread(p, driver)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.threads == nil {
		s.threads = map[string]*thread{}
	}
	s.threads[name] = t
	return t, Main, err
}

// opening returns what was asked before the model first spoke.
func (a Agent) opening(messages []*llm.Message) (texts []string) {
	if end := slices.IndexFunc(messages, func(m *llm.Message) bool { return m.Role == llm.Assistant }); end >= 0 {
		messages = messages[:end]
	}
	for _, m := range messages {
		if !a.injected(m) {
			texts = append(texts, m.Content)
		}
	}
	return texts
}
