package pty

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// The kinds of mark. Bash writes the first two; we write the others to the
// terminal ourselves, to learn when all before them has been read.
const (
	markBegin = "C"
	markEnd   = "D"
	markSync  = "S"
	markExit  = "X"
)

// longestMark bounds what follows a mark's prefix.
const longestMark = 32

// A mark is an OSC 133 sequence: the prefix, then "kind;job;status" and BEL.
type mark struct {
	kind        string
	job, status int
}

// A markReader picks marks out of a stream, however reads cut them.
type markReader struct {
	prefix []byte // holds a nonce, so that no output imitates a mark by chance
	held   []byte // may be the start of a mark
}

func (r *markReader) encode(kind string) []byte {
	return fmt.Appendf(nil, "%s%s;0;0\a", r.prefix, kind)
}

// feed passes on the text and the marks in data, in order.
func (r *markReader) feed(data []byte, text func([]byte), marked func(mark)) {
	if len(r.held) > 0 {
		data, r.held = append(r.held, data...), nil
	}
	for len(data) > 0 {
		start := bytes.Index(data, r.prefix)
		if start < 0 {
			start = len(data)
			window := max(0, len(data)-len(r.prefix))
			i := bytes.LastIndexByte(data[window:], r.prefix[0])
			if i >= 0 && bytes.HasPrefix(r.prefix, data[window+i:]) {
				start = window + i
			}
		}
		if start > 0 {
			text(data[:start])
		}
		data = data[start:]
		rest := data[min(len(data), len(r.prefix)):]
		body, _, whole := bytes.Cut(rest[:min(len(rest), longestMark)], []byte("\a"))
		switch {
		case whole:
			if fields := strings.Split(string(body), ";"); len(fields) == 3 {
				job, _ := strconv.Atoi(fields[1])
				status, _ := strconv.Atoi(fields[2])
				marked(mark{fields[0], job, status})
			}
			data = rest[len(body)+1:]
		case len(rest) < longestMark:
			r.held = bytes.Clone(data)
			return
		default:
			data = rest
		}
	}
}
