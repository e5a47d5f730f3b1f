package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"retake/harness"
	"retake/internal/view/termtext"
	"retake/recordings"
	"retake/tools"
)

// OpenAI refuses a request with more than 128 tools, and far fewer already
// crowd it. Past these limits, tools are found and called through two fixed
// ones. The list never grows during a session, which keeps the provider's cache.
const (
	mostListed      = 40
	mostListedBytes = 32 << 10

	findName = "mcp_find"
	callName = "mcp_call"
)

// Tools returns the servers' tools, each named SERVER_TOOL: those that every
// request lists, and those that the model finds on demand. The smallest
// servers are listed, each whole.
func (c *Client) Tools() (listed, unlisted []tools.Tool) {
	count, size := map[*server]int{}, map[*server]int{}
	for _, t := range c.tools {
		count[t.server]++
		size[t.server] += len(t.portable.Description) + len(t.portable.Parameters)
	}
	fits, left, leftBytes := map[*server]bool{}, mostListed, mostListedBytes
	for _, s := range slices.SortedStableFunc(slices.Values(c.servers), func(a, b *server) int { return size[a] - size[b] }) {
		if count[s] <= left && size[s] <= leftBytes {
			fits[s], left, leftBytes = true, left-count[s], leftBytes-size[s]
		}
	}
	var f finder
	for _, t := range c.tools {
		if fits[t.server] {
			listed = append(listed, t)
		} else {
			unlisted, f = append(unlisted, t), append(f, t)
		}
	}
	if len(f) > 0 {
		listed = append(listed, f, caller{})
	}
	return listed, unlisted
}

// A finder searches the tools that are not listed.
type finder []*tool

func (f finder) Describe() recordings.Tool {
	var servers []string
	for _, t := range f {
		servers = append(servers, t.server.name)
	}
	return recordings.Tool{
		Name: findName,
		Description: fmt.Sprintf("Search %d more tools, from %s. Returns the best matches with their parameters; run one with %s.",
			len(f), strings.Join(slices.Compact(servers), ", "), callName),
		Parameters: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","description":"keywords, or a tool's name"}},"required":["query"]}`),
	}
}

func (finder) Effects(args json.RawMessage) tools.Effects { return recordings.FindsTools.Of(args) }

func (f finder) Run(_ context.Context, args json.RawMessage, _ io.Writer) (tools.Result, error) {
	const mostShown, mostShownBytes, mostNamed = 5, 12 << 10, 60
	var in struct{ Query string }
	if err := json.Unmarshal(args, &in); err != nil {
		return tools.Result{}, errors.New("query must be text")
	}
	var text strings.Builder
	matches := f.search(in.Query)
	if len(matches) == 0 {
		return tools.Result{Text: "No tool matches. Some of the tools: " + f.names(mostNamed)}, nil
	}
	for shown := 0; len(matches) > 0 && shown < mostShown && text.Len() < mostShownBytes; shown++ {
		t := matches[0].described
		fmt.Fprintf(&text, "%s: %s\nParameters: %s\n\n", t.Name, t.Description, t.Parameters)
		matches = matches[1:]
	}
	if len(matches) > 0 {
		text.WriteString("Other matches: " + matches.names(mostNamed))
	}
	return tools.Result{Text: strings.TrimSpace(text.String())}, nil
}

// search ranks the tools that have any of the query's words. A word counts
// for more if it is rare, and if it is in the name.
func (f finder) search(query string) finder {
	if i := slices.IndexFunc(f, func(t *tool) bool { return t.described.Name == query }); i >= 0 {
		return f[i : i+1]
	}
	scores := map[*tool]float64{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		word = cmp.Or(strings.TrimSuffix(word, "s"), word)
		weights := map[*tool]float64{}
		for _, t := range f {
			if strings.Contains(strings.ToLower(t.described.Name), word) {
				weights[t] = 3
			} else if strings.Contains(strings.ToLower(t.described.Description), word) {
				weights[t] = 1
			}
		}
		for t, weight := range weights {
			scores[t] += weight / float64(len(weights))
		}
	}
	matches := slices.DeleteFunc(slices.Clone(f), func(t *tool) bool { return scores[t] == 0 })
	slices.SortStableFunc(matches, func(a, b *tool) int { return cmp.Compare(scores[b], scores[a]) })
	return matches
}

func (f finder) names(most int) string {
	var names []string
	for _, t := range f {
		names = append(names, t.described.Name)
	}
	return strings.Join(termtext.Some(names, most), ", ")
}

// A caller never runs: the gate puts the call that it carries in its place.
type caller struct{}

// Describe asks for the arguments as text, since some providers hold a model
// to an object's declared properties, and here there are none.
func (caller) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        callName,
		Description: "Run a tool that " + findName + " found.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"tool":{"type":"string"},` +
			`"arguments":{"type":"string","description":"a JSON object"}},"required":["tool","arguments"]}`),
	}
}

func (caller) Run(context.Context, json.RawMessage, io.Writer) (tools.Result, error) {
	return tools.Result{}, errors.New("this call did not pass the gate that unwraps it")
}

// unwrap changes a call of the caller into the real one, which every gate then judges.
func (c *Client) unwrap(call recordings.Call) harness.Verdict {
	refuse := func(format string, args ...any) harness.Verdict {
		return harness.Verdict{Decision: recordings.Refuse, Reason: fmt.Sprintf(format, args...)}
	}
	var in struct {
		Tool      string
		Arguments json.RawMessage
	}
	if json.Unmarshal(call.Args, &in) != nil || c.tool(in.Tool) == nil {
		return refuse("there is no MCP tool %.80q; find its name with %s", in.Tool, findName)
	}
	text := string(in.Arguments)
	_ = json.Unmarshal(in.Arguments, &text) // if it is not text, it may be the object itself
	var args map[string]json.RawMessage
	if json.Unmarshal([]byte(cmp.Or(text, "null")), &args) != nil {
		return refuse("arguments must hold one JSON object: %.200s", text)
	}
	if args == nil {
		args = map[string]json.RawMessage{}
	}
	meant := recordings.NewCall(in.Tool, args)
	call.Tool, call.Args, call.Via = meant.Tool, meant.Args, callName
	return harness.Verdict{Decision: recordings.Change, Call: call, Reason: "calls " + in.Tool}
}
