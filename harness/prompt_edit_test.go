package harness_test

import (
	"bytes"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
)

func TestAnEditedPromptHoldsOnItsBranchAlone(t *testing.T) {
	r := auto(t, llmtest.Shell("echo 1 >f"), llmtest.Shell("echo 2 >f"), llmtest.Say("Done.").Forever())
	r.does("write")
	edited := func(want bool) {
		t.Helper()
		r.does("go on")
		request := r.lastRequest()
		if (request.Messages[0].Content == "Be brief.") != want || bytes.Contains(request.Body, []byte("Runs bash.")) != want {
			t.Fatalf("edited should be %v:\n%s", want, request.Body)
		}
	}
	for _, bad := range []harness.EditPrompt{{Step: 2, Text: " "}, {Step: 9, Text: "x"}, {Step: 2, Tool: "none", Text: "x"}} {
		if r.try(bad) == nil || len(r.log.Snapshot().Branches()) > 1 {
			t.Fatalf("%+v was taken", bad)
		}
	}
	r.do(harness.EditPrompt{Step: 2, Text: "Be brief."})
	r.has("f", "1\n")
	r.do(harness.EditPrompt{Step: 2, Tool: "shell", Text: "Runs bash."})
	edited(true)
	r.reopen()
	edited(true)
	r.do(harness.Rewind{Target: harness.Target{Branch: "b1", Step: harness.Tip}})
	edited(false)
}
