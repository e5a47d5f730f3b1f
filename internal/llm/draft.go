package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"retake/recordings"
)

const (
	finishLength      = "length"
	finishInterrupted = "interrupted"
)

// A draft is a reply that is still arriving, by either API.
type draft struct {
	settings *recordings.Settings
	watch    func(Delta)

	thought, text strings.Builder // as they came; the text may hold a thought or calls
	live          thinkFilter
	calls         []*draftCall
	details       []*detail
	items         []json.RawMessage
	opaque        opaque
	usage         *wireUsage
	finish        string
	size          int  // bytes kept
	unshown       int  // bytes of the model's work that are neither thought, text nor a call yet
	closed        bool // the last event has come
}

// read takes in one event of the stream.
func (d *draft) read(data []byte) error {
	read := d.readChat
	if d.settings.API == Responses {
		read = d.readResponses
	}
	if err := read(data); err != nil {
		return err
	}
	if d.size > maxReply || len(d.calls) > maxCalls {
		return &Error{Cause: fmt.Sprintf("the reply passed the limit of %d MiB or %d calls", maxReply>>20, maxCalls), Advice: "Set max-tokens to stop the model sooner"}
	}
	return nil
}

// progress changes whenever the model has written more. A server can send pings
// and empty deltas for ever, so they do not count.
func (d *draft) progress() int {
	n := d.thought.Len() + d.text.Len() + d.unshown + len(d.items)
	for _, call := range d.calls {
		n += len(call.name) + len(call.args)
	}
	return n
}

// decode reads an event, less any field whose type is not the usual one.
func decode(data []byte, event any) error {
	var odd *json.UnmarshalTypeError
	if err := json.Unmarshal(data, event); err != nil && !errors.As(err, &odd) {
		return &Error{Cause: "the server's reply is not valid JSON", Said: string(data), passing: true}
	}
	return nil
}

func (d *draft) addThought(piece string) {
	if piece != "" {
		d.size += len(piece)
		d.thought.WriteString(piece)
		d.watch(Delta{Thought: piece})
	}
}

func (d *draft) addText(piece string) {
	d.size += len(piece)
	d.text.WriteString(piece)
	delta := d.live.next(piece)
	if d.thought.Len() > 0 {
		delta.Thought = "" // already shown
	}
	if delta != (Delta{}) {
		d.watch(delta)
	}
}

// reply returns what has come. An interrupted reply keeps only its thought and text.
func (d *draft) reply(interrupted bool) *recordings.Reply {
	tagged, text := splitThought(d.text.String(), d.thought.Len() == 0)
	reply := &recordings.Reply{
		Thought: strings.TrimSpace(cmp.Or(d.thought.String(), tagged)),
		Text:    strings.TrimRightFunc(strings.TrimLeft(text, "\r\n"), unicode.IsSpace),
		Model:   d.settings.Model,
		Finish:  finishInterrupted,
	}
	if interrupted {
		return reply
	}
	if held := d.live.flush(); held != (Delta{}) {
		d.watch(held)
	}
	reply.Calls, reply.Finish = d.finishedCalls(), d.finish
	if len(reply.Calls) == 0 && len(d.settings.Tools) > 0 {
		reply.Text, reply.Calls = recoverCalls(reply.Text, d.settings)
	}
	d.opaque.Details = d.joinedDetails()
	reply.Opaque = d.opaque.stored()
	return reply
}
