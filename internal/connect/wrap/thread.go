package wrap

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"retake/harness"
	"retake/internal/exchange/formats"
	"retake/internal/llm"
	"retake/recordings"
)

// A thread is one conversation of the agent's, and the driver that logs it.
type thread struct {
	proxy  *Proxy
	driver *harness.Driver

	mu         sync.Mutex
	last       []*llm.Message      // of the last request for a step
	turns      int                 // the model's, among them
	settings   recordings.Settings // of that request
	summary    *recordings.Summary // one that the agent has yet to use
	amendments amendments
}

func newThread(p *Proxy, driver *harness.Driver) *thread {
	return &thread{proxy: p, driver: driver, amendments: amendments{results: map[mark]llm.Substitute{}, turns: map[mark][]json.RawMessage{}}}
}

// observation returns what a request has that is new.
func (t *thread) observation(read Reading, window int) harness.Observation {
	fresh, turns := afterLastTurn(read.Messages)
	o := harness.Observation{Settings: *read.Settings, Results: resultsIn(fresh)}
	o.Settings.ContextWindow = window
	t.mu.Lock()
	defer t.mu.Unlock()
	var heard []*llm.Message
	switch {
	case t.summary != nil && turns <= t.turns: // what it keeps of the old conversation comes again
		heard, o.Summary, o.Kept = t.last, t.summary, turns
		t.summary = nil
	case turns == t.turns: // a retry
		heard, _ = afterLastTurn(t.last)
	}
	t.turns, t.last, t.settings = turns, read.Messages, o.Settings
	for _, m := range read.Messages {
		if o.Summary != nil && m.Role == llm.Assistant && m.Content == o.Summary.Text {
			o.Kept--
		}
	}
	for _, m := range fresh {
		again := slices.ContainsFunc(heard, func(old *llm.Message) bool { return old.Content == m.Content })
		switch {
		case again, m.Role == llm.Tool, m.Content == "":
		case !t.proxy.Agent.injected(m):
			o.Messages = append(o.Messages, recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: m.Content}})
		case o.Summary == nil: // or else it is the summary, in the agent's wrapping
			o.Messages = append(o.Messages, recordings.Event{Message: &recordings.Message{Text: m.Content, Source: recordings.WrappedAgent}})
		}
	}
	return o
}

// afterLastTurn returns the messages that the model has yet to answer, and how many turns it has had.
func afterLastTurn(messages []*llm.Message) (fresh []*llm.Message, turns int) {
	fresh = messages
	for i, m := range messages {
		if m.Role == llm.Assistant {
			fresh, turns = messages[i+1:], turns+1
		}
	}
	return fresh, turns
}

func resultsIn(messages []*llm.Message) (results []recordings.Result) {
	for _, m := range messages {
		if m.Role == llm.Tool {
			result := formats.ResultOf(m.Content, m.Failed)
			result.Call = m.CallID
			results = append(results, result)
		}
	}
	return results
}

func (t *thread) notify(level recordings.Level, format string, args ...any) {
	t.driver.Record(recordings.Event{Notice: &recordings.Notice{Level: level, Text: fmt.Sprintf(format, args...)}})
}
