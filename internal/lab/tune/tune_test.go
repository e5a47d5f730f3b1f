package tune

import (
	"context"
	"strings"
	"testing"

	"retake/recordings"
)

// task has attempts that end as the letters say, for each guideline: p passed,
// f failed, e error. A capital had a summary, and ! is a failure whose summariser failed.
func task(name string, ends map[string]string) Task {
	return Task{Name: name, Run: func(_ context.Context, guideline string) (runs []*recordings.Timeline, _ error) {
		for _, end := range strings.Split(ends[strings.TrimSpace(guideline)], "") {
			status := map[string]recordings.Status{"p": recordings.Passed, "f": recordings.Failed, "!": recordings.Failed, "e": recordings.Errored}
			run := &recordings.Timeline{}
			if model, summarised := map[string]string{"P": "m", "F": "m", "!": ""}[end]; summarised {
				run.Apply(&recordings.Event{On: "b1", Compaction: &recordings.Compaction{Summary: &recordings.Summary{Model: model}}})
			}
			run.Apply(&recordings.Event{On: "b1", Outcome: &recordings.Outcome{Status: status[strings.ToLower(end)], Reason: "no credit"}})
			runs = append(runs, run)
		}
		return runs, nil
	}}
}

func TestTune(t *testing.T) {
	t.Parallel()
	type ends = map[string]string
	lossy := ends{"": "pp", "old": "FF"}
	for name, c := range map[string]struct {
		first, second ends
		want          string
	}{
		"no worse is enough":           {lossy, ends{"old": "PF", "new": "FP"}, "offered"},
		"the loss may come last":       {ends{"old": "PP", "new": "PP"}, lossy, "offered"},
		"an error is no failure":       {lossy, ends{"old": "PP", "new": "Pe"}, "offered"},
		"nor is a failed summariser":   {lossy, ends{"old": "PP", "new": "P!"}, "offered"},
		"worse":                        {lossy, ends{"old": "PP", "new": "PF"}, "does worse"},
		"never used":                   {lossy, ends{"old": "pp", "new": "pp"}, "untested"},
		"only errors":                  {lossy, ends{"old": "ee"}, "no attempt was judged: no credit"},
		"too hard, or without summary": {ends{"": "ff", "old": "FF"}, ends{"": "pp", "old": "ff"}, "none"},
	} {
		tuner := Tuner{Guideline: "old", Room: 1000, Say: func(string) {}, Ask: func(context.Context, string, string) (*recordings.Reply, error) {
			return &recordings.Reply{Text: "Lost. <guideline>new</guideline>"}, nil
		}}
		got := "offered"
		r, err := tuner.Tune(t.Context(), []Task{task("a", c.first), task("b", c.second)})
		switch {
		case err != nil:
			got = err.Error()
		case r == nil:
			got = "none"
		case r.Objection() != "":
			got = r.Objection()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzReadRevision(f *testing.F) {
	f.Add("Lost.\n<guideline>Keep it.</guideline>")
	f.Add("</guideline><guideline> old </guideline>")
	f.Fuzz(func(t *testing.T, answer string) {
		_, guideline, err := Tuner{Guideline: "old\n"}.readRevision(answer)
		if err == nil && (strings.TrimSpace(guideline) == "" || guideline == "old\n" || strings.Contains(guideline, "\x1b")) {
			t.Errorf("%q gave %q", answer, guideline)
		}
	})
}
