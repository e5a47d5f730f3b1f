package wrap

import (
	"context"
	"encoding/json"
	"slices"

	"retake/harness"
	"retake/internal/llm"
)

// amendments are where the model's conversation differs from the agent's. The
// agent sends its own with every request, so they are made again each time.
type amendments struct {
	results map[mark]llm.Substitute    // another text for the result of a call
	turns   map[mark][]json.RawMessage // what goes at the end of a gap between the model's turns
}

func (a amendments) empty() bool { return len(a.results)+len(a.turns) == 0 }

// A mark finds a place in a conversation again, even after the agent has dropped its start.
type mark struct {
	call       string // the id of a result's call, or of the first call before a gap
	said, told string // without calls: the model's words before a gap, and the user's last in it
	n          int    // how many like it come earlier; some servers use one id for every call
}

// A walk gives each place of a conversation its mark.
type walk struct {
	gap           mark
	gaps, results map[mark]int
	inTurn        bool
}

func newWalk() *walk { return &walk{gaps: map[mark]int{}, results: map[mark]int{}} }

// next takes in a message. If that starts a turn of the model's, it returns the gap which ends there.
func (w *walk) next(m *llm.Message) (ended mark, starts bool) {
	starts = m.Role == llm.Assistant && !w.inTurn
	if starts {
		ended, w.gap = counted(w.gaps, w.gap), mark{}
	}
	w.inTurn = m.Role == llm.Assistant
	switch {
	case w.gap.call != "":
	case len(m.Calls) > 0:
		w.gap = mark{call: m.Calls[0].ID}
	case w.inTurn && w.gap.said != "" && m.Content != "":
		w.gap.said += "\n\n" + m.Content
	case w.inTurn:
		w.gap.said += m.Content
	case m.Role == llm.User:
		w.gap.told = m.Content
	}
	return ended, starts
}

func counted(seen map[mark]int, m mark) mark {
	n := seen[m]
	seen[m]++
	m.n = n
	return m
}

// lastGap returns the mark of a conversation's end.
func lastGap(messages []*llm.Message) mark {
	w := newWalk()
	for _, m := range messages {
		w.next(m)
	}
	return counted(w.gaps, w.gap)
}

func (t *thread) insert(at mark, items ...json.RawMessage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.proxy.amended.Store(true)
	t.amendments.turns[at] = append(t.amendments.turns[at], items...)
}

// replace has the model get another text for the last result of a call in a conversation.
func (t *thread) replace(messages []*llm.Message, call string, text llm.Substitute) {
	at := mark{call: call, n: -1}
	for _, m := range messages {
		if m.Role == llm.Tool && m.CallID == call {
			at.n++
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.proxy.amended.Store(true)
	t.amendments.results[at] = text
}

// correct keeps what a person or a gate has changed in this request.
func (x *exchange) correct(c harness.Corrections) {
	for call, text := range c.Shortened {
		x.thread.replace(x.read.Messages, call, llm.Substitute{Text: text, Shortened: true})
	}
	for call, text := range c.Results {
		x.thread.replace(x.read.Messages, call, llm.Substitute{Text: text})
	}
	for _, text := range c.Messages {
		x.thread.insert(lastGap(x.read.Messages), llm.UserItem(text))
	}
}

// amended returns the request as the model must get it. With nothing to amend, that is byte for byte.
func (x *exchange) amended(ctx context.Context) *Request {
	t := x.thread
	t.mu.Lock()
	defer t.mu.Unlock()
	model := t.driver.Model()
	if x.line != Main {
		model = ""
	}
	if t.amendments.empty() && model == "" {
		return x.request.again(ctx)
	}
	body, err := llm.OpenBody(x.request.Wire, x.read.Body)
	if err != nil {
		return x.request.again(ctx)
	}
	changed := t.amendments.apply(body)
	if model != "" {
		body.SetModel(model)
	} else if !changed {
		return x.request.again(ctx)
	}
	return x.request.with(ctx, body.Bytes())
}

func (a amendments) apply(body *llm.Body) (changed bool) {
	w, items := newWalk(), make([]json.RawMessage, 0, len(body.Items))
	for _, item := range body.Items {
		for _, m := range body.Read(item) {
			if gap, starts := w.next(m); starts {
				items = append(items, a.turns[gap]...)
			}
			if m.Role != llm.Tool {
				continue
			}
			if text, ok := a.results[counted(w.results, mark{call: m.CallID})]; ok {
				item, changed = body.WithResult(item, m.CallID, text), true
			}
		}
		items = append(items, item)
	}
	items = slices.Concat(items, a.turns[counted(w.gaps, w.gap)])
	changed, body.Items = changed || len(items) > len(body.Items), items
	return changed
}
