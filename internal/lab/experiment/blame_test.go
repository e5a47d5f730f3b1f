package experiment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func (r *rig) blame(check string) *Blame {
	r.t.Helper()
	b, err := r.lab.Blame(r.t.Context(), r.log.Snapshot(), "", check, 100)
	r.must(err)
	return b
}

func (r *rig) repair(search Search) *Repairs {
	r.t.Helper()
	repairs, err := r.lab.Repair(r.t.Context(), r.log, "", r.blame(search.Check), search)
	r.must(err)
	return repairs
}

func TestBlameBisects(t *testing.T) {
	r := newRig(t, "n", "0\n")
	for n := 1; n <= 32; n++ {
		r.calls("write", map[string]any{"path": "n", "content": fmt.Sprintln(n)})
	}
	b := r.blame("[ $(cat n) -lt 11 ]")
	if b.Bad.Step != 11 || b.Good.Step != 10 || b.Runs > 12 {
		t.Errorf("blamed %v in %d runs", b.Bad, b.Runs)
	}
	if b := r.blame("[ $(cat n) = 28 ]"); b.Bad.Step != 29 { // no stride lands on it
		t.Errorf("blamed %v", b.Bad)
	}
}

func TestBlameTellsAnOutsideChangeFromAStep(t *testing.T) {
	r := newRig(t, "f", "good\n")
	r.runs("touch a")
	r.write("f", "bad\n")
	r.runs("touch b")
	r.has(r.blame("grep good f").Bad.String(), "outside changes after step 1")
}

func TestACheckThatHangsOrAsksFails(t *testing.T) {
	r := newRig(t)
	r.runs("true")
	r.has(r.blame("read x").Last.Reason, "waits for input")
	r.lab.Options.CheckTimeout = 50 * time.Millisecond
	r.has(r.blame("sleep 600").Last.Reason, "timed out")
}

func TestARepairBecomesABranchThatCanBeTaken(t *testing.T) {
	r := newRig(t)
	r.runs("mkdir sub; cd sub", "ls", "echo 41 >answer")
	r.write("notes", "from outside\n")
	r.runs("cat answer ../notes >report; pwd")
	model := llmtest.New(t, llmtest.Func(func(request llmtest.Request) llmtest.Reply {
		if strings.Contains(request.Last(), "echo 41") && strings.Contains(request.Last(), "wanted 42") {
			return llmtest.Shell("echo 42 >answer")
		}
		return llmtest.Say("Not this one.")
	}))
	r.lab.Options.Model, r.lab.Options.Settings = model.Model(), *model.Settings()

	repairs := r.repair(Search{Check: "grep 42 sub/report || { echo wanted $((6*7)); false; }", Samples: 2, MaxRuns: 40})
	best := repairs.Suspects[0]
	if len(repairs.Suspects) != 3 || best.Step != 3 || best.Flips != 2 || best.Trials != 3 || repairs.Untried != 0 {
		t.Fatalf("%+v, first %+v", repairs, best)
	}
	rec := r.log.Snapshot()
	wrong, fixed := rec.Timeline(""), rec.Timeline(best.Branch)
	if fixed.Steps[3].Event.Replaces != wrong.Steps[3].Event.ID || fixed.Outcome.Status != recordings.Passed || len(rec.Branches()) != 2 {
		t.Fatalf("the branch is %+v", fixed)
	}
	r.has(fixed.Steps[4].Actions[0].Result.Sent, r.dir+"/sub")
	r.has(r.read("sub/report"), "41")

	r.do(harness.Rewind{Target: harness.Target{Branch: best.Branch, Step: harness.Tip}})
	r.has(r.calls("shell", map[string]any{"command": "cat report"}).Sent, "42\nfrom outside")
	r.verifies()
}

func TestTheSearchForARepairIsBounded(t *testing.T) {
	r := newRig(t)
	r.runs("touch a", "touch b", "touch c")
	repairs := r.repair(Search{Check: "false", Samples: 5, MaxRuns: 2})
	if len(repairs.Suspects) != 2 || repairs.Untried != 1 {
		t.Fatalf("%+v", repairs)
	}
	model := llmtest.New(t, llmtest.Say("No.").Cost(0.6).Forever())
	r.lab.Options.Model, r.lab.Options.Settings = model.Model(), *model.Settings()
	r.repair(Search{Check: "false", Samples: 5, MaxRuns: 40, MaxCost: 1})
	if len(model.Bodies()) != 2 {
		t.Fatalf("%d requests", len(model.Bodies()))
	}
	spent := r.log.Snapshot().Timeline("").Tip.Usage()
	if spent == nil || *spent.Cost != 1.2 {
		t.Fatalf("the log has the cost as %+v", spent)
	}
}

func TestASandboxGetsTheTemporaryFilesThatCommandsName(t *testing.T) {
	dir := t.TempDir()
	script, result := filepath.Join(dir, "check.sh"), filepath.Join(dir, "result")
	r := newRig(t, "f", "good\n")
	r.confine()
	r.must(errors.Join(os.WriteFile(script, []byte("grep good f\n"), 0o600), os.Chtimes(script, time.Time{}, time.Unix(1e9, 0))))
	r.runs("sh "+script+" >>"+result+"; cat "+result, "echo bad >f")
	r.has(r.blame("sh "+script).Bad.String(), "step 2")
	if strings.HasPrefix(dir, "/tmp/") { // elsewhere the result could not be written
		r.verifies()
	}
}

func TestACheckNeitherTouchesTheOriginalNorShowsASecret(t *testing.T) {
	const key = "sk-test-0123456789abcdefghij"
	r := newRig(t, ".gitignore", "key\n", "key", key)
	r.lab.Options.Secrets = []string{key}
	r.runs("true")
	last := r.blame("echo checked | tee " + r.dir + "/litter; cat key; false").Last
	r.has(last.Output, "checked")
	if strings.Contains(last.Output, key) || r.read("litter") != "" {
		t.Fatalf("%+v", last)
	}
}

func TestARepairThatGutsTheTestIsNotOffered(t *testing.T) {
	r := newRig(t, "test.sh", "grep 42 answer\n")
	r.runs("echo 41 >answer")
	model := llmtest.New(t, llmtest.Shell("echo true >test.sh"))
	r.lab.Options.Model, r.lab.Options.Settings = model.Model(), *model.Settings()
	suspect := r.repair(Search{Check: "bash test.sh", Samples: 1, MaxRuns: 40}).Suspects[0]
	outcome := r.log.Snapshot().Timeline("b2").Outcome
	if suspect.Flips != 0 || suspect.Branch != "" || outcome.Status != recordings.Doubted {
		t.Fatalf("%+v ended as %+v", suspect, outcome)
	}
}
