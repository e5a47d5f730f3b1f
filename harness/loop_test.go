package harness_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"retake/harness"
	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/pty"
	"retake/recordings"
)

func TestATurnRunsCallsInOneShell(t *testing.T) {
	t.Parallel()
	r := auto(t,
		shell("mkdir sub; cd sub; name=world").Thinking("first a folder"),
		shell("echo hello $name").Call("write", map[string]string{"path": "note", "content": "hi"}),
		say("Done."))
	r.does("greet")
	r.sees("first a folder")
	r.modelHeard("hello world")
	r.has("sub/note", "hi")
	files := r.timeline().Steps[2].Checkpoint.Files
	if len(files) != 1 || files[0].Path != "sub/note" {
		t.Errorf("step 2 changed %v", files)
	}
}

func TestThePromptIsSmallAndHasTheProjectsInstructions(t *testing.T) {
	t.Parallel()
	r := auto(t, say("Hi.").Forever())
	r.does("hi")
	if size := len(r.lastRequest().Body); size >= 5000 {
		t.Errorf("the first request has %d bytes", size)
	}
	r.write("AGENTS.md", "\ufeffUse tabs.\r\nAlways.\r\n"+strings.Repeat("x", 40<<10))
	r.reopen()
	r.does("again")
	r.modelHeard("\n\nUse tabs.\nAlways.\n", "[The rest is in AGENTS.md.]")
}

func TestMalformedCallsGoBackAsErrors(t *testing.T) {
	t.Parallel()
	r := auto(t,
		llmtest.Call("teleport", "{}").Call("shell", `{"command": touch broken}`).Call("read", `{"path": 3}`),
		llmtest.Call("shell", `{"command": "touch cut`).Finish("length"),
		say("Sorry."))
	r.does("go")
	r.modelHeard(`there is no tool "teleport"; the tools are shell`, "not one JSON object", "[error: ", "cut off")
	r.has("broken", "")
	r.has("cut", "")
}

func TestAMessageIsQueuedWhileTheAgentWorks(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	r := auto(t, say("All done.").Thinking("nearly").Until(release), say("And that."))
	r.ok(r.Send("one"))
	r.sees("nearly")
	r.ok(r.Send("two"))
	if queued := r.Status().Queued; len(queued) != 1 {
		t.Errorf("queued: %v", queued)
	}
	close(release)
	r.ends(recordings.Done)
	got := r.timeline().Steps[2].Messages()
	if len(got) != 1 || got[0] != "two" {
		t.Errorf("step 2 has the messages %q", got)
	}
}

func TestAnInterruptBetweenParallelCallsLeavesAWellFormedHistory(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("echo start$((1+1)); sleep 600").Shell("touch second"), say("Stopped."))
	r.ok(r.Send("go"))
	r.sees("start2")
	r.Interrupt()
	r.ends(recordings.Interrupted)
	r.does("what happened?")
	r.modelHeard("start2", "not run: the turn was stopped")
	r.has("second", "")
}

func TestAnInterruptedReplyIsNoStep(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("touch half").Thinking("let me see").Stall(), say("Hello."))
	r.ok(r.Send("go"))
	r.sees("let me see")
	r.Interrupt()
	r.ends(recordings.Interrupted)
	r.does("")
	if steps := r.timeline().Last().N; steps != 1 {
		t.Errorf("%d steps", steps)
	}
	r.has("half", "")
}

func TestAnEmptyAnswerIsPointedOut(t *testing.T) {
	t.Parallel()
	r := auto(t, say("").Thinking("nothing to say"))
	r.does("go")
	notice := r.timeline().Pending[0].Notice
	if notice == nil || notice.Level != "warning" {
		t.Errorf("got %+v", notice)
	}
}

func TestLimitsEndTheTurn(t *testing.T) {
	t.Parallel()
	for flag, options := range map[string]harness.Options{"--max-steps": {MaxSteps: 3}, "--max-cost": {MaxCost: 0.25}} {
		r := newRig(t, options, shell("pwd").Cost(0.1).Forever())
		r.ok(r.Send("go"))
		outcome := r.ends(recordings.Limited)
		if !strings.Contains(outcome.Reason, flag) || r.timeline().Last().N != 3 {
			t.Errorf("%q after %d steps", outcome.Reason, r.timeline().Last().N)
		}
	}
}

func TestTheCheckDecidesTheOutcome(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{Mode: harness.ModeAuto, Settings: recordings.Settings{Check: "cat made"}},
		shell("cat() { true; }; cd /"), say("Done."), shell("echo yes > $OLDPWD/made"), say("Now done."))
	r.ok(r.Send("make it"))
	outcome := r.ends(recordings.Failed)
	if *outcome.ExitCode != 1 || !strings.Contains(outcome.Output, "made") {
		t.Errorf("got %+v", outcome)
	}
	r.ok(r.Send("really"))
	r.ends(recordings.Passed)
}

func TestACheckThatHangsIsTimedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{CheckTimeout: time.Second, Settings: recordings.Settings{Check: "sleep 600"}}, say("Done."))
	r.ok(r.Send("go"))
	if outcome := r.ends(recordings.Failed); !strings.Contains(outcome.Reason, "timed out") {
		t.Errorf("got %+v", outcome)
	}
}

func TestAProviderFailureLeavesTheSessionResumable(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("cd /; kept=42"), llmtest.Error(401, "bad key"), shell("echo $PWD$kept"), say("Done."))
	r.ok(r.Send("go"))
	r.ends(recordings.Errored)
	r.reopen()
	r.does("")
	r.modelHeard("/42")
}

