package harness_test

import (
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
)

func TestRewindCoversWhatAFileToolTouchedInIgnoredBulk(t *testing.T) {
	t.Parallel()
	r := auto(t,
		shell("mkdir -p node_modules/a; echo old >node_modules/a/f"),
		shell("true"),
		llmtest.Call("edit", map[string]string{"path": "node_modules/a/f", "old": "old", "new": "new"}),
		llmtest.Call("write", map[string]string{"path": "node_modules/b/g", "content": "made"}),
		say("Done."))
	r.does("patch a dependency")
	r.reopen()
	r.do(harness.Rewind{Target: harness.Target{Step: 1}})
	r.has("node_modules/a/f", "old\n")
	r.has("node_modules/b/g", "")
	r.do(harness.Rewind{Target: harness.Target{Branch: "b1", Step: harness.Tip}})
	r.has("node_modules/a/f", "new\n")
	r.has("node_modules/b/g", "made")
}
