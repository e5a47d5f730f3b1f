package harness_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
	"retake/tools"
)

const aPlan = "The greeting is wrong.\n\n1. Mend `a.txt`\n2. Check it"

func writes(path string) llmtest.Reply {
	return llmtest.Call("write", `{"path":"`+path+`","content":"new"}`)
}

func TestPlanModeOnlyReadsWhateverTheRules(t *testing.T) {
	o := harness.Options{Mode: harness.ModePlan, Allow: []string{"shell", "edit"}, Unattended: true}
	o.Settings.Check = "touch checked"
	r := newRig(t, o, writes("a.txt"), llmtest.Shell("echo x > b.txt"), llmtest.Shell("cat c.txt"), llmtest.Say(aPlan))
	r.write("c.txt", "hello")
	r.does("mend it")
	r.has("a.txt", "")
	r.has("b.txt", "")
	r.has("checked", "")
	r.modelHeard("Plan mode: change nothing", "plan mode only reads", "hello")
}

func TestAPlanIsRevisedEditedApprovedAndKept(t *testing.T) {
	r := newRig(t, harness.Options{Mode: harness.ModePlan},
		llmtest.Say(strings.Repeat("So much to say. ", 2000)+"\n1. Guess"), llmtest.Say(aPlan),
		writes("a.txt"), writes("b.txt"), writes("c.txt"), writes("d.txt"), llmtest.Say("Done."), llmtest.Say("A summary."), llmtest.Say("Yes."))
	r.ok(r.Send("mend it"))
	r.answer(harness.Answer{Decision: recordings.Refuse, Reason: "look first"})
	if q := r.question(); q.Plan != aPlan {
		t.Fatalf("the question is %+v", q)
	}
	r.answer(harness.Answer{Decision: recordings.Pass, Mode: harness.ModeEdits, Plan: "1. Mend a.txt\n3. Tell me"})
	r.ends(recordings.Done)
	r.has("a.txt", "new")
	if got := r.timeline().Plan.Message.Plan.Steps; !slices.Equal(got, []string{"Mend a.txt", "Tell me"}) {
		t.Errorf("the steps are %q", got)
	}
	requests := r.server.Requests()
	for i, later := range requests[1:] {
		earlier := requests[i]
		if !reflect.DeepEqual(earlier.Messages, later.Messages[:len(earlier.Messages)]) || !reflect.DeepEqual(earlier.Tools, later.Tools) {
			t.Errorf("request %d does not extend the one before, and so forfeits the cache", i+2)
		}
	}
	r.do(harness.Compact{})
	r.does("sure?")
	r.modelHeard("look first", "1. Mend a.txt\n2. Tell me", "Summary of steps")
}

func TestAPlanMayWaitAndTheModelHearsOfTheModesEnd(t *testing.T) {
	r := newRig(t, harness.Options{Mode: harness.ModePlan}, llmtest.Say("Which file?"), llmtest.Say(aPlan), llmtest.Say("Fine."))
	r.does("mend it") // no steps, so nothing to approve
	r.ok(r.Send("a.txt"))
	r.answer(harness.Answer{Decision: recordings.Refuse})
	r.ends(recordings.Done)
	if r.try(harness.SetMode{Mode: "yolo"}) == nil || r.Status().Mode != harness.ModePlan {
		t.Errorf("the mode is %q", r.Status().Mode)
	}
	r.do(harness.SetMode{Mode: harness.ModeAsk})
	r.does("never mind")
	r.modelHeard("Plan mode is over")
}

func TestEditsModeAsksWhereARewindCannotHelp(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "out.txt")
	asked := []string{".git/hooks/pre-commit", ".retake.toml", "sub/.mcp.json", ".claude/settings.json", ".ssh/config", outside, "link", "twin"}
	replies := []llmtest.Reply{writes("a.txt"), writes("src/b.txt"), writes("node_modules/x/c.js")}
	for _, path := range asked {
		replies = append(replies, writes(path))
	}
	r := newRig(t, harness.Options{Mode: harness.ModeEdits}, append(replies, llmtest.Shell("echo x > a.txt"), llmtest.Say("Done."))...)
	r.write("a.txt", "old")
	r.ok(errors.Join(os.WriteFile(outside, []byte("mine"), 0o600), os.Symlink(outside, r.dir+"/link"), os.Link(outside, r.dir+"/twin")))
	r.ok(r.Send("go"))
	for _, path := range append(asked, "") {
		if got := r.question().Call.Effects().Path(); got != path {
			t.Fatalf("asked about %q, want %q", got, path)
		}
		r.answer(harness.Answer{Decision: recordings.Refuse})
	}
	r.ends(recordings.Done)
	r.has("node_modules/x/c.js", "new")
	r.do(harness.Rewind{Target: harness.Target{Step: 0}})
	r.has("a.txt", "old")
	r.has("src/b.txt", "")
	r.has("node_modules/x/c.js", "")
}

func TestAnEditThatCannotApplyTroublesNobody(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "out.txt")
	edit := func(path string) llmtest.Reply {
		return llmtest.Call("edit", `{"path":"`+path+`","old":"absent","new":"x"}`)
	}
	r := newRig(t, harness.Options{}, edit("a.txt"), edit(outside), llmtest.Say("Done."))
	r.write("a.txt", "old")
	r.ok(errors.Join(os.WriteFile(outside, []byte("mine"), 0o600), r.Send("go")))
	q := r.question()
	if q.Step != 2 || q.Problem == "" { // why it fails would tell of a file that the model may not read
		t.Errorf("the question is %+v", q)
	}
	r.modelHeard("not run: ", "a.txt")
}

func TestAnApprovalHasAllOfAWriteAndSavesItsRule(t *testing.T) {
	var saved []string
	o := harness.Options{SaveRule: func(rule string) error {
		saved = append(saved, rule)
		return os.ErrPermission
	}}
	long := llmtest.Call("write", `{"path":"a.txt","content":"`+strings.Repeat(`a line of the file\n`, 5000)+`the end"}`)
	r := newRig(t, o, long, writes("b.txt"), llmtest.Say("Done."))
	r.ok(r.Send("go"))
	q := r.question()
	if !q.Savable || !strings.Contains(q.Diff, "+the end") {
		t.Errorf("the question has %d bytes of diff, and Savable is %v", len(q.Diff), q.Savable)
	}
	r.answer(harness.Answer{Decision: recordings.Pass, Always: true, Save: true})
	r.ends(recordings.Done)
	r.has("b.txt", "new") // a rule that cannot be saved still holds
	if !slices.Equal(saved, []string{"edit(**)"}) {
		t.Errorf("saved %q", saved)
	}
}

type countArgs struct{ Path string }

func (a countArgs) Effects() tools.Effects { return tools.Effects{Reads: []string{a.Path}} }

func TestAFuncDeclaresItsEffects(t *testing.T) {
	count := tools.Func("count", "Counts lines.", func(context.Context, countArgs) (string, error) { return "42 lines", nil })
	r := newRig(t, harness.Options{Mode: harness.ModePlan, Tools: []tools.Tool{count}, Deny: []string{"read(.env)"}},
		llmtest.Call("count", `{"Path":"a.txt"}`), llmtest.Call("count", `{"Path":".env"}`), llmtest.Say("Done."))
	r.does("count")
	r.modelHeard("42 lines", "forbids it")
}
