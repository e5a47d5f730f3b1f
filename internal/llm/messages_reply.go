package llm

import (
	"cmp"
	"encoding/json"
	"slices"
)

// A block is one part of a turn's content, or a piece of one.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Thinking  string          `json:"thinking"`
	Signature string          `json:"signature"`
	Data      string          `json:"data"` // of redacted thinking
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
}

// signed reports whether the block is thinking that the server can verify.
func (b block) signed() bool {
	return b.Type == "thinking" && b.Signature != "" || b.Type == "redacted_thinking" && b.Data != ""
}

// A draftBlock is a block that is still arriving.
type draftBlock struct {
	block
	index    int
	thinking []byte
	call     *draftCall
}

// A messagesEvent is one event of a Messages stream, or a whole reply.
type messagesEvent struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   block  `json:"content_block"`
	Message struct {
		Usage json.RawMessage `json:"usage"`
	} `json:"message"`
	Delta struct {
		block
		ending
		JSON string `json:"partial_json"`
	} `json:"delta"`
	Usage   json.RawMessage `json:"usage"`
	Content []block         `json:"content"`
	Error   json.RawMessage `json:"error"`
	ending
}

type ending struct {
	Reason  string `json:"stop_reason"`
	Details struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

// stopReasons has those that Chat Completions has a word for.
var stopReasons = [][2]string{
	{"end_turn", finishStop}, {"stop_sequence", finishStop}, {"tool_use", finishCalls}, {"max_tokens", finishLength}, {"refusal", finishFiltered},
}

func (messagesWire) read(d *draft, data []byte) error {
	var event messagesEvent
	if err := decode(data, &event); err != nil {
		return err
	}
	if event.Type == "error" || present(event.Error) {
		return streamError(data)
	}
	switch event.Type {
	case "message_start":
		d.count(event.Message.Usage)
	case "content_block_start":
		d.startBlock(event.Index, event.Block)
	case "content_block_delta":
		if at := slices.IndexFunc(d.blocks, func(b *draftBlock) bool { return b.index == event.Index }); at >= 0 {
			d.extendBlock(d.blocks[at], event.Delta.block, event.Delta.JSON)
		}
	case "message_delta":
		d.count(event.Usage)
		d.endBlocks(event.Delta.ending)
	case "message_stop":
		d.closed = d.finish != ""
	case "message":
		for i, whole := range event.Content {
			d.startBlock(i, whole)
		}
		d.count(event.Usage)
		d.endBlocks(event.ending)
	}
	return nil
}

// count lays an event's counts over those so far.
func (d *draft) count(usage json.RawMessage) {
	if present(usage) {
		_ = json.Unmarshal(usage, &d.usage) // what is missing is estimated
	}
}

func (d *draft) startBlock(index int, start block) {
	b := &draftBlock{block: block{Type: start.Type, ID: start.ID, Data: start.Data}, index: index}
	d.blocks = append(d.blocks, b)
	const framing = 1024 // so that endless empty blocks reach the reply's limit
	d.unshown += len(start.Data)
	d.size += len(start.Data) + framing*max(0, len(d.blocks)-maxCalls)
	var args string
	switch {
	case b.Type == "tool_use":
		b.call = d.startCall(start.Name)
		b.call.id = start.ID
		if present(start.Input) {
			args = string(start.Input)
		}
	case b.Type == "thinking" && d.thought.Len() > 0:
		d.addThought("\n\n")
	case b.Type == "text" && d.text.Len() > 0:
		d.addText("\n\n")
	}
	d.extendBlock(b, start, args)
}

func (d *draft) extendBlock(b *draftBlock, piece block, args string) {
	d.addThought(piece.Thinking)
	d.addText(piece.Text)
	b.thinking = append(b.thinking, piece.Thinking...)
	b.Signature = cmp.Or(piece.Signature, b.Signature)
	if b.call != nil {
		b.call.args = append(b.call.args, args...)
		d.size += len(args)
	}
}

// endBlocks takes in why the reply ended, and keeps its signed thinking among the places of its other blocks.
func (d *draft) endBlocks(end ending) {
	d.finish, d.why = cmp.Or(end.Reason, d.finish), end.Details.Explanation
	for _, pair := range stopReasons {
		if pair[0] == d.finish {
			d.finish = pair[1]
		}
	}
	n := len(d.blocks)
	if n > 0 && d.blocks[n-1].call != nil && d.finish == finishLength {
		d.blocks[n-1].call.cut = true // the server closes a call's JSON, whatever is missing
	}
	if !slices.ContainsFunc(d.blocks, (*draftBlock).signed) {
		return
	}
	d.opaque.Prefix, d.opaque.Blocks = d.prefix, nil
	for _, b := range d.blocks {
		kept := record{"type": b.Type}
		switch b.Type {
		case "thinking":
			kept["thinking"], kept["signature"] = string(b.thinking), b.Signature
		case "redacted_thinking":
			kept["data"] = b.Data
		case "tool_use":
			kept["id"] = b.ID
		}
		d.opaque.Blocks = append(d.opaque.Blocks, marshal(kept))
	}
}
