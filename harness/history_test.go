package harness_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

func TestThePersonsChangesSurviveAnyOrderOfRewinds(t *testing.T) {
	r := counted(t, shell("echo agent >> mine; echo 3 > f"), say("Done."))
	r.write("mine", "person\n")
	r.does("more")
	r.reopen()
	for _, c := range []struct {
		target  harness.Target
		f, mine string
	}{
		{harness.Target{Step: 1}, "1\n", "person\n"},
		{harness.Target{Branch: "b1", Step: harness.Tip}, "3\n", "person\nagent\n"},
		{harness.Target{Step: 2, Scope: harness.FilesOnly}, "2\n", "person\n"},
		{harness.Target{Step: 1, Scope: harness.ConversationOnly}, "2\n", "person\n"},
		{harness.Target{Step: 0}, "", "person\n"},
		{harness.Target{Branch: "b1", Step: 4}, "3\n", "person\nagent\n"},
		{harness.Target{Step: 2, Exact: true}, "2\n", ""},
		{harness.Target{Step: 1}, "1\n", ""},
	} {
		r.do(harness.Rewind{Target: c.target})
		r.has("f", c.f)
		r.has("mine", c.mine)
	}
}

func TestAnEditThatKeepsTheFilesDoesNotMakeThemThePersons(t *testing.T) {
	r := counted(t, say("Done."))
	r.do(harness.Edit{Step: 1, Part: recordings.PartThought, Text: "other", KeepFiles: true})
	r.does("")
	r.do(harness.Rewind{Target: harness.Target{Step: 1}})
	r.has("f", "1\n")
}

func TestAFileSavedWhileTheModelThinksIsKept(t *testing.T) {
	r := counted(t)
	r.server.Add(llmtest.Func(func(llmtest.Request) llmtest.Reply {
		r.write("mine", "saved")
		return shell("echo 3 > f")
	}), say("Done."))
	r.does("more")
	preview, err := r.preview(harness.Target{Step: 2})
	r.ok(err)
	notes := strings.Join(preview.Notes(), " ")
	if preview.Kept != 1 || !strings.Contains(notes, `"mine"`) {
		t.Errorf("the preview is %+v", preview)
	}
	r.do(harness.Rewind{Target: harness.Target{Step: 2}})
	r.has("f", "2\n")
	r.has("mine", "saved")
}

func TestARewindDoesOnlyWhatItsPreviewListed(t *testing.T) {
	r := counted(t)
	_ = os.WriteFile(filepath.Join(r.dir, "not UTF-8 \xff"), nil, 0o600) // some file systems refuse
	agreed := func() (target harness.Target) {
		preview, err := r.preview(harness.Target{Step: 1, Exact: true})
		r.ok(err)
		r.ok(overJSON(preview, &preview))
		r.ok(overJSON(harness.Target{Step: 1, Exact: true, Previewed: preview.Digest}, &target))
		return target
	}
	target := agreed()
	r.write("unlisted", "mine")
	if err := r.try(harness.Rewind{Target: target}); !errors.Is(err, checkpoint.ErrStale) {
		t.Errorf("got %v", err)
	}
	r.has("unlisted", "mine")
	r.has("f", "2\n")
	r.do(harness.Rewind{Target: agreed()})
	r.has("f", "1\n")
}

func overJSON(from, to any) error {
	data, err := json.Marshal(from)
	return errors.Join(err, json.Unmarshal(data, to))
}

func TestARewindIsRefusedWhileAnotherSessionIsInMidTurn(t *testing.T) {
	release := make(chan struct{})
	r := counted(t, say("Thinking hard.").Until(release))
	log, err := r.store.Create(recordings.Session{Workspace: r.dir})
	r.ok(err)
	defer log.Close()
	other, err := harness.Open(log, r.options)
	r.ok(err)
	defer other.Close()
	r.ok(other.Send("wait"))
	sub, err := other.Subscribe(t.Context())
	r.ok(err)
	for log.Snapshot().Timeline("").LastKnown() == nil && sub.Wait() {
		sub.Take()
	}
	if err := r.try(harness.Rewind{Target: harness.Target{Step: 1}}); !errors.Is(err, checkpoint.ErrBusy) {
		t.Errorf("got %v", err)
	}
	r.has("f", "2\n")
	close(release)
	_, err = other.Wait(t.Context())
	r.ok(err)
	r.do(harness.Rewind{Target: harness.Target{Step: 1}})
}

func TestTheSessionsCommitsGoBackAndForth(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	const commit = "git add -A; git -c user.name=t -c user.email=t@example.com commit -qm "
	r := auto(t, shell("git init -q -b main; echo 1 > f; "+commit+"one"), shell("echo 2 > f; "+commit+"two"), say("Done."))
	r.does("commit")
	steps := r.timeline().Steps
	for _, n := range []int{1, 2, 1, 2} {
		r.do(harness.Rewind{Target: harness.Target{Branch: "b1", Step: n}})
		r.has(".git/refs/heads/main", steps[n].Checkpoint.Git.Head+"\n")
	}
}
