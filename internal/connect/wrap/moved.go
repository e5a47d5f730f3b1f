package wrap

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"retake/internal/lazy"
	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// A Move says that the agent works in a copy of a folder. The model and the
// log know only the original's path, and the agent only the copy's.
type Move struct {
	Original []string // the ways to write its path, the plain one first; none if nothing has moved
	Copy     string
}

func (m Move) any() bool { return len(m.Original) > 0 }

// back returns a request that speaks of the original.
func (m Move) back(ctx context.Context, r *Request) *Request {
	if !m.any() {
		return r
	}
	body, err := unpackAll(r.HTTP.Header.Get("Content-Encoding"), r.raw)
	if err != nil {
		return r // reading it fails again, and says why
	}
	return r.with(ctx, []byte(replaceInStrings(string(body), []string{m.Copy}, m.Original[0])))
}

// forth returns a reply that speaks of the copy. Its thought may be signed, so that stays.
func (m Move) forth(reply recordings.Reply) recordings.Reply {
	if !m.any() {
		return reply
	}
	reply.Text, reply.Calls = realpath.Replace(reply.Text, m.Original, m.Copy), slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		reply.Calls[i].Args = json.RawMessage(replaceInStrings(string(call.Args), m.Original, m.Copy))
	}
	return reply
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// replaceInStrings is [realpath.Replace] for each string of a JSON value. The others stay byte for byte.
func replaceInStrings(value string, paths []string, with string) string {
	return jsonString().ReplaceAllStringFunc(value, func(quoted string) string {
		var text string
		_ = json.Unmarshal([]byte(quoted), &text) // a broken one holds no path
		if !slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(text, path) }) {
			return quoted
		}
		moved, _ := recordings.Encode(realpath.Replace(text, paths, with))
		return strings.TrimSpace(string(moved))
	})
}