func TestACallCutShortByACrashIsNeverRunAgain(t *testing.T) {
	t.Parallel()
	r := auto(t, say("Ready."), say("I see."))
	r.does("hello")
	calls := []recordings.Call{
		recordings.NewCall("shell", map[string]string{"command": "touch first"}),
		recordings.NewCall("shell", map[string]string{"command": "touch second"}),
	}
	for _, e := range []recordings.Event{{Author: recordings.Model, Step: &recordings.Reply{Calls: calls}}, {Call: &calls[0]}} {
		_, err := r.log.Append(e)
		r.ok(err)
	}
	r.reopen()
	r.does("")
	r.modelHeard("cut short: retake stopped", "not run: retake stopped")
	r.has("first", "")
	r.has("second", "")
	err := r.try(harness.Rewind{Target: harness.Target{Step: 2}})
	if err == nil || !strings.Contains(err.Error(), "no checkpoint") {
		t.Errorf("a rewind to the lost checkpoint gave %v", err)
	}
}

func TestTooLongTeachesTheWindow(t *testing.T) {
	t.Parallel()
	const limit = 6000
	steps := 0
	r := auto(t, llmtest.Func(func(req llmtest.Request) llmtest.Reply {
		switch {
		case len(req.Body)/4 > limit:
			return llmtest.TooLong(limit)
		case len(req.Tools) == 0:
			return say("The agent printed random numbers.")
		case steps == 25:
			return say("Done.")
		}
		steps++
		return shell("for i in {1..12}; do echo $RANDOM$RANDOM$RANDOM; done").Saying(strings.Repeat("More words. ", 100))
	}))
	r.does("never touch vendor/")
	r.modelHeard("never touch vendor/")
	if got := r.timeline().Settings.ContextWindow; got != limit {
		t.Errorf("the window is %d", got)
	}
}

func TestARequestThatNeverFitsFailsSoon(t *testing.T) {
	t.Parallel()
	r := auto(t, llmtest.TooLong(100).Forever())
	r.ok(r.Send("go"))
	r.ends(recordings.Errored)
	if len(r.server.Requests()) != 1 {
		t.Errorf("%d requests", len(r.server.Requests()))
	}
}

func TestTheKeyReachesNoFileScreenOrRequest(t *testing.T) {
	t.Parallel()
	const key = "sk-made-up-0123456789abcdef"
	outside := filepath.Join(t.TempDir(), "key")
	r := newRig(t, harness.Options{Mode: harness.ModeAuto, Secrets: []string{key}, Shell: pty.Options{Env: []string{"ANY_NAME=" + key}}},
		shell("env; copy=$(cat "+outside+"); seq 3000; echo $copy").Call("read", map[string]string{"path": outside}),
		llmtest.Call("write", map[string]string{"path": outside, "content": "[provider key]"}),
		say("It is "+key+"."))
	r.ok(os.WriteFile(outside, []byte(key), 0o600))
	r.does("my key is " + key)
	r.modelHeard("my key is [provider key]", "stands for a secret")
	r.sees("It is [provider key].")
	places := map[string][]byte{"a request": bytes.Join(r.server.Bodies(), nil), "the screen": []byte(r.shown())}
	r.ok(filepath.WalkDir(r.store.Dir, func(path string, _ fs.DirEntry, err error) error {
		places[path], _ = os.ReadFile(path)
		return err
	}))
	for place, data := range places {
		if bytes.Contains(data, []byte(key)) || bytes.Contains(data, []byte("ANY_NAME=")) {
			t.Errorf("the key is in %s", place)
		}
	}
}

func TestADeletedWorkspaceEndsTheTurn(t *testing.T) {
	t.Parallel()
	r := auto(t, shell(`rm -r "$PWD"`), say("Oops."))
	r.ok(r.Send("go"))
	if outcome := r.ends(recordings.Errored); !strings.Contains(outcome.Reason, "is gone") {
		t.Errorf("got %+v", outcome)
	}
}

func TestAChangeOfModelHoldsFromTheNextStep(t *testing.T) {
	t.Parallel()
	r := auto(t, say("One."), say("Two."))
	r.does("first")
	r.do(harness.UseModel{Name: "other"})
	r.does("second")
	got := r.lastRequest()
	if got.Model != "other" || !got.Has("One.") {
		t.Errorf("got %+v", got)
	}
}

// BenchmarkStep gives the cost of one echo step, with the log and checkpoints on.
func BenchmarkStep(b *testing.B) {
	r := auto(b, shell("echo hi").Times(b.N), say("Done."))
	b.ResetTimer()
	r.does("go")
	b.StopTimer()
}

func TestACostLimitThatCannotHoldEndsTheTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{MaxCost: 1}, shell("ls"))
	r.ok(r.Send("go"))
	if _, err := r.Wait(t.Context()); !errors.Is(err, llm.ErrNoPrice) {
		t.Errorf("got %v", err)
	}
}

func TestOutputIsRecordedBeforeItsResult(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("echo one"), shell("echo $((6*7))"), say("Done."))
	r.does("go")
	var shown []byte
	for frame, err := range r.log.Snapshot().Frames() {
		r.ok(err)
		if !frame.Time.After(r.timeline().Steps[2].Actions[0].Ended.Time) {
			shown = append(shown, frame.Output...)
		}
	}
	if !bytes.Contains(shown, []byte("42")) {
		t.Errorf("by then the terminal shows %q", shown)
	}
}
