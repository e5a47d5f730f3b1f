package experiment

import (
	"context"
	"encoding/json"
	"io"

	"retake/recordings"
	"retake/tools"
)

// paces has, by a call's arguments, those with which a rerun starts its job.
// They stay out of the log, or an export would teach them.
type paces map[string][]json.RawMessage

// hide returns the call to log for an action that is about to run again.
func (p paces) hide(a *recordings.Action) recordings.Call {
	if a.Result.Job == "" {
		return paced(a)
	}
	p[string(a.Call.Args)] = append(p[string(a.Call.Args)], paced(a).Args)
	return a.Call
}

func (p paces) wrap(tool tools.Tool) tools.Tool { return pacedTool{tool, p} }

type pacedTool struct {
	tools.Tool
	paces paces
}

func (t pacedTool) Run(ctx context.Context, args json.RawMessage, out io.Writer) (tools.Result, error) {
	if next := t.paces[string(args)]; len(next) > 0 {
		t.paces[string(args)], args = next[1:], next[0]
	}
	return t.Tool.Run(ctx, args, out)
}
