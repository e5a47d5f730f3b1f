package wrap

import (
	"encoding/json"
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
	turns      int      // the model's, in the last request
	heard      []string // the messages after them, which a retry sends again
	amendments amendments
}

func newThread(p *Proxy, driver *harness.Driver) *thread {
	return &thread{proxy: p, driver: driver, amendments: amendments{results: map[mark]llm.Substitute{}, turns: map[mark][]json.RawMessage{}}}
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
	t.turns, t.heard = turns, nil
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

func (t *thread) notify(level recordings.Level, format string, args ...any) {
	t.driver.Record(recordings.Event{Notice: &recordings.Notice{Level: level, Text: fmt.Sprintf(format, args...)}})
}
