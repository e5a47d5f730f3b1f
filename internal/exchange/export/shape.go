package export

import (
	"slices"

	"retake/internal/exchange/atif"
	"retake/internal/llm"
	"retake/recordings"
)

// A Shape fits training data to chat templates that cannot take it as it is.
type Shape struct {
	OneCall   bool // a turn has one call at most
	TextCalls bool // tools, calls and results are words, in retake's own form for that
}

// results returns the observations of a step.
func results(step *recordings.Step) (messages []message) {
	for _, a := range step.Actions {
		if a.Result != nil {
			messages = append(messages, message{Role: llm.Tool, Content: a.Result.Sent, CallID: a.Call.ID})
		}
	}
	return messages
}

// oneByOne makes a turn of each call, followed by its result. The first keeps the words.
func (sh Shape) oneByOne(messages []message) []message {
	if !sh.OneCall {
		return messages
	}
	var out []message
	for i := 0; i < len(messages); i++ {
		m := messages[i]
		if len(m.Calls) < 2 {
			out = append(out, m)
			continue
		}
		first := i + 1
		for i+1 < len(messages) && messages[i+1].Role == llm.Tool {
			i++
		}
		answers := messages[first : i+1]
		for _, call := range messages[first-1].Calls {
			at := slices.IndexFunc(answers, func(r message) bool { return r.CallID == call.ID })
			m.Calls = []toolCall{call}
			out = append(out, m)
			if at < 0 { // what followed a call that has no result cannot be told in turns
				break
			}
			out, m.Content, m.Reasoning = append(out, answers[at]), "", ""
		}
	}
	return out
}

// turns returns a step's turn as it is taught: with one call to a turn, several
// turns and the results between them.
func (sh Shape) turns(m message, step *recordings.Step) []message {
	all := sh.oneByOne(append([]message{m}, results(step)...))
	for all[len(all)-1].Role == llm.Tool {
		all = all[:len(all)-1]
	}
	return all
}

// parting returns the turns that two answers share, and the first in which they differ.
func (sh Shape) parting(chosen, rejected message, step *recordings.Step) (shared []message, better, worse message, ok bool) {
	if !sh.OneCall {
		return nil, chosen, rejected, true
	}
	turns := sh.turns(chosen, step)
	for i := 0; i < len(turns); i += 2 {
		worse, rejected = rejected, message{Role: llm.Assistant, Calls: rejected.Calls[min(1, len(rejected.Calls)):]}
		worse.Calls = worse.Calls[:min(1, len(worse.Calls))]
		if !alike(turns[i], worse) {
			return turns[:i], turns[i], worse, i == 0 || len(worse.Calls) > 0
		}
	}
	return nil, chosen, worse, false
}

// fit gives a line's prompt, its tools and its answers their final form, in place.
func (sh Shape) fit(prompt *[]message, tools *[]atif.ToolDefinition, answers ...*[]message) {
	*prompt = sh.oneByOne(*prompt)
	if !sh.TextCalls {
		return
	}
	var system string
	if len(*prompt) > 0 && (*prompt)[0].Role == "system" {
		system, *prompt = (*prompt)[0].Content, (*prompt)[1:]
	}
	var described []recordings.Tool
	for _, tool := range *tools {
		described = append(described, recordings.Tool(tool.Function))
	}
	system, rewrite := llm.TextCalls(system, described)
	for _, messages := range append(answers, prompt) {
		*messages = asText(*messages, rewrite)
	}
	if system != "" {
		*prompt = slices.Insert(*prompt, 0, message{Role: "system", Content: system})
	}
	*tools = nil
}

// asText also joins the user's turns, since such templates want the roles to alternate.
func asText(messages []message, rewrite func(*llm.Message) *llm.Message) (out []message) {
	for _, m := range messages {
		whole := &llm.Message{Role: m.Role, Content: m.Content}
		for _, call := range m.Calls {
			whole.Calls = append(whole.Calls, recordings.Call{Tool: call.Function.Name, Args: call.Function.Arguments})
		}
		text := rewrite(whole)
		if text.Role == llm.User && len(out) > 0 && out[len(out)-1].Role == llm.User {
			out[len(out)-1].Content += "\n" + text.Content
			continue
		}
		out = append(out, message{Role: text.Role, Content: text.Content, Reasoning: m.Reasoning, Weight: m.Weight})
	}
	return out
}
