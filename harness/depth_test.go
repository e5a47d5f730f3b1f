package harness_test

import (
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/internal/policy/guard"
)

func TestACallThatNestsTooDeepNeverRuns(t *testing.T) {
	t.Parallel()
	args := `{"command":"echo ran >deep","x":` + strings.Repeat("[", 9998) + strings.Repeat("]", 9998) + "}"
	r := newRig(t, harness.Options{Mode: harness.ModeAuto, Gates: []harness.Gate{guard.Repair{}}},
		llmtest.Call("shell", args).Call("shell", "```json\n"+args+"\n```"), say("Sorry.").Forever())
	r.does("go")
	r.reopen()
	r.does("again")
	r.modelHeard("nested more than 100 deep")
	r.has("deep", "")
}
