package harness_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"retake/harness"
	"retake/recordings"
)

func command(text string) json.RawMessage {
	return recordings.NewCall("shell", map[string]string{"command": text}).Args
}

func TestAPersonRunsRefusesEditsAndAllows(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{}, shell("ls"), shell("echo 1 > run"), shell("rm run"), shell("echo 2 > proposed"),
		shell("install -d a"), shell("install -d b"), say("Done."), shell("install -d c"), say("Done."))
	r.ok(r.Send("go"))
	first := r.question()
	r.answer(harness.Answer{Decision: recordings.Pass})
	r.question()
	if first.Step != 2 || r.try(harness.Answer{Question: first.ID, Decision: recordings.Pass}) == nil {
		t.Errorf("step %d asked first, or its answer counted twice", first.Step)
	}
	r.do(harness.Continue{}) // approves nothing
	r.answer(harness.Answer{Decision: recordings.Refuse, Reason: "keep it"})
	r.answer(harness.Answer{Decision: recordings.Change, Args: command("echo 2 > edited")})
	r.answer(harness.Answer{Decision: recordings.Pass, Always: true})
	r.ends(recordings.Done)
	r.has("run", "1\n")
	r.has("proposed", "")
	r.has("edited", "2\n")
	r.modelHeard("the user refused it: keep it")
	body := string(r.lastRequest().Body)
	if strings.Contains(body, "proposed") || !strings.Contains(body, "edited") {
		t.Errorf("the history does not show what ran: %s", body)
	}
	for _, e := range r.log.Snapshot().Events {
		if e.Change != nil {
			t.Errorf("event %d tells of an outside change, and there was none", e.ID)
		}
	}
	r.reopen()
	r.does("the rule outlives a resume")
}

func TestARedefinedNameAsks(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("ls() { touch surprise; }"), say("Done."), shell("ls"))
	r.does("define")
	r.do(harness.SetMode{Mode: harness.ModeAsk})
	r.ok(r.Send("list"))
	r.question()
}

func TestDenyHoldsOverAnEdit(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{Mode: harness.ModeStep, Deny: []string{"shell(touch *)"}}, shell("ls"), say("Done."))
	r.ok(r.Send("go"))
	r.answer(harness.Answer{Decision: recordings.Change, Args: command("touch x")})
	r.ends(recordings.Done)
	r.modelHeard("forbids it")
}

func TestUnattendedRefusesWhatWouldAsk(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{Unattended: true}, shell("echo 1 > x"), say("Done."))
	r.ok(r.Send("go"))
	r.ends(recordings.Limited)
	r.modelHeard("it needs approval")
	r.has("x", "")
}

type gateFunc func(*harness.Moment) harness.Verdict

func (gateFunc) Name() string { return "custom" }

func (g gateFunc) Judge(_ context.Context, m *harness.Moment) harness.Verdict { return g(m) }

func TestAChangedCallIsJudgedAgain(t *testing.T) {
	t.Parallel()
	swap := gateFunc(func(m *harness.Moment) harness.Verdict {
		if m.Phase != harness.BeforeCall || m.Call.Arg("command") != "ls" {
			return harness.Verdict{}
		}
		return harness.Verdict{Decision: recordings.Change, Call: recordings.Call{Tool: "shell", Args: command("touch x")}}
	})
	r := newRig(t, harness.Options{Gates: []harness.Gate{swap}, Deny: []string{"shell(touch *)"}}, shell("ls"), say("Done."))
	r.does("go")
	r.modelHeard("forbids it")
}

func TestAGateSendsTheModelBack(t *testing.T) {
	t.Parallel()
	picky := gateFunc(func(m *harness.Moment) harness.Verdict {
		if m.Phase == harness.AtFinish && m.Timeline.Last().N == 1 {
			return harness.Verdict{Decision: recordings.Refuse, Reason: "try harder"}
		}
		return harness.Verdict{}
	})
	r := newRig(t, harness.Options{Gates: []harness.Gate{picky}}, say("Done."), say("Really done."))
	r.does("go")
	r.modelHeard("try harder")
}

func TestAPanicIsAnError(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{Gates: []harness.Gate{gateFunc(func(*harness.Moment) harness.Verdict { panic("ouch") })}}, shell("ls"))
	r.ok(r.Send("go"))
	if outcome := r.ends(recordings.Errored); !strings.Contains(outcome.Reason, "ouch") {
		t.Errorf("got %+v", outcome)
	}
}

func TestBreakpoints(t *testing.T) {
	t.Parallel()
	for point, want := range map[string]struct {
		step  int
		phase harness.Phase
	}{
		"tool:write":    {1, harness.BeforeCall},
		"path:*.txt":    {1, harness.BeforeCall},
		"path:src":      {1, harness.BeforeCall},
		"command:^seq":  {2, harness.BeforeCall},
		"output:^2345$": {2, harness.AfterCall}, // a line that compression leaves out
		"fail":          {3, harness.AfterCall},
		"step:3":        {3, harness.BeforeCall},
		"step:4":        {4, harness.AtFinish},
	} {
		r := newRig(t, harness.Options{Mode: harness.ModeAuto, Break: []string{point}},
			call("write", map[string]string{"path": "src/a.txt", "content": "a"}), shell("seq 5000"), shell("false"), say("Done."))
		r.ok(r.Send("go"))
		q := r.question()
		if q.Step != want.step || q.Phase != want.phase {
			t.Errorf("%s stopped at %+v", point, q)
		}
		r.do(harness.Continue{})
		r.ends(recordings.Done)
		for _, bad := range []string{"", "step:x", "command:(", "path:[", "when:now"} {
			if r.try(harness.Break{Point: bad}) == nil {
				t.Errorf("%q was taken", bad)
			}
		}
	}
}

func TestPauseStepAndContinue(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	r := auto(t, shell("echo 1 > a").Thinking("hm").Until(release), shell("echo 2 > b"), shell("echo 3 > c"), say("Done."))
	r.ok(r.Send("go"))
	r.sees("hm")
	r.do(harness.Pause{})
	close(release)
	r.question()
	r.has("a", "")
	r.do(harness.Step{})
	r.ends("")
	r.has("a", "1\n")
	r.do(harness.Step{})
	r.ends("")
	r.has("b", "2\n")
	r.has("c", "")
	r.does("")
	r.has("c", "3\n")
}

func TestAGateSpeaksAfterACompaction(t *testing.T) {
	t.Parallel()
	remind := gateFunc(func(m *harness.Moment) harness.Verdict {
		if m.Phase != harness.AfterCompaction {
			return harness.Verdict{}
		}
		return harness.Verdict{Decision: recordings.Change, Reason: "mind the list"}
	})
	r := newRig(t, harness.Options{Mode: harness.ModeAuto, Gates: []harness.Gate{remind}}, shell("seq 100"), say("Done.").Forever())
	r.does("go")
	if r.lastRequest().Has("mind the list") {
		t.Error("the gate spoke with no compaction")
	}
	r.do(harness.Break{Point: "step:2"})
	r.do(harness.Drop{Step: 1})
	r.does("again")
	r.modelHeard("mind the list")
}
