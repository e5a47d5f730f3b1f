package llm

import (
	"cmp"
	"encoding/json"
	"strconv"

	"retake/recordings"
)

// responsesFormat writes requests for the Responses API. Nothing is stored on
// the server: the reasoning comes back encrypted, and each request is whole.
type responsesFormat struct{ *recordings.Settings }

func (f responsesFormat) has(quirk string) bool { return has(f.Settings, quirk) }

func (f responsesFormat) head(w *writer) {
	top := commonFields(f.Settings)
	top["store"] = "false"
	if !f.has(noOpaque) {
		top["include"] = `["reasoning.encrypted_content"]`
	}
	if prompt := systemPrompt(f.Settings); prompt != "" {
		top["instructions"] = quote(prompt)
	}
	if f.MaxTokens > 0 && !f.has(noMaxTokens) {
		top["max_output_tokens"] = strconv.Itoa(f.MaxTokens)
	}
	reasoning := new(writer).put("{")
	if f.Effort != "" && !f.has(noEffort) {
		reasoning.key("effort").string(f.Effort)
	}
	if !f.has(noSummary) {
		reasoning.key("summary").string("auto")
	}
	if text := string(reasoning.put("}").buf); text != "{}" {
		top["reasoning"] = text
	}
	if len(f.Tools) > 0 && !f.has(TextTools) {
		tools := new(writer).put("[")
		for _, tool := range f.Tools {
			// Strict is the default here, and would make every argument required.
			describe(tools.comma().put(`{"type":"function","strict":false`), tool)
			tools.put("}")
		}
		top["tools"] = string(tools.put("]").buf)
	}
	top.open(w, f.Extra, "input")
}

func (f responsesFormat) message(w *writer, _, m *Message, _ bool) {
	if f.has(TextTools) {
		m = asText(m)
	}
	switch m.Role {
	case Assistant:
		f.assistant(w, m)
	case Tool:
		w.comma().put(`{"type":"function_call_output"`).key("call_id").string(m.CallID).key("output").string(m.Content).put("}")
	default:
		w.comma().put(`{"role":"user"`).key("content").string(m.Content).put("}")
	}
}

func (f responsesFormat) assistant(w *writer, m *Message) {
	kept := opaqueFor(f.Settings, m, m.Opaque)
	for _, item := range kept.Items {
		w.comma().put(object(item))
	}
	if m.Content != "" {
		w.comma().put(`{"type":"message","role":"assistant"`)
		if kept.Phase != "" {
			w.key("phase").string(kept.Phase)
		}
		w.put(`,"content":[{"type":"output_text","text":`).string(m.Content).put("}]}")
	}
	for _, call := range m.Calls {
		w.comma().put(`{"type":"function_call"`).key("call_id").string(call.ID)
		w.key("name").string(wireName(call.Tool)).key("arguments").string(object(call.Args)).put("}")
	}
}

// A responsesEvent is one event of a Responses stream, or a whole response.
type responsesEvent struct {
	Type     string          `json:"type"`
	Delta    loose           `json:"delta"`
	Item     json.RawMessage `json:"item"`
	Response *response       `json:"response"`
	response
}

type response struct {
	Status     string            `json:"status"`
	Output     []json.RawMessage `json:"output"`
	Error      json.RawMessage   `json:"error"`
	Usage      *wireUsage        `json:"usage"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

type outputItem struct {
	Type      string `json:"type"`
	Name      string `json:"name"`
	Arguments loose  `json:"arguments"`
	Encrypted string `json:"encrypted_content"`
	Phase     string `json:"phase"`
	Summary   []part `json:"summary"`
	Content   []part `json:"content"`
}

type part struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

// readResponses takes in one event. Deltas are for show; the reply is made of whole items.
func (d *draft) readResponses(data []byte) error {
	var event responsesEvent
	if err := decode(data, &event); err != nil {
		return err
	}
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		d.addText(string(event.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.addThought(string(event.Delta))
	case "response.function_call_arguments.delta":
		d.unshown += len(event.Delta)
	case "response.reasoning_summary_part.added":
		if d.thought.Len() > 0 {
			d.addThought("\n\n")
		}
	case "response.output_item.added":
		var item outputItem
		if json.Unmarshal(event.Item, &item) == nil && item.Type == "function_call" {
			d.watch(Delta{Tool: item.Name})
		}
	case "response.output_item.done":
		d.items = append(d.items, event.Item)
		d.size += len(event.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return d.conclude(cmp.Or(event.Response, &event.response))
	case "error":
		return streamError(data)
	case "": // a whole response, unless it only keeps the connection alive
		if event.Status != "" || event.Output != nil || present(event.Error) {
			return d.conclude(&event.response)
		}
	}
	return nil
}

// conclude takes in the finished response.
func (d *draft) conclude(r *response) error {
	if present(r.Error) || r.Status == "failed" {
		return streamError(r.Error)
	}
	if len(r.Output) > 0 {
		d.items = r.Output
	}
	var thoughts, texts []part
	for _, raw := range d.items {
		var item outputItem
		if err := decode(raw, &item); err != nil {
			return err
		}
		switch item.Type {
		case "reasoning":
			thoughts = append(append(thoughts, item.Summary...), item.Content...)
			if item.Encrypted != "" { // without it, the item only points at what the server did not store
				d.opaque.Items = append(d.opaque.Items, raw)
			}
		case "message":
			texts, d.opaque.Phase = append(texts, item.Content...), item.Phase
		case "function_call":
			d.calls = append(d.calls, &draftCall{name: item.Name, args: []byte(item.Arguments)})
		}
	}
	if d.thought.Len() == 0 {
		d.addThought(joinParts(thoughts))
	}
	if d.text.Len() == 0 {
		d.addText(joinParts(texts))
	}
	d.usage, d.finish = r.Usage, "stop"
	switch {
	case r.Incomplete.Reason == "content_filter":
		d.finish = r.Incomplete.Reason
	case r.Status == "incomplete":
		d.finish = finishLength
	case len(d.calls) > 0:
		d.finish = "tool_calls"
	}
	d.closed = true
	return nil
}

func joinParts(parts []part) string {
	var text []byte
	for i, p := range parts {
		if i > 0 {
			text = append(text, "\n\n"...)
		}
		text = append(text, p.Text+p.Refusal...)
	}
	return string(text)
}
