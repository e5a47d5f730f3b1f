package experiment

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/lab/todo"
	"retake/recordings"
)

func (r *rig) list() todo.List { return todo.Of(r.log.Snapshot().Timeline("")) }

// rebases makes the new branch the current one, as the interface does.
func (r *rig) rebases(plan Rebase) todo.Result {
	r.t.Helper()
	result, err := r.lab.Rebase(r.t.Context(), r.log, plan)
	r.must(err)
	if result.Stop == nil {
		r.do(harness.Rewind{Target: harness.Target{Branch: result.Branch, Step: harness.Tip, Scope: harness.ConversationOnly}})
	}
	return result
}

func (r *rig) hasList(want string) {
	r.t.Helper()
	if got := strings.Join(strings.Fields(r.list().String()), " "); got != want {
		r.t.Fatalf("the steps are\n%s\nwant\n%s", got, want)
	}
}

func (r *rig) takes(branch string) {
	r.t.Helper()
	r.do(harness.Rewind{Target: harness.Target{Branch: branch, Step: harness.Tip}})
}

func TestARebaseRunsEditsAgainAndKeepsTheTaskAndMarks(t *testing.T) {
	r := newRig(t)
	_, err := r.log.Append(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: "Count."}})
	r.must(err)
	r.runs("echo oops >>f", "echo a >>f", "echo b >>f", "cat f")
	old := r.log.Snapshot().Timeline("")
	_, err = r.log.Append(recordings.Event{Author: recordings.Human, Parent: old.Steps[4].Event.ID, Note: &recordings.Note{Mistake: new(true)}})
	r.must(err)
	list, err := todo.Parse("3 # B first.\n3 $ echo b >>f\n+ $ echo new >>f\n2 $ echo A >>f\n4 $ cat f", old)
	r.must(err)

	result := r.rebases(Rebase{List: list, Check: "! grep oops f"})
	r.has(strings.Join(result.Notes(), " "), "Dropped step 1. The output changed in step 4 (now step 4).")
	rec := r.log.Snapshot()
	now := rec.Timeline("")
	r.has(now.Last().Actions[0].Result.Sent, "b\nnew\nA\n")
	if now.Status() != recordings.Passed || now.Steps[1].Messages()[0] != "Count." || !now.Last().Mistake || now.Settings != old.Settings {
		t.Errorf("the new branch is %+v", now)
	}
	if r.read("f") != "oops\na\nb\n" || rec.Tip("b1") != old.Tip {
		t.Error("the workspace or the old branch has changed")
	}
}

func TestARewindAfterARebaseKeepsEveryonesFiles(t *testing.T) {
	r := newRig(t)
	r.runs("touch junk", "echo 1 >f")
	r.write("f", "1\nby hand\n")
	r.runs("sed -i.old s/hand/step/ f")
	result := r.rebases(Rebase{List: r.list().Without(1)})
	rebased := r.log.Snapshot().Tip(result.Branch)
	r.write("mine", "after the rebase\n")

	for _, branch := range []string{"b1", result.Branch} {
		r.takes(branch)
		_, err := os.Stat(filepath.Join(r.dir, "junk"))
		if (err == nil) != (branch == "b1") || r.read("f") != "1\nby step\n" || r.read("mine") == "" {
			t.Fatalf("on %s, junk gives %v, f has %q and mine %q", branch, err, r.read("f"), r.read("mine"))
		}
		if branch == "b1" && r.log.Snapshot().Tip(result.Branch) != rebased {
			t.Fatal("the old branch's files were logged on the new one")
		}
	}
}

func TestAStepThatNoLongerWorksStopsARebase(t *testing.T) {
	r := newRig(t)
	r.runs("mkdir d", "false", "ls d", "true")
	list := r.list().Without(1)
	stop := r.rebases(Rebase{List: list}).Stop
	if stop == nil || stop.Step != 3 || r.log.Snapshot().Head() != "b1" {
		t.Fatalf("got %+v", stop)
	}
	r.rebases(Rebase{List: list.Keeping(stop)})
	r.hasList("1 $ false 2 $ ls d 3 $ true")
}

func TestARebaseStartsAJobAgainAsItWasCalled(t *testing.T) {
	r := newRig(t)
	r.calls("shell", map[string]any{"command": "cat", "background": true})
	r.runs("true")
	r.runs("echo last")
	r.rebases(Rebase{List: r.list().Without(2)})
	r.hasList(`1 shell {"background":true,"command":"cat"} 2 $ echo last`)
}

func TestTrimmingKeepsWhatTheCheckNeedsAndTheReadsBehindIt(t *testing.T) {
	r := newRig(t, "conf", "colour=red\n", "spec", "It must be mauve.\n", "other", "Nothing here.\n")
	r.runs("pwd", "cat other", "mv conf away", "mv away conf", "cat spec", "touch junk", "cat conf")
	r.calls("edit", map[string]any{"path": "conf", "old": "red", "new": "mauve"})
	r.runs("cat conf")
	for check, want := range map[string]error{"": ErrNoCheck, "false": ErrCheckFails} {
		if _, err := r.lab.Rebase(t.Context(), r.log, Rebase{List: r.list(), Check: check, Trim: true}); !errors.Is(err, want) {
			t.Errorf("with the check %q, got %v", check, err)
		}
	}
	r.rebases(Rebase{List: r.list(), Check: "grep mauve conf", Trim: true})
	r.hasList(`1 $ cat spec 2 $ cat conf 3 edit {"new":"mauve","old":"red","path":"conf"}`)
	if _, err := r.lab.Rebase(t.Context(), r.log, Rebase{List: r.list(), Check: "true", Trim: true}); !errors.Is(err, ErrCheckPasses) {
		t.Errorf("with a check that always passes, got %v", err)
	}
}
