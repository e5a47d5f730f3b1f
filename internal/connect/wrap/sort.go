package wrap

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"retake/internal/llm"
)

// A sorter knows each conversation by the agent's id for it, or else by the messages that open it.
type sorter struct {
	mu       sync.Mutex
	threads  map[string]*thread
	hasTools bool // the main line has had some
}

func (s *sorter) sawTools() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasTools
}

// sort says which thread logs a request, and what it is for there. Even with an error, there is one.
func (p *Proxy) sort(ctx context.Context, r *Request, read Reading) (*thread, Line, error) {
	var line Line
	var sub string
	if p.Agent.Sort != nil {
		line, sub = p.Agent.Sort(r)
	}
	s := &p.sorter
	opening := p.Agent.opening(read.Messages)
	name, tools := cmp.Or(sub, strings.Join(opening, "\x00")), len(read.Settings.Tools) > 0
	s.mu.Lock()
	known, hadTools := s.threads[name], s.hasTools
	s.hasTools = hadTools || tools
	s.mu.Unlock()

	bare := len(read.Messages) == 0 || hadTools && !tools
	switch {
	case line != "" && sub == "":
		return p.main, line, nil
	case line == "" && sub == "" && bare:
		return p.main, Side, nil
	case known != nil:
		return known, cmp.Or(line, Main), nil
	case line != "" && line != Main: // only a step starts a sub-agent
		return p.main, Side, nil
	}
	t := p.main
	driver, err := t.driver.Child(ctx, opening, sub != "")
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
