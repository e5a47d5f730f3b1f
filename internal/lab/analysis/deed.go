package analysis

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"retake/recordings"
)

// A deed is what a call does, in words that are the same for every agent.
type deed struct{ kind, files, whole string }

func deedOf(call recordings.Call, workspace string) deed {
	e := call.Effects()
	var paths []string
	for _, p := range e.Paths() {
		paths = append(paths, strings.TrimPrefix(path.Clean(p), workspace+"/"))
	}
	d := deed{kind: string(e.Kind), files: fmt.Sprintf("%q", paths)}
	if e.Kind == recordings.Unknown {
		d.kind = "tool " + call.Tool
	}
	if call.Broken != "" || !spelledOut(e) {
		d.whole = fmt.Sprintf("%q %s %q", call.Tool, canonical(call.Args), call.Broken)
		return d
	}
	dir := strings.TrimPrefix(path.Clean(e.Dir)+"/", workspace+"/")
	d.whole = fmt.Sprintf("%s %s %q %q %q %q %#v %q", d.kind, d.files, strings.TrimSpace(e.Runs), path.Clean(dir), e.Text, e.Keys, e.Edits, e.Patch)
	return d
}

// spelledOut reports whether a call's effects say what it does, as they do not for a script or a note.
func spelledOut(e recordings.Effects) bool {
	if e.Kind.ChangesFile() {
		return len(e.Edits) > 0 || e.Patch != ""
	}
	return e.Kind.OnTerminal() || e.Kind == recordings.ReadsFile || e.Kind == recordings.Searches
}

func workspaceOf(t *recordings.Timeline) string {
	if len(t.Steps) == 0 || t.Steps[0].Event.Session == nil || t.Steps[0].Event.Session.Workspace == "" {
		return "."
	}
	return path.Clean(t.Steps[0].Event.Session.Workspace)
}

// sameScope tells apart two calls of one tool whose effects leave out the difference, such as which lines they read.
func sameScope(a, b *recordings.Action) bool {
	e := a.Call.Effects()
	if a.Call.Tool != b.Call.Tool || len(e.Reads) == 0 || e.Kind.ChangesFile() {
		return true
	}
	return !slices.Equal(e.Reads, b.Call.Effects().Reads) || canonical(a.Call.Args) == canonical(b.Call.Args)
}

// likeResults allows for each agent's tools having their own words. Only a command's output is not theirs.
func likeResults(a, b *recordings.Action) bool {
	if a.Call.Tool == b.Call.Tool || a.Result == nil || b.Result == nil {
		return sameResult(a.Result, b.Result)
	}
	if a.Result.OK() != b.Result.OK() {
		return false
	}
	if !a.Call.Effects().Kind.OnTerminal() {
		return true
	}
	shorter, longer := strings.TrimSpace(a.Result.Body()), strings.TrimSpace(b.Result.Body())
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	plain := func(text string) string { return "\n" + incidental().ReplaceAllString(text, "") }
	return strings.HasSuffix(plain(longer), plain(shorter)) // some agents put a heading first
}

// canonical writes arguments with their keys in order and one way of escaping.
func canonical(args json.RawMessage) string {
	var value any
	if json.Unmarshal(args, &value) != nil {
		return string(args)
	}
	text, _ := json.Marshal(value) // it was just decoded
	return string(text)
}
