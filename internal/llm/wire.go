package llm

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"retake/recordings"
)

// The values of a settings' API.
const (
	Chat      = "chat"
	Responses = "responses"
	Messages  = "messages"
)

// A Wire is one API's format, from both ends. For a format F, F_request.go and
// F_reply.go are the client's end, and F_server.go is the server's.
type Wire interface {
	// ReadRequest reads a request's body, and whether it asks for a stream.
	// It leaves out what a [Request] has no place for.
	ReadRequest(body []byte) (req Request, streamed bool, err error)
	// WholeReply returns the body of a reply that is not streamed.
	WholeReply(a Answer) []byte
	// StreamedReply returns the events of a reply.
	StreamedReply(a Answer) []Event

	// route returns where requests go, and the headers that the format itself demands.
	route(address, key string) (url string, headers map[string]string)
	// head writes all that comes before the conversation, and leaves its list open.
	head(b *body)
	// message adds m to the list. If cached is set, the server should cache all up to its end.
	message(b *body, m *Message, cached bool)
	// tail ends the body.
	tail(b *body)
	// read takes in one event of a reply, or a whole reply.
	read(d *draft, event []byte) error
}

var wires = map[string]Wire{Chat: chatWire{}, Responses: responsesWire{}, Messages: messagesWire{}}

// wireOf returns the wire that the settings name. Chat Completions is the default.
func wireOf(s *recordings.Settings) Wire {
	if wire, ok := wires[s.API]; ok {
		return wire
	}
	return chatWire{}
}

// WireAt returns the wire whose requests go to a path, or nil.
func WireAt(path string) Wire {
	for _, wire := range wires {
		if own, _ := wire.route("", ""); strings.HasSuffix(path, own) {
			return wire
		}
	}
	return nil
}

// An Answer is a reply as a server gives it. The calls' ids and arguments go
// out as they are, and so does signed reasoning.
type Answer struct {
	*recordings.Reply
	ID    string
	Split func(text string) []string // cuts text into a stream's pieces; nil for one piece
}

func (a Answer) pieces(text string) []string {
	switch {
	case text == "":
		return nil
	case a.Split == nil:
		return []string{text}
	}
	return a.Split(text)
}

func (a Answer) usage() recordings.Usage {
	if a.Usage == nil {
		return recordings.Usage{}
	}
	return *a.Usage
}

// finish returns the reply's finish reason, or else the one that it implies.
func (a Answer) finish() string {
	switch {
	case a.Finish != "":
		return a.Finish
	case len(a.Calls) > 0:
		return finishCalls
	}
	return finishStop
}

// An Event is one event of a stream.
type Event struct {
	Name  string // "" in a format that names none
	Data  []byte // on one line
	Shows Delta  // what a reader learns from it
}

// WriteTo writes the event as a server sends it.
func (e Event) WriteTo(w io.Writer) (int64, error) {
	var text bytes.Buffer
	if e.Name != "" {
		fmt.Fprintf(&text, "event: %s\n", e.Name)
	}
	fmt.Fprintf(&text, "data: %s\n\n", e.Data)
	return text.WriteTo(w)
}

// A record is a JSON object to be sent.
type record = map[string]any

// named returns an event whose name is also its type.
func named[Name ~string](name Name, fields record, shows Delta) Event {
	fields["type"] = name
	return Event{Name: string(name), Data: marshal(fields), Shows: shows}
}
