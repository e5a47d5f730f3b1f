package wrap

import (
	"fmt"
	"slices"
	"sync"

	"retake/harness"
	"retake/internal/llm"
	"retake/recordings"
)

// A thread is one conversation of the agent's, and the driver that logs it.
type thread struct {
	proxy  *Proxy
	driver *harness.Driver

	mu         sync.Mutex
	hasTools   bool
	turns      int      // the model's, in the last request
	heard      []string // the messages after them, which a retry sends again
	amendments amendments
}

func newThread(p *Proxy, driver *harness.Driver) *thread { return &thread{proxy: p, driver: driver} }

// sort says what a request is for, and which thread logs it.
func (p *Proxy) sort(r *Request, read Reading) (*thread, Line) {
	t := p.main
	if p.Agent.Line != nil {
		if line := p.Agent.Line(r); line != "" {
			return t, line
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(read.Messages) == 0 || t.hasTools && len(read.Settings.Tools) == 0 {
		return t, Side
	}
	return t, Main
}

// observation returns what a request has that is new.
func (t *thread) observation(read Reading) harness.Observation {
	o, agent := harness.Observation{Settings: *read.Settings}, t.proxy.Agent
	fresh, turns := read.Messages, 0
	for i, m := range read.Messages {
		if m.Role == llm.Assistant {
			fresh, turns = read.Messages[i+1:], turns+1
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	heard := t.heard
	if turns != t.turns {
		heard = nil
	}
	t.turns, t.heard, t.hasTools = turns, nil, t.hasTools || len(read.Settings.Tools) > 0
	for _, m := range fresh {
		if m.Role == llm.Tool {
			o.Results = append(o.Results, agent.result(m))
			continue
		}
		t.heard = append(t.heard, m.Content)
		switch {
		case slices.Contains(heard, m.Content), m.Content == "":
		case agent.injected(m):
			o.Messages = append(o.Messages, recordings.Event{Message: &recordings.Message{Text: m.Content, Source: "agent"}})
		default:
			o.Messages = append(o.Messages, recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: m.Content}})
		}
	}
	return o
}

func (a Agent) result(m *llm.Message) recordings.Result {
	result := recordings.Result{Call: m.CallID, State: recordings.Finished, Sent: m.Content}
	if m.Failed {
		result.State = recordings.Faulted
	}
	if a.Result != nil {
		a.Result(&result)
	}
	return result
}

// careful reports that a request cannot simply pass.
func (t *thread) careful() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.amendments.empty() || t.driver.MayStop()
}

func (t *thread) notify(level recordings.Level, format string, args ...any) {
	t.driver.Record(recordings.Event{Notice: &recordings.Notice{Level: level, Text: fmt.Sprintf(format, args...)}})
}
