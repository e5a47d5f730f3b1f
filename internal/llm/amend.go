package llm

import (
	"encoding/json"
	"fmt"
	"slices"

	"retake/recordings"
)

// A Body is another client's request, opened so that its conversation can be
// changed. All else in it stays, whether or not a [Request] has a place for it.
type Body struct {
	Items []json.RawMessage // the conversation, in the wire's own form

	wire   Wire
	list   string
	fields map[string]json.RawMessage
}

// OpenBody opens the body of a request.
func OpenBody(wire Wire, data []byte) (*Body, error) {
	b := &Body{wire: wire, list: "messages"}
	if apiOf(wire) == Responses {
		b.list = "input"
	}
	if err := json.Unmarshal(data, &b.fields); err != nil {
		return nil, err
	}
	var text string
	if json.Unmarshal(b.fields[b.list], &text) == nil {
		b.Items = []json.RawMessage{UserItem(text)}
	} else if err := json.Unmarshal(b.fields[b.list], &b.Items); err != nil {
		return nil, fmt.Errorf("the request has no conversation: %w", err)
	}
	return b, nil
}

// Bytes returns the body as it is now.
func (b *Body) Bytes() []byte {
	b.fields[b.list] = marshal(b.Items)
	return marshal(b.fields)
}

// SetModel addresses the request to another model.
func (b *Body) SetModel(name string) { b.fields["model"] = marshal(name) }

// Read returns the messages in one item.
func (b *Body) Read(item json.RawMessage) []*Message {
	req, _, _ := b.wire.ReadRequest(fmt.Appendf(nil, `{%q:[%s]}`, b.list, item)) // what is no message has none
	return req.Messages
}

// A Substitute is another text for the result of a call.
type Substitute struct {
	Text      string
	Shortened bool // it says the same, so a call that failed is still marked so
}

// WithResult returns an item in which the result of a call has another text.
func (b *Body) WithResult(item json.RawMessage, call string, with Substitute) json.RawMessage {
	text := with.Text
	var fields map[string]json.RawMessage
	if json.Unmarshal(item, &fields) != nil || fields == nil {
		return item
	}
	switch apiOf(b.wire) {
	case Responses:
		fields["output"] = marshal(text)
	case Chat:
		fields["content"] = marshal(text)
	default:
		var blocks []map[string]json.RawMessage
		_ = json.Unmarshal(fields["content"], &blocks) // Read has found the result there
		for _, block := range blocks {
			if string(block["tool_use_id"]) == string(marshal(call)) {
				block["content"] = marshal(text)
				if !with.Shortened {
					delete(block, "is_error")
				}
			}
		}
		fields["content"] = marshal(blocks)
	}
	return marshal(fields)
}

// UserItem returns a user's message, which all wires spell alike.
func UserItem(text string) json.RawMessage { return marshal(record{"role": User, "content": text}) }

// TurnItems returns a reply and the results of its calls, as a client would send them back.
func TurnItems(wire Wire, reply *recordings.Reply, results []recordings.Result) (items []json.RawMessage) {
	a := Answer{Reply: reply}
	add := func(item record) { items = append(items, marshal(item)) }
	switch apiOf(wire) {
	case Responses:
		for _, item := range a.outputItems() {
			if item["type"] != itemReasoning {
				delete(item, "id") // the server has stored nothing under it
			} else if item["encrypted_content"] == nil {
				continue
			}
			add(item)
		}
		for _, r := range results {
			kind := itemCall
			if slices.ContainsFunc(reply.Calls, func(c recordings.Call) bool { return c.ID == r.Call && formOf(c).Custom }) {
				kind = itemCustomCall
			}
			add(record{"type": kind + "_output", "call_id": r.Call, "output": r.Sent})
		}
	case Chat:
		items = append(items, marshal(a.chatMessage()))
		for _, r := range results {
			add(record{"role": Tool, "tool_call_id": r.Call, "content": r.Sent})
		}
	default:
		var turn, answers []record
		for _, b := range a.blocks() {
			if b.Type != "thinking" || b.signed() {
				turn = append(turn, b.record())
			}
		}
		for _, r := range results {
			answers = append(answers, record{"type": "tool_result", "tool_use_id": r.Call, "content": r.Sent, "is_error": !r.OK()})
		}
		add(record{"role": Assistant, "content": turn})
		add(record{"role": User, "content": answers})
	}
	return items
}
