// Package earlier lets the recall tool reach a workspace's earlier sessions.
package earlier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"retake/internal/lab/analysis"
	"retake/internal/workspace/textfile"
	"retake/recordings"
	"retake/tools"
)

const (
	mostSessions = 200 // the newest
	mostMatches  = 40
	perSession   = 8 // so that no one session fills a page
	lineBytes    = 300
)

// Sessions are those of a workspace that were last written before a time. That
// leaves out the session that asks, and with it, the other attempts at its task.
type Sessions struct {
	Store     recordings.Store
	Workspace string
	Before    time.Time
}

// Wrap extends the recall tool, and returns any other as it is.
func (s Sessions) Wrap(tool tools.Tool) tools.Tool {
	if recordings.KindOf(tool.Describe().Name) != recordings.Recalls {
		return tool
	}
	return recall{tool, s}
}

type recall struct {
	tools.Tool
	Sessions
}

func (r recall) Describe() recordings.Tool {
	tool := r.Tool.Describe()
	tool.Description += ` With session "all", pattern searches this project's earlier sessions; then pass a match's session and step.`
	var schema struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if json.Unmarshal(tool.Parameters, &schema) == nil && schema.Properties != nil {
		schema.Properties["session"] = json.RawMessage(`{"type":"string"}`)
		tool.Parameters, _ = json.Marshal(schema)
	}
	return tool
}

func (r recall) Run(ctx context.Context, raw json.RawMessage, out io.Writer) (tools.Result, error) {
	var args struct {
		Session, Pattern string
		Step             int
	}
	if err := textfile.Decode(raw, &args); err != nil {
		return tools.Result{}, err
	}
	if args.Session == "" {
		return r.Tool.Run(ctx, raw, out)
	}
	infos, err := r.list()
	if err != nil {
		return tools.Result{}, err
	}
	if args.Session == "all" {
		return r.search(ctx, infos, args.Pattern, perSession)
	}
	id, branch, _ := strings.Cut(args.Session, ":")
	i := slices.IndexFunc(infos, func(info recordings.Info) bool { return info.ID == id })
	if i >= 0 && args.Step == 0 {
		return r.search(ctx, infos[i:i+1], args.Pattern, mostMatches)
	}
	var rec *recordings.Recording
	if i >= 0 {
		rec = r.read(id)
	}
	if rec == nil || branch != "" && rec.Tip(branch) == nil {
		return tools.Result{}, fmt.Errorf(`this project has no earlier session %.80q; search with session "all"`, args.Session)
	}
	steps := rec.Timeline(branch).Steps
	return tools.Recall(func(n int) *recordings.Step {
		if n >= len(steps) {
			return nil
		}
		return steps[n]
	}, rec.Open).Run(ctx, raw, out)
}

func (s Sessions) list() ([]recordings.Info, error) {
	infos, err := s.Store.List()
	infos = slices.DeleteFunc(infos, func(info recordings.Info) bool {
		return info.Workspace != s.Workspace || !info.Updated.Before(s.Before)
	})
	return infos[:min(len(infos), mostSessions)], err
}

// read returns nil for a session that is gone, and for an import, whose workspace is a stranger's word.
func (s Sessions) read(id string) *recordings.Recording {
	rec, err := s.Store.Read(id)
	if err != nil || rec.Session().Imported != "" {
		return nil
	}
	return rec
}

// search lists matching lines, the newest session first, and at most each of any one.
func (s Sessions) search(ctx context.Context, infos []recordings.Info, pattern string, each int) (tools.Result, error) {
	if pattern == "" {
		return tools.Result{}, errors.New("give a pattern to search for")
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return tools.Result{}, fmt.Errorf("bad pattern: %w", err)
	}
	var page strings.Builder
	total := 0
	for _, info := range infos {
		if total >= mostMatches {
			return tools.Result{Text: page.String(), Remark: "older sessions were not searched; narrow the pattern"}, nil
		}
		rec := s.read(info.ID)
		if rec == nil {
			continue
		}
		shown := 0
		for m := range analysis.Grep(ctx, rec, analysis.Query{Pattern: compiled, Raw: true}) {
			if shown == 0 {
				fmt.Fprintf(&page, "%s, task: %s\n", info.Started.Format(time.DateOnly), analysis.Abridge(strings.Join(strings.Fields(info.Task), " "), lineBytes))
			} else if shown == each {
				fmt.Fprintf(&page, "  [more in session %s]\n", info.ID)
				break
			}
			shown, total = shown+1, total+1
			fmt.Fprintf(&page, "  session %s:%s step %d %s: %s\n", m.Session, m.Branch, m.Step, part(m), around(m.Line, compiled))
		}
		if err := ctx.Err(); err != nil {
			return tools.Result{}, err
		}
	}
	if total == 0 {
		return tools.Result{Remark: "nothing found"}, nil
	}
	return tools.Result{Text: page.String()}, nil
}

func part(m analysis.Match) string {
	if m.Call > 1 {
		return fmt.Sprintf("%s %d", m.Part, m.Call)
	}
	return m.Part
}

// around returns the piece of a long line that has the match.
func around(line string, pattern *regexp.Regexp) string {
	start := max(0, min(pattern.FindStringIndex(line)[0]-lineBytes/3, len(line)-lineBytes))
	return strings.ToValidUTF8(line[start:min(len(line), start+lineBytes)], "")
}
