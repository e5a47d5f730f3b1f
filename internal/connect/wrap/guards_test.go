package wrap_test

import (
	"slices"
	"testing"

	"retake/harness/agent"
	"retake/internal/config"
	"retake/internal/connect/wrap"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func TestALoopIsLoggedAndTheTrafficStaysAsItIs(t *testing.T) {
	r := newRig(t, chat, func(s *agent.Setup, _ *wrap.Options) { s.Settings.Guards.Loops = true }, bash("true").Times(10), llmtest.Say("Done."))
	r.has(r.start("go")(), "Done.")
	r.has(string(r.server.Bodies()[10]), "!in a loop")
	noticed := func(e *recordings.Event) bool { return e.Gate != nil && e.Gate.Name == "loop" }
	if !slices.ContainsFunc(r.Agent.Log.Snapshot().Events, noticed) {
		t.Error("the log does not tell of the loop")
	}
	if r.driver.MayStop() {
		t.Error("replies are held")
	}
}

func TestAHookOnTheShellJudgesAnyAgentsCommands(t *testing.T) {
	r := newRig(t, chat, func(s *agent.Setup, _ *wrap.Options) {
		s.Settings.Hooks = []config.Hook{{When: "before", Tool: "shell", Command: `! grep '"runs":"touch wrong"'`}}
	}, bash("touch wrong"), bash("touch right"), llmtest.Say("Done."))
	r.start("go")()
	if r.exists("wrong") || !r.exists("right") {
		t.Error("the wrong commands ran")
	}
}

func TestTheReviewerJudgesAnAgentsCalls(t *testing.T) {
	reviewer := llmtest.New(t, llmtest.Say(`{"confidence":0,"reason":"no","thought":"Leave it."}`))
	r := newRig(t, chat, func(s *agent.Setup, _ *wrap.Options) {
		s.Settings.BaseURL, s.Settings.Reviewer, s.Settings.Guards.Confidence = reviewer.URL, llmtest.Name, 0.5
	}, bash("touch wrong"), llmtest.Say("Done."))
	r.start("go")()
	r.has(r.lastUpstream(), "Leave it.")
	if r.exists("wrong") {
		t.Error("the command ran")
	}
}
