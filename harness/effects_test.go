package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"retake/harness"
	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// A silent tool declares nothing.
type silent string

func (s silent) Describe() recordings.Tool {
	return recordings.Tool{Name: string(s), Parameters: json.RawMessage(`{"type":"object"}`)}
}

func (silent) Run(context.Context, json.RawMessage, io.Writer) (tools.Result, error) {
	return tools.Result{Text: "ran"}, nil
}

type copier struct{ silent }

func (copier) Effects(args json.RawMessage) tools.Effects {
	var in struct{ From, To []string }
	_ = json.Unmarshal(args, &in)
	return tools.Effects{Reads: in.From, Writes: in.To}
}

func TestACustomToolIsJudgedByWhatItDeclares(t *testing.T) {
	type files = map[string][]string
	r := newRig(t, harness.Options{
		Unattended: true, Tools: []tools.Tool{copier{"copy"}, silent("grep")},
		Allow: []string{"edit(out/)"}, Deny: []string{"read(.env)"},
		WrapTool: func(tool tools.Tool) tools.Tool { return struct{ tools.Tool }{tool} },
	},
		call("copy", files{"from": {"a"}}), call("copy", files{"from": {"a"}, "to": {"out/a"}}),
		call("copy", files{"to": {"out/a", "b"}}), call("copy", files{"from": {".env"}}),
		call("copy", files{}), call("grep", files{}), say("Done."))
	r.does("copy")
	steps := r.timeline().Steps
	for i, want := range []string{"ran", "ran", "needs approval", "forbids", "copy may change something", "grep may change something"} {
		if got := steps[i+1].Actions[0].Result.Sent; !strings.Contains(got, want) {
			t.Errorf("step %d came back with %q, want %q", i+1, got, want)
		}
	}
	got := steps[2].Actions[0].Call.Effects()
	if got.Path() != "out/a" || !got.Kind.ChangesFile() {
		t.Errorf("the log has the effects %+v", got)
	}
}

func TestAPreviewSeesFilesAsTheToolDoes(t *testing.T) {
	confine := func(_ *pty.Options, files *tools.Files) {
		files.Confine = func(path string, _ bool) (string, error) {
			if strings.HasSuffix(path, "hidden") {
				return "", errors.New("out of bounds")
			}
			return path, nil
		}
	}
	write := func(path string) map[string]string { return map[string]string{"path": path, "content": "new\n"} }
	r := newRig(t, harness.Options{Confine: confine}, call("write", write("open")), call("write", write("hidden")), say("Done."))
	r.write("open", "old\n")
	r.write("hidden", "old\n")
	r.do(harness.Send{Text: "write"})
	q := r.question()
	if q.File != "open" || !strings.Contains(q.Diff, "-old\n+new") || q.Problem != "" {
		t.Errorf("the first question is %+v", q)
	}
	r.answer(harness.Answer{Decision: recordings.Refuse})
	r.ends(recordings.Done)
	r.modelHeard("out of bounds")
	r.has("open", "old\n")
}

func TestTwoToolsOfOneNameAreRefused(t *testing.T) {
	for _, custom := range [][]tools.Tool{{silent("read")}, {silent("mine"), silent("mine")}} {
		r := auto(t)
		r.options.Tools = custom
		if _, err := harness.Open(r.log, r.options); err == nil || !strings.Contains(err.Error(), "two tools are named") {
			t.Errorf("%v: got %v", custom, err)
		}
	}
}
