package tools

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"retake/recordings"
)

func TestRecall(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	for i := 1; i <= 1000; i++ {
		fmt.Fprintf(&output, "0%%\r\x1b[1mline %d\x1b[m\r\n", i)
	}
	write := recordings.NewCall("write", map[string]any{"content": "one\ntwo", "mode": 7})
	step := &recordings.Step{Reply: &recordings.Reply{Thought: "Hm."}, Actions: []*recordings.Action{
		{Call: recordings.NewCall("shell", struct{}{}), Result: &recordings.Result{Raw: &recordings.Output{Text: output.String()}}},
		{Call: write, Result: &recordings.Result{Sent: "written"}},
		{Call: recordings.NewCall("recall", struct{}{})},
	}}
	web := &recordings.Step{Actions: []*recordings.Action{{Result: &recordings.Result{Sent: "<html><p>one<p>two</html>"}}}}
	tool := Recall(func(n int) *recordings.Step { return map[int]*recordings.Step{1: step, 3: web}[n] }, new(recordings.Recording).Open)

	for args, want := range map[string]string{
		`{"step":1,"offset":7,"limit":2}`:     "line 7\nline 8\nmore: recall with offset=9",
		`{"step":1,"offset":1000}`:            "line 1000\n",
		`{"step":1,"pattern":"e 99[89]"}`:     "998:line 998\n999:line 999\n",
		`{"step":1,"pattern":"zed"}`:          "nothing found; there are 1000 lines",
		`{"step":1,"call":2}`:                 "written\n",
		`{"step":1,"reply":true,"limit":8}`:   "Hm.\n[call 1: shell]\n[call 2: write]\n[content]\none\ntwo\n[mode]\n7\nmore: recall with offset=9",
		`{"step":3}`:                          "<html><p>one<p>two</html>\n",
		`{"step":3,"text":true,"offset":3}`:   "two\n",
		`{"step":1,"text":true}`:              `that output is no web page; leave out "text"`,
		`{"step":2}`:                          "there is no step 2; use the number in a mark",
		`{"step":1,"call":4}`:                 "step 1 has no call 4; its calls are 1 to 3",
		`{"step":1,"call":3}`:                 "that call has no output yet",
		`{"step":"1","offset":"1000"}`:        `"step" must be a whole number`,
		`{"step":1,"pattern":"(","limit":-1}`: "bad pattern: error parsing regexp: missing closing ): `(`",
	} {
		result, err := tool.Run(t.Context(), json.RawMessage(args), io.Discard)
		got := result.Text + result.Remark
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", args, got, want)
		}
	}
	d := tool.Describe()
	if len(d.Description)+len(d.Parameters) >= 550 || !json.Valid(d.Parameters) {
		t.Errorf("the description is too long, or its schema is not JSON: %+v", d)
	}
}
