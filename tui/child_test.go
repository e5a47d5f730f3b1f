package tui

import (
	"testing"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/llm/llmtest"
)

// withChildren opens the interface on a whole agent, since a bare session has no task tool.
func withChildren(t *testing.T, mode harness.Mode, replies ...llmtest.Reply) *story {
	t.Setenv("HOME", t.TempDir())
	s := &story{T: t, workspace: t.TempDir(), server: llmtest.New(t, replies...)}
	setup := agent.Setup{Workspace: s.workspace, Home: agent.Home{Config: t.TempDir(), Data: t.TempDir()}, Model: s.server.Model()}
	setup.Settings.Mode = string(mode)
	s.Write("notes.txt", "one\n")
	a, err := setup.Start(t.Context())
	s.must(err)
	s.Cleanup(func() { s.must(a.Close()) })
	s.store, s.log = setup.Store(), a.Log
	liveStories.Store(t.Name(), true)
	o := Options{Session: a.Session, Store: s.store}
	if overSocket {
		o.Session = s.dial()
	}
	return s.open(o)
}

func writer(prompt string) llmtest.Reply {
	return llmtest.Call("task", map[string]any{"prompt": prompt, "write": true})
}

func TestAChildAsksInItsParentsTimelineAndIsReplayedThere(t *testing.T) {
	ui := withChildren(t, harness.ModeAsk, writer("count on"), edit("one", "two"), say("It says two."), say("Done."))
	ui.Enter("go").Sees("? task  count on", "sub-agent 1 · may write", "? edit  notes.txt", "+ two").Enter("y")
	ui.Sees("✓ task  count on", "It says two.", "Done.").Idle().FileIs("notes.txt", "two\n")
	ui.Enter("/child").Sees("sub-agent 1 · < steps out", "❯ count on", "replay").Press("<").Sees("❯ go")

	past := (&story{T: t}).open(Options{Recording: ui.log.Snapshot(), Store: ui.store})
	past.Press("G", ">").Sees("❯ count on").Press("q").Sees("❯ go")
}

func TestAPersonStepsIntoAChildAndRewindsIt(t *testing.T) {
	ui := withChildren(t, harness.ModeAuto, writer("count on"), edit("one", "wrong"), llmtest.Stall(), edit("one", "two"), say("It says two."), say("Done."))
	ui.Enter("go").FileIs("notes.txt", "wrong\n").Sees("1 step").Until("the stall", func() bool { return len(ui.server.Requests()) == 3 })
	ui.Press(">").Sees("❯ count on", "thinking").Enter("/rewind 0").Sees("y go back").Enter("y").FileIs("notes.txt", "one\n")
	ui.Sees("branch 2 of 2").Press("ctrl+c").Enter("count to two").Sees("The session has ended")
	ui.Press("<").Sees("❯ go", "It says two.", "Done.").FileIs("notes.txt", "two\n")
}

func TestAChildsHunkLeadsToTheChild(t *testing.T) {
	both := shell("true").Call("task", `{"prompt":"count on","write":true}`)
	ui := withChildren(t, harness.ModeAuto, both, edit("one", "two"), say("It says two."), say("Done."))
	ui.Enter("go").Sees("Done.").Idle().Enter("/changes").Sees("step 1 · task", "It says two.")
	ui.Press("enter", ">").Sees("❯ count on")
}
