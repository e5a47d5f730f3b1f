package tui

import (
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
)

// attach opens a second interface on a story's session.
func (s *story) attach() *story {
	other := &story{T: s.T, workspace: s.workspace, store: s.store, server: s.server, log: s.log}
	return other.open(Options{Session: other.dial(), Store: s.store, Attached: true})
}

func TestAnAttachedPersonAnswersWhatAlreadyWaits(t *testing.T) {
	ui := start(t, replies(edit("one", "two"), say("Done.")))
	other := ui.Enter("go").Sees("y run ·").attach()
	ui.Sees("visitor")
	other.Sees("attached", "❯ go", "- one", "+ two").Enter("y").Sees("Done.")
	ui.Sees("Done.").FileIs("notes.txt", "two\n")
}

func TestLeavingAnAttachedInterfaceLeavesTheSessionRunning(t *testing.T) {
	release := make(chan struct{})
	ui := start(t, replies(shell("touch made").Until(release), say("Done.")), auto)
	other := ui.Enter("go").Sees("thinking").attach()
	other.Press("ctrl+c").Sees("leaves the session running").Press("ctrl+c").Quits()
	close(release)
	ui.Sees("✓ shell  touch made", "Done.")
}

func TestASessionThatEndsBecomesItsReplay(t *testing.T) {
	ui := start(t, replies(shell("echo $((6*7))-out"), llmtest.Stall()), auto, func(_ *harness.Options, o *Options) { o.Attached = true })
	ui.Enter("go").Sees("│ 42-out", "thinking").Type("one more thing").close()
	ui.Sees("The session has ended", "Not sent: one more thing", "· replay", "step 1 of 1", "│ 42-out")
	ui.Press("r", "ctrl+t", "q").Quits()
}

func TestOnlyATakeoverHasThePanesSize(t *testing.T) {
	ui := start(t, nil).Resize(200, 40)
	other := ui.attach().Resize(70, 15)
	ui.Enter("!stty size").Sees("│ 40 120", "paused at step 1")
	other.Press("ctrl+t").AtPrompt().Enter("stty size").Sees("10 68").AtPrompt()
	ui.Sees("someone else has the shell")
	other.Press("ctrl+]")
	ui.SeesNo("someone else")
	ui.Enter("!echo back at $(stty size)").Sees("│ back at 40 120")
}
