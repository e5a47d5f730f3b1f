package harness_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/recordings"
)

// A reader is a model that reads one file for ever, with no server between.
type reader struct {
	encoder llm.Encoder
}

func (m *reader) Complete(_ context.Context, req harness.Request, _ func(harness.Delta)) (*recordings.Reply, error) {
	if len(req.Settings.Tools) == 0 {
		return &recordings.Reply{Text: "It read the notes."}, nil
	}
	return &recordings.Reply{
		Text:        fmt.Sprintf("Step %d. %s", req.Step, strings.Repeat("Reading. ", 30)),
		Calls:       []recordings.Call{recordings.NewCall("read", map[string]string{"path": "notes"})},
		RequestHash: llm.Hash(m.encoder.Encode(req)),
	}, nil
}

func TestALongSessionGrowsLinearlyAndProvesEveryRequest(t *testing.T) {
	t.Parallel()
	r := &rig{t: t, dir: t.TempDir(), store: recordings.Store{Dir: t.TempDir()}}
	r.options = harness.Options{Model: &reader{}, Store: r.store.Dir, MaxSteps: 50}
	r.write("notes", "a note\n")
	var err error
	r.log, err = r.store.Create(recordings.Session{Workspace: r.dir})
	r.ok(err)
	r.open()
	defer r.close()

	var sizes []int64
	for turn := range 20 {
		if turn > 0 && turn%2 == 0 {
			r.do(harness.Rewind{Target: harness.Target{Step: r.timeline().Last().N - 3}})
		}
		r.ok(r.Send("read on"))
		r.ends(recordings.Limited)
		r.do(harness.Compact{})
		stat, err := os.Stat(filepath.Join(r.store.SessionDir(r.ID()), "log.jsonl"))
		r.ok(err)
		sizes = append(sizes, stat.Size())
	}
	if first, second := sizes[9], sizes[19]-sizes[9]; second > first*11/10 {
		t.Errorf("the first 500 steps take %d bytes, and the next take %d", first, second)
	}

	rec, err := r.store.Read(r.ID())
	r.ok(err)
	proved, summaries := map[recordings.ID]bool{}, 0
	var encoder llm.Encoder
	for _, branch := range rec.Branches() {
		for e, w := range new(window.Window).Walk(rec, rec.Tip(branch)) {
			if !proved[e.ID] && llm.Hash(encoder.Encode(w.Request())) == e.Step.RequestHash {
				proved[e.ID] = true
			}
		}
	}
	for _, e := range rec.Events {
		if e.Compaction != nil && e.Compaction.Summary != nil {
			summaries++
		}
	}
	if len(proved) != 1000 || summaries != 20 || len(rec.Branches()) != 10 {
		t.Errorf("%d requests are proved, with %d summaries on %d branches", len(proved), summaries, len(rec.Branches()))
	}
}
