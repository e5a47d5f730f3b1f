package llm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"retake/recordings"
)

// A writer builds JSON by hand. A logged hash must still match its request
// years later, so the bytes cannot be left to a library's choices.
type writer struct{ buf []byte }

// put appends literal JSON.
func (w *writer) put(text string) *writer {
	w.buf = append(w.buf, text...)
	return w
}

// comma separates the next element or field from the one before, if any.
func (w *writer) comma() *writer {
	last := w.buf[len(w.buf)-1]
	if last != '[' && last != '{' {
		w.put(",")
	}
	return w
}

// key starts a field of the open object.
func (w *writer) key(name string) *writer { return w.comma().string(name).put(":") }

// string appends a JSON string. Each invalid byte becomes U+FFFD, as it does
// in the log, so a request is the same before and after a resume.
func (w *writer) string(text string) *writer {
	w.put(`"`)
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			w.buf = append(w.buf, '\\', byte(r))
		case r == '\n':
			w.put(`\n`)
		case r == '\t':
			w.put(`\t`)
		case r < ' ':
			w.buf = fmt.Appendf(w.buf, `\u%04x`, r)
		default:
			w.buf = utf8.AppendRune(w.buf, r)
		}
	}
	return w.put(`"`)
}

func quote(text string) string { return string(new(writer).string(text).buf) }

// compact returns a JSON value without its spaces, or "" if it is not valid.
func compact(value []byte) string {
	var out bytes.Buffer
	if json.Compact(&out, value) != nil {
		return ""
	}
	return strings.ToValidUTF8(out.String(), "\uFFFD")
}

// object returns a compact JSON object, or an empty one for anything else.
func object(value []byte) string {
	if text := compact(value); strings.HasPrefix(text, "{") {
		return text
	}
	return "{}"
}

// present reports whether a field was there and held something.
func present(value json.RawMessage) bool {
	switch string(value) {
	case "", "null", "false", `""`, "[]", "{}":
		return false
	}
	return true
}

// marshal encodes a value that is known to be encodable, and leaves <, > and & as they are.
func marshal(value any) json.RawMessage {
	encoded, _ := recordings.Encode(value)
	return json.RawMessage(compact(encoded))
}

// A loose is a string field for which some servers send another kind of
// value. That value reads as its JSON text.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(l))
	}
	*l = loose(data)
	return nil
}
