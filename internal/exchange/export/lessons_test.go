package export

import (
	"strings"
	"testing"

	"retake/recordings"
)

// taught gives each sample as the turns that carry loss in TRL: those of its completion.
func taught(sft string) []string {
	var samples []string
	for _, line := range lines[sftLine](sft) {
		var turns []string
		for _, m := range line.Completion {
			if m.Role == "assistant" {
				turns = append(turns, m.Reasoning+gist(m))
			}
		}
		samples = append(samples, strings.Join(turns, " "))
	}
	return samples
}

func TestOnlyRunsThatWentWellAreTaught(t *testing.T) {
	t.Parallel()
	for _, status := range []recordings.Status{recordings.Failed, recordings.Limited, recordings.Errored, recordings.Interrupted, recordings.Doubted, ""} {
		s := begin(t, "task")
		s.run("good", "fine")
		s.answer("done", recordings.Done)
		s.add(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: "more"}})
		s.run("bad", "oops")
		if status != "" { // or else it was killed
			s.answer("claim", status)
		}
		want(t, taught(s.export("sft", Filter{})), "good done")
	}
}

func TestAPassInDoubtIsTaughtOnceAccepted(t *testing.T) {
	t.Parallel()
	s := begin(t, "task")
	s.run("gut", "ok")
	s.answer("done", recordings.Doubted)
	want(t, taught(s.export("sft", Filter{})))
	want(t, completions(s.export("steps", Filter{})))
	s.add(recordings.Event{Author: recordings.Human, Outcome: &recordings.Outcome{Status: recordings.Passed}})
	want(t, taught(s.export("sft", Filter{})), "gut done")
}

func TestMistakesAndRedactedActionsAreOnlyInPrompts(t *testing.T) {
	t.Parallel()
	s := begin(t, "task")
	s.run("one", "1")
	s.mistake(s.run("wrong", "broke"))
	s.run("two", "2")
	s.run("three", "3")
	s.run("mysql --password=hunter2xyz", "welcome")
	s.answer("done", recordings.Passed)
	want(t, taught(s.export("sft", Filter{})), "one", "two three", "done")
	want(t, completions(s.export("steps", Filter{})), "one", "two", "three", "done")
}

func TestTheThoughtBehindAnEditedCallIsNotTaught(t *testing.T) {
	t.Parallel()
	s := begin(t, "task")
	thinks := func(thought, command string) *recordings.Reply {
		r := reply(command)
		r.Thought, r.Text = thought, thought
		return r
	}
	edit := func(command string) recordings.Event {
		return recordings.Event{Author: recordings.Human, Gate: &recordings.Gate{Name: "approval", Decision: recordings.Change, Changed: new(shell(command))}}
	}
	s.step(recordings.Event{Author: recordings.Model, Step: thinks("WRONG:", "rm")}, "", edit("ls"))
	old := s.step(recordings.Event{Author: recordings.Model, Step: thinks("WRONG:", "tset")}, "")
	s.branchBefore(old, "edit")
	s.step(recordings.Event{Author: recordings.Human, Replaces: old.ID, Step: thinks("WRONG:", "test")}, "")
	noted := s.step(recordings.Event{Author: recordings.Model, Step: thinks("WRONG:", "mv")}, "", edit("cp"))
	s.add(recordings.Event{Parent: noted.ID, Note: &recordings.Note{Thought: new("noted:")}})
	s.step(recordings.Event{Author: recordings.Model, Step: thinks("right:", "make")}, "")
	s.answer("done", recordings.Passed)
	sft := s.export("sft", Filter{})
	want(t, taught(sft), "ls test noted:cp right:make done")
	if strings.Contains(sft, "WRONG") {
		t.Error(sft)
	}
}
