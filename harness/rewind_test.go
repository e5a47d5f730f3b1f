package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

// counted returns a session whose steps 1 and 2 wrote their numbers to f and to a variable.
func counted(t *testing.T, more ...llmtest.Reply) *rig {
	t.Parallel()
	r := auto(t, shell("n=1; echo $n > f").Thinking("one"), shell("n=2; echo $n > f; echo wrote two"), say("Done."))
	r.server.Add(more...)
	r.does("count")
	return r
}

func TestRewindBringsBackFilesAndShellAndCanBeUndone(t *testing.T) {
	r := counted(t, shell("echo n is $n"), say("Done."))
	r.write("mine", "unsaved")
	preview, err := r.preview(harness.Target{Step: 1})
	r.ok(err)
	if len(preview.Changes) != 1 {
		t.Errorf("the preview is %+v", preview)
	}
	r.do(harness.Rewind{Target: harness.Target{Step: 1}})
	r.has("f", "1\n")
	r.has("mine", "unsaved")
	r.does("")
	r.modelHeard("n is 1")
	if r.lastRequest().Has("wrote two") {
		t.Error("the model heard of the other branch")
	}
	r.do(harness.Rewind{Target: harness.Target{Branch: "b1", Step: harness.Tip}})
	r.has("f", "2\n")
	r.has("mine", "unsaved")
}

func TestRewindOfOnlyOneHalfTellsTheModel(t *testing.T) {
	r := counted(t, say("I see.").Forever())
	r.do(harness.Rewind{Target: harness.Target{Step: 1, Scope: harness.FilesOnly}})
	r.has("f", "1\n")
	r.does("look")
	r.modelHeard("wrote two", "f (changed)")

	r.do(harness.Rewind{Target: harness.Target{Step: 0, Scope: harness.ConversationOnly}})
	r.has("f", "1\n")
	r.does("afresh")
	r.modelHeard("f (added)")
	if r.lastRequest().Has("wrote two") {
		t.Error("the conversation did not go back")
	}
}

func TestABadRewindTouchesNothing(t *testing.T) {
	r := counted(t)
	r.ok(os.RemoveAll(filepath.Join(r.store.Dir, "checkpoints")))
	for _, target := range []harness.Target{{Step: 9}, {Step: -2}, {Branch: "b7"}, {Step: 1}} {
		if r.try(harness.Rewind{Target: target}) == nil || len(r.log.Snapshot().Branches()) != 1 {
			t.Errorf("%+v was not refused", target)
		}
		r.has("f", "2\n")
	}
}

func TestRewindStopsAJobThatStillWrites(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("echo x > log; while :; do echo x >> log; sleep 0.01; done &"), say("Done."), shell("sleep 0.1; ls"), say("Done."))
	r.does("go")
	r.do(harness.Rewind{Target: harness.Target{Step: 0}})
	r.does("look")
	r.has("log", "")
}

func TestOutsideEditsAreNoticed(t *testing.T) {
	r := counted(t, say("Noted."))
	r.write("f", "mine")
	r.does("next")
	r.modelHeard("Files changed outside this session: f (changed)")
}

func TestEditingACallRunsItFromTheStateBefore(t *testing.T) {
	r := counted(t, say("Done."))
	original := r.timeline().Steps[2].Event.ID
	r.do(harness.Edit{Step: 2, Call: 1, Part: recordings.PartArgs, Text: `{"command": "echo and $n >> f"}`})
	r.ends("")
	r.has("f", "1\nand 1\n")
	if got := r.timeline().Last().Event.Replaces; got != original {
		t.Errorf("the edit replaces %d, want %d", got, original)
	}
	r.does("")
	if strings.Contains(string(r.lastRequest().Body), "wrote two") {
		t.Error("the original is still in the history")
	}
}

