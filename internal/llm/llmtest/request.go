package llmtest

import (
	"net/http"
	"slices"
	"strings"

	"retake/internal/llm"
	"retake/recordings"
)

// A Request is what the server received.
type Request struct {
	N      int // counted from 1
	Path   string
	Header http.Header
	Body   []byte

	Model    string
	Tools    []string  // their names
	Messages []Message // the system prompt first
}

// A Message is one turn of a request.
type Message struct {
	Role, Content string
	CallID        string
	Calls         []recordings.Call
	Images        []llm.Image
}

// Last returns the content of the last message.
func (r Request) Last() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1].Content
}

// Has reports whether any message holds text.
func (r Request) Has(text string) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(m.Content, text) })
}

// Images returns those of all messages.
func (r Request) Images() (images []llm.Image) {
	for _, m := range r.Messages {
		images = append(images, m.Images...)
	}
	return images
}

// with adds what the wire read.
func (r Request) with(read llm.Request) Request {
	r.Model = read.Settings.Model
	for _, tool := range read.Settings.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	if read.Settings.System != "" {
		r.Messages = append(r.Messages, Message{Role: string(llm.System), Content: read.Settings.System})
	}
	for _, m := range read.Messages {
		r.Messages = append(r.Messages, Message{Role: string(m.Role), Content: m.Content, CallID: m.CallID, Calls: m.Calls, Images: m.Images})
	}
	return r
}

// parsed reads the body again, since a long session's requests are too many to keep read.
func (r Request) parsed() Request {
	read, _, err := llm.WireAt(strings.Split(r.Path, "?")[0]).ReadRequest(r.Body)
	if err != nil {
		return r
	}
	return r.with(read)
}
