// Package llm talks to models. It has a [Wire] for each API's format and one
// loop for all requests, the [Sender], and knows how each provider departs from its format.
package llm

import (
	"context"
	"encoding/json"

	"retake/recordings"
)

// EncoderVersion numbers the rules that turn a log into a request body. A
// change to those rules needs a new version, and must leave the old one working.
//
// Version 2 sends the assistant's text to the Responses API as a string, and
// marks a request's anchors for the cache.
const EncoderVersion = 2

// A Role is who speaks a message.
type Role string

// The roles. The system prompt is in the settings.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
	System    Role = "system" // only in a request that was read, after its start
)

// A Message is one turn of a conversation, in no provider's format. It never
// changes once made, so that its encoding can be kept from step to step.
type Message struct {
	Role    Role
	Content string
	Images  []Image
	CallID  string // the call that a tool's message answers
	Failed  bool   // that call failed

	Thought string
	Calls   []recordings.Call
	// Opaque, and that of the calls, goes back only to the Model that made it.
	Opaque json.RawMessage
	Model  string

	fleeting bool // it is the reminder
}

// A Request is all that a model is asked with.
type Request struct {
	Settings *recordings.Settings
	Messages []*Message
	Step     int // the number that the reply will have; 0 for a side request, such as a summary
	// Anchors are the lengths of those starts of Messages that a compaction has
	// just left as they were, or is likely to. A cache should hold them.
	Anchors []int
	Tokens  int // the caller's estimate of the size, if it has learned a better one than [Tokens]
}

// A Delta is a piece of a reply as it arrives.
type Delta struct {
	Thought, Text string
	Tool          string // a call to this tool has begun to arrive
	// Retry says why the reply starts over, and when. Earlier deltas are void.
	Retry string
	// Countdown is "in 19s" or "now" if this Retry only brings the last one's wait up to date.
	Countdown string
}

// A Model answers requests.
type Model interface {
	// Complete returns a whole reply or an error, and reports progress to
	// watch, which may be nil. It is safe for concurrent use.
	Complete(ctx context.Context, req Request, watch func(Delta)) (*recordings.Reply, error)
}