func TestEditingWordsRunsNothing(t *testing.T) {
	r := counted(t, say("Done.").Forever())
	r.do(harness.Edit{Step: 2, Call: 1, Part: recordings.PartResult, Text: "disk full"})
	r.does("")
	r.modelHeard("disk full")
	r.has("f", "2\n")

	r.do(harness.Edit{Step: 1, Part: recordings.PartThought, Text: "a better thought"})
	r.has("f", "1\n")
	last := r.timeline().Last()
	if last.N != 1 || last.Thought != "a better thought" || last.Actions[0].Result == nil || last.Checkpoint == nil {
		t.Errorf("got %+v", last)
	}

	r.do(harness.Edit{Step: 1, Part: harness.PartMessage, Text: "do nothing"})
	r.has("f", "")
	r.does("")
	if len(r.lastRequest().Messages) != 2 || r.lastRequest().Last() != "do nothing" {
		t.Errorf("got %+v", r.lastRequest().Messages)
	}
}

func TestRetryAsksForOneStepAgain(t *testing.T) {
	r := counted(t, shell("echo again >> f"))
	r.do(harness.Retry{Step: 2})
	r.ends("")
	r.has("f", "1\nagain\n")
}

func TestResampleGroupsAndPickRuns(t *testing.T) {
	r := counted(t, shell("echo rare > f"), shell("echo usual >> f").Times(3))
	proposals, err := r.resample(2, 4)
	r.ok(err)
	if len(proposals) != 2 || proposals[0].Count != 3 {
		t.Fatalf("got %+v", proposals)
	}
	r.has("f", "2\n")
	r.do(harness.Pick{Proposal: proposals[0].Event.ID})
	r.ends("")
	r.has("f", "1\nusual\n")
}

func TestDropPinAndUndo(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("for w in alpha beta gamma delta; do echo the word of the day is plainly $w and no other; done"), say("Done.").Forever())
	const line = "plainly gamma"
	hears := func(want bool) {
		t.Helper()
		r.does("again")
		if r.lastRequest().Has(line) != want {
			t.Errorf("the model heard it: %t", !want)
		}
	}
	hears(true)
	r.do(harness.Drop{Step: 1})
	hears(false)
	r.do(harness.UndoCompaction{ID: r.timeline().Compactions[0].ID})
	hears(true)
	r.do(harness.Drop{Step: 1})
	r.do(harness.Note{Step: 1, Note: recordings.Note{Pin: new(true)}})
	hears(true)
}

func TestASummaryCanBeMadeAndEdited(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("seq 30").Saying(strings.Repeat("Counting. ", 200)).Times(12), say("Done."), say("It counted."), say("Done."))
	r.does("count")
	r.do(harness.Compact{})
	r.do(harness.EditSummary{Text: "It counted to thirty."})
	r.does("and?")
	r.modelHeard("It counted to thirty.")
}

func TestEditingOneCallApprovesNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{}, shell("ls").Shell("echo 1 > refused"), say("Done."))
	r.ok(r.Send("go"))
	r.answer(harness.Answer{Decision: recordings.Refuse})
	r.ends(recordings.Done)
	r.do(harness.Edit{Step: 1, Call: 1, Part: recordings.PartArgs, Text: `{"command": "echo 1 > mine"}`})
	r.answer(harness.Answer{Decision: recordings.Refuse})
	r.ends("")
	r.has("mine", "1\n")
	r.has("refused", "")
}

func TestARewindToTheEndOfTheSameBranchCanBeUndone(t *testing.T) {
	r := counted(t, say("Done."))
	r.write("f", "mine")
	r.do(harness.Rewind{Target: harness.Target{Step: harness.Tip, Exact: true}})
	r.has("f", "2\n")
	r.does("go on")
	r.do(harness.Rewind{Target: harness.Target{Branch: "b1", Step: harness.Tip}})
	r.has("f", "mine")
}

func TestWithoutAStoreNoStepGetsAnOldCheckpoint(t *testing.T) {
	r := counted(t, shell("echo 3 > f"), say("Done."))
	r.options.Store = ""
	r.reopen()
	r.does("again")
	if r.timeline().State() != nil {
		t.Error("the last step claims the files of step 2")
	}
}
