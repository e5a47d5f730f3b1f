package llm

import (
	"encoding/json"
	"errors"
	"fmt"

	"retake/recordings"
)

// readBody decodes a request, less any field of a type that into does not expect.
func readBody(body []byte, into any) error {
	err := json.Unmarshal(body, into)
	odd, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if err == nil || ok && odd.Field != "" {
		return nil
	}
	return fmt.Errorf("the request is not a JSON object: %w", err)
}

// sampling are the fields that all APIs spell alike. go-openai's cannot tell a temperature of 0 from none.
type sampling struct {
	Model       string   `json:"model"`
	Stream      bool     `json:"stream"`
	Temperature *float64 `json:"temperature"`
	TopP        *float64 `json:"top_p"`
}

// request starts a request that was read.
func (s sampling) request(api string, maxTokens int, effort string) Request {
	return Request{Settings: &recordings.Settings{
		Encoder: EncoderVersion, API: api, Model: s.Model, Temperature: s.Temperature, TopP: s.TopP, MaxTokens: maxTokens, Effort: effort,
	}}
}

// add appends a message that was read. Instructions before the conversation are the system prompt.
func (r *Request) add(m *Message) {
	if m.Role == "developer" {
		m.Role = System
	}
	switch {
	case m.Role == System && len(r.Messages) == 0:
		r.Settings.System = paragraphs(r.Settings.System, m.Content)
	case m.Role == Assistant:
		m.Model = r.Settings.Model
		fallthrough
	default:
		r.Messages = append(r.Messages, m)
	}
}

// paragraphs joins two texts, either of which may be empty.
func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// sentCall is a call in a request that was read. It keeps the id by which its result names it.
func sentCall(id, tool, args string) recordings.Call {
	call := newCall(tool, args, false)
	call.ID = id
	return call
}

// parts is a list for which a string may stand, as its one text.
type parts[Part any] []Part

func (p *parts[Part]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	_ = json.Unmarshal(data, (*[]Part)(p)) // a part of another shape reads as empty
	return nil
}
