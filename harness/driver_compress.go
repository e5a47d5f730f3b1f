package harness

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/internal/context/compress"
	"retake/recordings"
)

// Compresses reports whether the agent's results are shortened on their way to the model.
func (d *Driver) Compresses() bool {
	policy := compress.Policy(d.session.options.Settings.Compress)
	return policy == compress.Auto || policy == compress.Lean
}

// shorten cuts the open step's results in place, keeps their whole text in the
// log, and returns the short texts by call. What was cut in a recording is cut alike.
func (d *Driver) shorten(o Observation) map[string]string {
	texts, j := map[string]string{}, d.session.journal
	for i, whole := range o.Results {
		action, was := actionOf(d.open, whole.Call), actionOf(o.Repeated, whole.Call)
		if action == nil || action.Result != nil || !slices.Contains(o.Plain, whole.Call) {
			continue
		}
		short := whole
		switch {
		case was != nil && was.Result != nil:
			short.Sent, short.RawTokens, short.Reducers, short.Omitted = was.Result.Sent, was.Result.RawTokens, was.Result.Reducers, was.Result.Omitted
		case d.Compresses():
			short = d.reduce(action, whole)
		}
		if len(short.Reducers) == 0 || len(short.Sent) >= len(whole.Sent) {
			continue
		}
		j.secrets.learn(action.Call, j.timeline)
		out := j.log.NewOutput()
		_, _ = io.WriteString(out, j.secrets.Output(whole.Sent)) // Finish reports it
		var err error
		if short.Raw, err = out.Finish(); err == nil { // what cannot be got back is not cut
			o.Results[i], texts[whole.Call] = short, short.Sent
		}
	}
	return texts
}

// reduce returns a result as retake's own model would get it, but for how to get the rest.
func (d *Driver) reduce(action *recordings.Action, result recordings.Result) recordings.Result {
	j, e := d.session.journal, action.Call.Effects()
	getsRest := strings.Contains(string(action.Call.Args), " show ") && strings.Contains(string(action.Call.Args), " --raw")
	// The agent's edits rest on the files that it has read, and a sub-agent's report is already short.
	if getsRest || e.Kind == recordings.ReadsFile || action.Child() > 0 {
		return result
	}
	reducer := d.session.settings.reducer(0, 0, action.Call)
	_, _ = io.WriteString(reducer, result.Sent)
	reducer.Finish(&result)
	result.Sent = fmt.Sprintf("%s\n[shortened; this shell command prints all of it: %s show %s --branch %s --step %d --call %d --raw]",
		strings.TrimSuffix(result.Sent, "\n"), ownCommand(), j.log.ID(), j.timeline.Branch, d.open.N, slices.Index(d.open.Actions, action)+1)
	return result
}

// ownCommand returns how a shell runs this program.
func ownCommand() string {
	if _, err := exec.LookPath("retake"); err == nil {
		return "retake"
	}
	path, _ := os.Executable()
	quoted, _ := syntax.Quote(path, syntax.LangBash) // a path has no byte that cannot be quoted
	return quoted
}
