package llm

import (
	"cmp"
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

// A responsesEvent is one event of a Responses stream, or a whole response.
type responsesEvent struct {
	Type     openai.ResponseStreamEventType `json:"type"`
	Delta    loose                          `json:"delta"`
	Item     json.RawMessage                `json:"item"`
	Response *response                      `json:"response"`
	response
}

type response struct {
	Status     openai.ResponseStatus            `json:"status"`
	Output     []json.RawMessage                `json:"output"`
	Error      json.RawMessage                  `json:"error"`
	Usage      *wireUsage                       `json:"usage"`
	Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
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

// read takes in one event. Deltas are for show; the reply is made of whole items.
func (responsesWire) read(d *draft, data []byte) error {
	var event responsesEvent
	if err := decode(data, &event); err != nil {
		return err
	}
	switch event.Type {
	case openai.ResponseStreamEventOutputTextDelta, openai.ResponseStreamEventRefusalDelta:
		d.addText(string(event.Delta))
	case openai.ResponseStreamEventReasoningSummaryTextDelta, openai.ResponseStreamEventReasoningTextDelta:
		d.addThought(string(event.Delta))
	case openai.ResponseStreamEventFunctionArgumentsDelta:
		d.unshown += len(event.Delta)
	case openai.ResponseStreamEventReasoningSummaryPartAdded:
		if d.thought.Len() > 0 {
			d.addThought("\n\n")
		}
	case openai.ResponseStreamEventOutputItemAdded:
		var item outputItem
		if json.Unmarshal(event.Item, &item) == nil && item.Type == "function_call" {
			d.watch(Delta{Tool: item.Name})
		}
	case openai.ResponseStreamEventOutputItemDone:
		d.items = append(d.items, event.Item)
		d.size += len(event.Item)
	case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete, openai.ResponseStreamEventFailed:
		return d.conclude(cmp.Or(event.Response, &event.response))
	case openai.ResponseStreamEventError:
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
	if present(r.Error) || r.Status == openai.ResponseStatusFailed {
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
	d.usage, d.finish = r.Usage, finishStop
	switch {
	case r.Incomplete.Reason == finishFiltered:
		d.finish = r.Incomplete.Reason
	case r.Status == openai.ResponseStatusIncomplete:
		d.finish = finishLength
	case len(d.calls) > 0:
		d.finish = finishCalls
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
