package wrap_test

import (
	"slices"
	"testing"

	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func TestAnAgentsRunBecomesSteps(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, nil, bash("echo hi > a.txt; cat a.txt").Thinking("A file.").Usage(100, 7), bash("rm a.txt"), llmtest.Say("Done."))
		r.start("make a file")()

		line := r.timeline()
		first := line.Steps[1]
		if line.Task != "make a file" || line.Last().N != 3 || line.Status() != recordings.Done || line.Settings.Model != "small" {
			t.Fatalf("got %+v", line)
		}
		if first.Thought != "A file." || first.Reply.Usage.Output != 7 || first.Actions[0].Result.Sent != "hi\n(ran)" {
			t.Errorf("got %+v, %+v", first.Reply, first.Actions[0].Result)
		}
		for n, kind := range []recordings.ChangeKind{recordings.FileAdded, recordings.FileDeleted} {
			files := line.Steps[n+1].Checkpoint.Files
			if len(files) != 1 || files[0].Kind != kind {
				t.Errorf("step %d changed %+v", n+1, files)
			}
		}
		if !slices.Equal(r.stored(), r.sent) || r.lastUpstream() != r.sent[2] {
			t.Errorf("the log has %q, the model got %q, and the agent sent %q", r.stored(), r.lastUpstream(), r.sent)
		}
		r.must(r.proxy.Trouble())
	})
}
