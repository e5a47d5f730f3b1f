package wrap

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"retake/internal/llm"
	"retake/recordings"
)

// A Differ returns how a text differs from the recorded one, or "" if that is only
// noise, such as a time. The text may be the output of a command.
type Differ func(command, recorded, now string) string

// A Divergence is the first place where an agent does not do what it did.
type Divergence struct {
	Step  int
	Child string // the session of the sub-agent whose step it is, if it is one's
	What  string // in words that follow "step 3"
	Diff  string // from what was recorded to what happened now; not yet safe for a terminal
}

func (d *Divergence) Error() string {
	if d.Child != "" {
		return fmt.Sprintf("step %d of sub-agent %s %s", d.Step, d.Child, d.What)
	}
	return fmt.Sprintf("step %d %s", d.Step, d.What)
}

// A matcher compares requests by their conversation.
type matcher struct {
	differ Differ
	agent  Agent
	// strict also counts what the agent itself tells the model: its prompt, tools and reminders.
	strict bool
	alike  map[[2]string]bool // each request repeats the noise of the last
}

func (m *matcher) diff(command, recorded, now string) string {
	pair := [2]string{recorded, now}
	if recorded == now || m.alike[pair] {
		return ""
	}
	diff := m.differ(command, recorded, now)
	m.alike[pair] = diff == ""
	return diff
}

// settings says what differs beside the conversation, if anything does.
func (m *matcher) settings(recorded, now *recordings.Settings) (what, diff string) {
	for _, c := range [...]struct{ what, recorded, now string }{
		{"model", recorded.Model, now.Model},
		{"system prompt", recorded.System, now.System},
		{"tools", describeTools(recorded.Tools), describeTools(now.Tools)},
	} {
		if diff := m.diff("", c.recorded, c.now); diff != "" {
			return c.what, diff
		}
	}
	return "", ""
}

func describeTools(tools []recordings.Tool) string {
	var texts []string
	for _, tool := range tools {
		texts = append(texts, fmt.Sprintf("tool %s\n%s\n%s\n", tool.Name, tool.Description, canonical(tool.Parameters)))
	}
	slices.Sort(texts)
	return strings.Join(texts, "")
}

// canonical spells JSON in one way, however it was ordered and escaped.
func canonical(raw json.RawMessage) string {
	var value any
	_ = json.Unmarshal(raw, &value) // what is no JSON reads as null
	text, _ := recordings.Encode(value)
	return strings.TrimSpace(string(text))
}

// request returns where the request for a step leaves the recorded one, or nil.
func (m *matcher) request(s *script, n int, recorded, now llm.Request) *Divergence {
	was, is := m.said(recorded.Messages), m.said(now.Messages)
	for i := range max(len(was), len(is)) {
		a, b := describeMessage(was, i), describeMessage(is, i)
		if a == b {
			continue
		}
		d, command := Divergence{Step: n, What: "differs in its request"}, ""
		if i < min(len(was), len(is)) && was[i].Role == llm.Tool && is[i].Role == llm.Tool {
			if step, action := s.find(was[i].CallID); action != nil {
				d, command = Divergence{Step: step.N, What: "differs in its output"}, action.Call.Effects().Runs
			}
		}
		d.Diff = m.diff(command, a, b)
		if d.Diff != "" {
			return &d
		}
	}
	what, diff := m.settings(recorded.Settings, now.Settings)
	if diff != "" && m.strict {
		return &Divergence{Step: n, What: "differs in its " + what, Diff: diff}
	}
	return nil
}

func (m *matcher) said(messages []*llm.Message) []*llm.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(message *llm.Message) bool {
		own := message.Role != llm.Assistant && message.Role != llm.Tool && m.agent.injected(message)
		return own && !m.strict
	})
}

// describeMessage leaves out the thought, which some agents send back only if it is signed.
func describeMessage(messages []*llm.Message, i int) string {
	if i >= len(messages) {
		return ""
	}
	message := messages[i]
	if message.Role == llm.Tool {
		return message.Content
	}
	text := fmt.Sprintf("[%s]\n%s\n", message.Role, strings.TrimSpace(message.Content))
	for _, call := range message.Calls {
		text += call.Tool + " " + canonical(call.Args) + "\n"
	}
	return text
}

// find returns the last call with an id among the steps that have been played.
func (s *script) find(call string) (*recordings.Step, *recordings.Action) {
	for _, step := range slices.Backward(s.steps[:s.played+1]) {
		for _, action := range step.Actions {
			if action.Call.ID == call {
				return step, action
			}
		}
	}
	return nil, nil
}

// results compares the agent's own results with those of the last step played. A
// request does not show them all: one may have been shortened, and the last has none after it.
func (m *matcher) results(s *script, results []recordings.Result) *Divergence {
	last := s.steps[s.played]
	for _, now := range results {
		step, action := s.find(now.Call)
		if step != last || action.Result == nil || action.Result.State == recordings.Stopped || action.Ended.Author == recordings.Human {
			continue
		}
		raw, err := s.rec.Open(action.Result)
		if err != nil {
			continue // its short text is still compared
		}
		whole, _ := io.ReadAll(raw)
		_ = raw.Close()
		if diff := m.diff(action.Call.Effects().Runs, string(whole), now.Sent); diff != "" {
			return &Divergence{Step: step.N, What: "differs in its output", Diff: diff}
		}
	}
	return nil
}
