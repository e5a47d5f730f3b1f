package harness_test

import (
	"fmt"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func background(command string) llmtest.Reply {
	return call("shell", map[string]any{"command": command, "background": true, "timeout": 0.05})
}

func TestTheModelIsToldOnceThatAJobEnded(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("export WORD=built"), background("until [ -e go ]; do sleep 0.02; done; echo $WORD-$((1+1)); false"), say("Started."),
		call("keys", map[string]any{"terminal": "job1"}), say("It failed."))
	r.does("build it")
	r.modelHeard("in the background, in terminal job1")
	r.write("go", "")
	r.until("the job's end", func() bool { return r.Status().Jobs[0].ExitCode == 1 })
	r.does("well?")
	r.modelHeard("built-2")
	told := strings.Count(fmt.Sprint(r.lastRequest().Messages), "in terminal job1 ended with exit 1")
	if told != 1 || len(r.Status().Jobs) > 0 {
		t.Errorf("the model was told %d times, and the status has %v", told, r.Status().Jobs)
	}
}

func TestTheModelIsToldWhatStoppedAJob(t *testing.T) {
	t.Parallel()
	r := auto(t, background("sleep 600"), shell("touch f"), say("Done."), background("sleep 601"), say("Again."), shell("sleep 602 &"), say("Once more."), say("Seen."))
	r.does("serve")
	r.do(harness.Rewind{Target: harness.Target{Step: 2}})
	if jobs := r.Status().Jobs; len(jobs) > 0 {
		t.Errorf("after a rewind the status has %v", jobs)
	}
	r.does("again")
	r.modelHeard("`sleep 600` in terminal job1 was stopped by a rewind")
	r.reopen()
	r.does("go on")
	r.modelHeard("`sleep 601` in terminal job1 was stopped by a restart")
	r.reopen()
	r.does("go on")
	r.modelHeard("Programs that ran in the background were stopped by a restart")
}

func TestAJobOutlivesARewindOfTheConversation(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("true"), background("sleep 600"), say("Done."))
	r.does("serve")
	r.do(harness.Rewind{Target: harness.Target{Step: 1, Scope: harness.ConversationOnly}})
	jobs := r.Status().Jobs
	if len(jobs) != 1 || jobs[0].State != recordings.Running {
		t.Errorf("the status has %v", jobs)
	}
}

func TestAStoppedJobIsWorthNoRequestOfItsOwn(t *testing.T) {
	t.Parallel()
	for _, start := range []llmtest.Reply{background("sleep 600"), shell("sleep 600 &")} {
		r := auto(t, start, say("Done."), say("Seen."))
		r.does("serve")
		r.reopen()
		r.does("")
		r.does("go on")
		r.modelHeard("stopped by a restart")
	}
}

func TestAJobsEndDoesNotOverruleALimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{Mode: harness.ModeAuto, MaxSteps: 1}, background("until [ -e go ]; do sleep 0.02; done"), say("Woken."))
	r.ok(r.Send("build it"))
	r.ends(recordings.Limited)
	r.write("go", "")
	r.until("the job's end", func() bool { return r.Status().JobEnded() })
	r.do(harness.Wake{})
	r.ends(recordings.Limited)
}
