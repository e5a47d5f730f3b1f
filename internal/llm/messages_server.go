package llm

import (
	"encoding/json"
	"slices"

	"retake/recordings"
)

// A sentBlock is a block of a request.
type sentBlock struct {
	block
	CallID  string           `json:"tool_use_id"`
	Failed  bool             `json:"is_error"`
	Content parts[sentBlock] `json:"content"`
	Source  struct {
		MediaType string `json:"media_type"`
		Data      []byte `json:"data"`
	} `json:"source"`
}

func (messagesWire) ReadRequest(body []byte) (Request, bool, error) {
	var sent struct {
		sampling
		MaxTokens int `json:"max_tokens"`
		Output    struct {
			Effort string `json:"effort"`
		} `json:"output_config"`
		System parts[sentBlock] `json:"system"`
		Tools  []struct {
			recordings.Tool
			Schema json.RawMessage `json:"input_schema"`
		} `json:"tools"`
		Messages []struct {
			Role    Role             `json:"role"`
			Content parts[sentBlock] `json:"content"`
		} `json:"messages"`
	}
	if err := readBody(body, &sent); err != nil {
		return Request{}, false, err
	}
	req := sent.request(Messages, sent.MaxTokens, sent.Output.Effort)
	req.add(gather(System, sent.System))
	for _, tool := range sent.Tools {
		tool.Parameters = json.RawMessage(object(tool.Schema))
		req.Settings.Tools = append(req.Settings.Tools, tool.Tool)
	}
	for _, turn := range sent.Messages {
		if turn.Role == User {
			req.addUserTurn(turn.Content)
		} else {
			req.add(gather(turn.Role, turn.Content))
		}
	}
	return req, sent.Stream, nil
}

// addUserTurn adds a message for each result, and one for each text with the images before it.
func (r *Request) addUserTurn(blocks []sentBlock) {
	for len(blocks) > 0 {
		if result := blocks[0]; result.Type == "tool_result" {
			m := gather(Tool, result.Content)
			m.CallID, m.Failed = result.CallID, result.Failed
			r.add(m)
			blocks = blocks[1:]
			continue
		}
		n := 1
		for n < len(blocks) && blocks[n-1].Type != "text" && blocks[n].Type != "tool_result" {
			n++
		}
		r.add(gather(User, blocks[:n]))
		blocks = blocks[n:]
	}
}

// gather makes one message of blocks.
func gather(role Role, blocks []sentBlock) *Message {
	m := &Message{Role: role}
	for _, b := range blocks {
		m.Content, m.Thought = paragraphs(m.Content, b.Text), paragraphs(m.Thought, b.Thinking)
		switch {
		case b.Type == "tool_use":
			m.Calls = append(m.Calls, sentCall(b.ID, b.Name, string(b.Input)))
		case b.Type == "image" && len(b.Source.Data) > 0:
			m.Images = append(m.Images, Image(b.Source))
		}
	}
	return m
}

// blocks returns the reply's content: its thinking, its text and its calls.
func (a Answer) blocks() (blocks []block) {
	for _, raw := range readOpaque(a.Opaque).Blocks {
		var kept block
		if json.Unmarshal(raw, &kept) == nil && kept.signed() {
			blocks = append(blocks, kept)
		}
	}
	if a.Thought != "" && blocks == nil {
		blocks = append(blocks, block{Type: "thinking", Thinking: a.Thought})
	}
	if a.Text != "" {
		blocks = append(blocks, block{Type: "text", Text: a.Text})
	}
	for _, call := range a.Calls {
		blocks = append(blocks, block{Type: "tool_use", ID: call.ID, Name: call.Tool, Input: call.Args})
	}
	return blocks
}

// record returns the fields that a block of its type has.
func (b block) record() record {
	switch b.Type {
	case "thinking":
		return record{"type": b.Type, "thinking": b.Thinking, "signature": b.Signature}
	case "redacted_thinking":
		return record{"type": b.Type, "data": b.Data}
	case "tool_use":
		return record{"type": b.Type, "id": b.ID, "name": b.Name, "input": json.RawMessage(object(b.Input))}
	}
	return record{"type": b.Type, "text": b.Text}
}

func (a Answer) stopReason() string {
	if at := slices.IndexFunc(stopReasons, func(pair [2]string) bool { return pair[1] == a.finish() }); at >= 0 {
		return stopReasons[at][0]
	}
	return a.finish()
}

func (a Answer) messagesUsage() record {
	u := a.usage()
	usage := record{
		"input_tokens": u.Input - u.Cached - u.CacheWrites, "output_tokens": u.Output,
		"cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrites,
	}
	if u.Cost != nil {
		usage["cost"] = u.Cost
	}
	return usage
}

func (a Answer) message(content []record, stopReason any) record {
	return record{
		"type": "message", "id": a.ID, "role": Assistant, "model": a.Model, "content": content,
		"stop_reason": stopReason, "stop_sequence": nil, "usage": a.messagesUsage(),
	}
}

func (messagesWire) WholeReply(a Answer) []byte {
	content := []record{}
	for _, b := range a.blocks() {
		content = append(content, b.record())
	}
	return marshal(a.message(content, a.stopReason()))
}

func (messagesWire) StreamedReply(a Answer) []Event {
	events := []Event{named("message_start", record{"message": a.message([]record{}, nil)}, Delta{})}
	for i, b := range a.blocks() {
		extend := func(kind, field, piece string, shows Delta) {
			events = append(events, named("content_block_delta", record{"index": i, "delta": record{"type": kind, field: piece}}, shows))
		}
		empty := block{Type: b.Type, Data: b.Data, ID: b.ID, Name: b.Name}
		events = append(events, named("content_block_start", record{"index": i, "content_block": empty.record()}, Delta{Tool: b.Name}))
		for _, piece := range a.pieces(b.Thinking) {
			extend("thinking_delta", "thinking", piece, Delta{Thought: piece})
		}
		if b.Signature != "" {
			extend("signature_delta", "signature", b.Signature, Delta{})
		}
		for _, piece := range a.pieces(b.Text) {
			extend("text_delta", "text", piece, Delta{Text: piece})
		}
		for _, piece := range a.pieces(string(b.Input)) {
			extend("input_json_delta", "partial_json", piece, Delta{})
		}
		events = append(events, named("content_block_stop", record{"index": i}, Delta{}))
	}
	end := record{"delta": record{"stop_reason": a.stopReason(), "stop_sequence": nil}, "usage": a.messagesUsage()}
	return append(events, named("message_delta", end, Delta{}), named("message_stop", record{}, Delta{}))
}
