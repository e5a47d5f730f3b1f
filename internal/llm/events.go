package llm

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

var errCut = errors.New("the stream ended early")

// events reads a response body as a stream of events. It drops comments and
// pings, joins an event's lines, and takes a plain JSON reply as one event. An
// error event or an early end is an error; go-openai takes both for success.
type events struct {
	lines   *bufio.Scanner
	started bool
	plain   bool // the body is one JSON document
}

func newEvents(body io.Reader) *events {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEvent)
	return &events{lines: lines}
}

// next returns the next event's data, on one line, or io.EOF at a proper end.
func (e *events) next() ([]byte, error) {
	var data []byte
	var failed, ping bool
	for len(data) <= maxEvent && e.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(e.lines.Bytes(), []byte("\uFEFF")))
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		name := string(field)
		switch {
		case len(line) == 0 && len(data) > 0 && !e.plain:
			return event(data, failed)
		case name == "", name == "id", name == "retry", name == "data" && ping:
			ping = ping && name != "data" && len(line) > 0
			continue
		case name == "event":
			failed, ping = string(value) == "error", string(value) == "ping"
		case name == "data", name == "error":
			data, failed = append(data, value...), failed || name == "error"
			// Some servers put no blank line between events.
			if len(data) == len(value) && (string(data) == "[DONE]" || json.Valid(data)) {
				e.started = true
				return event(data, failed)
			}
		default:
			e.plain = e.plain || !e.started
			data = append(append(data, line...), ' ')
		}
		e.started = true
	}
	return e.last(data, failed)
}

// last judges what was left when the body ended.
func (e *events) last(data []byte, failed bool) ([]byte, error) {
	err := e.lines.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong), len(data) > maxEvent:
		return nil, &Error{Cause: fmt.Sprintf("the server sent an event of more than %d MiB", maxEvent>>20), Advice: "Check --base-url"}
	case err != nil:
		return nil, err
	case json.Valid(data), failed && len(data) > 0:
		return event(data, failed)
	case e.plain && len(data) == 0:
		return nil, io.EOF
	case e.plain && data[0] != '{':
		return nil, &Error{Cause: "the server's answer is not a model's reply", Said: string(data), Advice: "Check --base-url, which usually ends in /v1"}
	}
	return nil, errCut
}

func event(data []byte, failed bool) ([]byte, error) {
	switch {
	case failed:
		return nil, streamError(data)
	case string(data) == "[DONE]":
		return nil, io.EOF
	}
	return data, nil
}
