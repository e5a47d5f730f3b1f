package tools

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"retake/recordings"
)

func TestAPageOfRecallSaysHowToGetTheNext(t *testing.T) {
	t.Parallel()
	for width, want := range map[int]string{1: "offset=401", 1023: "offset=17"} {
		output := strings.Repeat(strings.Repeat("x", width)+"\n", 500)
		step := &recordings.Step{Actions: []*recordings.Action{{Result: &recordings.Result{Raw: &recordings.Output{Text: output}}}}}
		tool := Recall(func(int) *recordings.Step { return step }, new(recordings.Recording).Open)
		if result, err := tool.Run(t.Context(), json.RawMessage(`{"step":1}`), io.Discard); err != nil || !strings.HasSuffix(result.Remark, want) {
			t.Errorf("lines of %d bytes: %q, %v", width, result.Remark, err)
		}
	}
}

func TestALongDiffIsCut(t *testing.T) {
	d := newDesk(t)
	content := strings.Repeat(strings.Repeat("x", 99)+"\n", 1000)
	result, err := Write(d.Files).Run(t.Context(), recordings.NewCall("write", map[string]string{"path": "f", "content": content}).Args, io.Discard)
	d.must(err)
	kept, _, cut := strings.Cut(result.Diff, `\ `)
	if !cut || len(kept) > 64<<10 || len(kept) < 63<<10 {
		t.Errorf("the diff has %d bytes before any mark", len(kept))
	}
	d.holds("f", content)
}
