package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"retake/recordings"
)

// A fragment is a streamed piece of a call. Servers leave out, repeat or
// reuse each of its index, id and name, so none alone says where it belongs.
type fragment struct {
	Index    *int  `json:"index"`
	ID       loose `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments loose  `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// A draftCall is a call that is still arriving.
type draftCall struct {
	index    *int
	id, name string
	args     []byte
	extra    json.RawMessage
	cut      bool // however whole it looks
	form     callForm
	// echoes is the finished call whose id and name this one came with. Only
	// its arguments can tell whether it is a second call or a repeat.
	echoes *draftCall
}

func (d *draft) addFragment(f fragment) {
	name, args := f.Function.Name, string(f.Function.Arguments)
	d.size += len(args)
	call := d.callFor(f)
	switch {
	case call == nil && name == "" && args == "":
		return
	case call == nil:
		call = d.startFragment(f)
	case name == "":
		if string(call.args) == "{}" && strings.HasPrefix(args, "{") {
			call.args = nil // it was a placeholder
		}
	case call.name == "" || len(call.args) == 0 && d.namesTool(call.name+name):
		call.name += name
	case name != call.name:
		call = d.startFragment(f)
	case call.whole():
		finished := call
		call = d.startFragment(f)
		call.echoes = finished
	}
	call.args = append(call.args, args...)
	if present(f.Extra) {
		call.extra = f.Extra
	}
}

// callFor returns the latest call that f may belong to.
func (d *draft) callFor(f fragment) *draftCall {
	var latest *draftCall
	for _, call := range slices.Backward(d.calls) {
		if f.Index != nil && call.index != nil && *f.Index != *call.index {
			continue
		}
		if f.ID == "" || call.id == "" || call.id == string(f.ID) {
			return call
		}
		latest = cmp.Or(latest, call)
	}
	if f.Function.Name == "" { // a new id on each piece of one call
		return latest
	}
	return nil
}

func (d *draft) startFragment(f fragment) *draftCall {
	call := d.startCall(f.Function.Name)
	call.index, call.id = f.Index, string(f.ID)
	return call
}

func (d *draft) startCall(name string) *draftCall {
	call := &draftCall{name: name}
	d.calls = append(d.calls, call)
	d.watch(Delta{Tool: call.name})
	return call
}

func (d *draft) namesTool(prefix string) bool {
	return slices.ContainsFunc(d.settings.Tools, func(t recordings.Tool) bool { return strings.HasPrefix(t.Name, prefix) })
}

func (c *draftCall) whole() bool {
	return bytes.HasSuffix(bytes.TrimSpace(c.args), []byte("}")) && json.Valid(c.args)
}

// repeat reports whether the server only said an earlier call again.
func (c *draftCall) repeat() bool {
	return c.echoes != nil && (len(bytes.TrimSpace(c.args)) == 0 || c.id != "" && bytes.Equal(c.args, c.echoes.args))
}

// finishedCalls gives each call an id of ours, and judges its arguments.
func (d *draft) finishedCalls() []recordings.Call {
	var calls []recordings.Call
	for i, c := range d.calls {
		if c.repeat() {
			continue
		}
		mayBeCut := i == len(d.calls)-1 && d.finish != finishStop && d.finish != finishCalls
		call := newCall(c.name, string(c.args), mayBeCut)
		if c.cut && call.Broken == "" {
			call.Args, call.Broken, call.Cut = json.RawMessage("{}"), string(call.Args), true
		}
		call.Opaque = opaque{Extra: c.extra}.stored()
		calls = append(calls, call)
	}
	return calls
}

// newCall makes a call from arguments as the model wrote them. None at all
// mean {}, unless the reply may have ended before they began.
func newCall(tool, args string, mayBeCut bool) recordings.Call {
	call := recordings.NewCall(tool, struct{}{})
	args = strings.ToValidUTF8(strings.TrimSpace(args), "\uFFFD")
	text := compact([]byte(args))
	switch {
	case strings.HasPrefix(text, "{"):
		call = recordings.NewCall(tool, json.RawMessage(text))
	case args == "" && mayBeCut:
		call.Broken, call.Cut = "(the reply ended before the arguments)", true
	case args != "":
		call.Broken, call.Cut = args, mayBeCut || unfinished(args)
	}
	return call
}

// unfinished reports whether text is the start of a JSON value, without its end.
func unfinished(text string) bool {
	return errors.Is(json.NewDecoder(strings.NewReader(text)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}
