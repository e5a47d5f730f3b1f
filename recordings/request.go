package recordings

import (
	"errors"
	"iter"
	"strings"
)

// WrappedAgent is the source of a message that another agent wrote for its model.
const WrappedAgent = "agent"

// A Request is the exact body that another agent sent, as a difference from the
// last one on its branch. It counts in parts and not in bytes, so that scrubbing
// a secret from one part leaves the later requests whole.
type Request struct {
	Path   string  `json:"path,omitempty"` // below the base URL
	Pieces []Piece `json:"pieces"`
}

// A Piece is one new part, or else N parts of the earlier request, starting at From.
type Piece struct {
	Text string `json:"text,omitempty"`
	From int    `json:"from,omitempty"`
	N    int    `json:"n,omitempty"`
}

// An Aside is another agent's request that is no step, such as one for a title.
// Its reply's request is a difference from that of the step that it attaches to.
type Aside struct {
	Kind  string `json:"kind"`
	Reply *Reply `json:"reply"`
}

// maxRequest bounds what a damaged log can make of a few pieces.
const maxRequest = 256 << 20

var errBadRequest = errors.New("a stored request is damaged")

// SplitRequest cuts a body into parts: each value of its object, each element
// of its lists, and the punctuation between them. Any bytes join up again.
func SplitRequest(body string) (parts []string) {
	start, depth, inList := 0, 0, false
	cut := func(at int) {
		if at > start {
			parts, start = append(parts, body[start:at]), at
		}
	}
	for i := 0; i < len(body); i++ {
		c := body[i]
		switch c {
		case '"':
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
			continue
		case '{', '[':
			depth++
			if depth == 2 {
				inList = c == '['
			}
		case '}', ']', ',', ':':
		default:
			continue
		}
		if depth == 1 || depth == 2 && inList {
			cut(i)
			cut(i + 1)
		}
		if c == '}' || c == ']' {
			depth--
		}
	}
	cut(len(body))
	return parts
}

// DiffRequest returns the pieces that make parts of base.
func DiffRequest(base, parts []string) (pieces []Piece) {
	places := make(map[string]int, len(base)/2)
	for i := len(base) - 1; i >= 0; i-- {
		places[base[i]] = i
	}
	next := -1 // the part of base that would extend the last piece
	for _, part := range parts {
		if next >= 0 && next < len(base) && base[next] == part {
			pieces[len(pieces)-1].N++
			next++
		} else if from, known := places[part]; known {
			pieces, next = append(pieces, Piece{From: from, N: 1}), from+1
		} else {
			pieces, next = append(pieces, Piece{Text: strings.Clone(part)}), -1
		}
	}
	return pieces
}

// Parts rebuilds the request from the parts of the earlier one. Joined, they are its body.
func (r *Request) Parts(base []string) (parts []string, _ error) {
	size := 0
	for _, piece := range r.Pieces {
		more := []string{piece.Text}
		if piece.N != 0 {
			if piece.From < 0 || piece.N < 0 || piece.N > len(base)-piece.From {
				return nil, errBadRequest
			}
			more = base[piece.From:][:piece.N]
		}
		for _, part := range more {
			size += len(part) + 16
		}
		if size > maxRequest {
			return nil, errBadRequest
		}
		parts = append(parts, more...)
	}
	return parts, nil
}

// Requests yields each step that has a stored request, with its parts. They are nil if it is damaged.
func (t *Timeline) Requests() iter.Seq2[*Step, []string] {
	return func(yield func(*Step, []string) bool) {
		var parts []string
		for _, step := range t.Steps {
			if step.Reply.Request == nil {
				continue
			}
			parts, _ = step.Reply.Request.Parts(parts)
			if !yield(step, parts) {
				return
			}
		}
	}
}
