package tui

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
	"retake/recordings"
)

// AtPrompt waits for the person's shell to be ready for a command.
func (s *story) AtPrompt() *story {
	s.Helper()
	return s.Until("a prompt", func() bool {
		view := s.View()
		if view.Cursor == nil {
			return false
		}
		line := strings.TrimRight(strings.Split(s.Screen(), "\n")[view.Cursor.Y], " ")
		return strings.HasSuffix(line, "$") || strings.HasSuffix(line, "#")
	})
}

func TestTakingOverAndHandingBack(t *testing.T) {
	ui := start(t, replies(say("Noted.")))
	ui.Press("ctrl+t").Sees("you have the shell").AtPrompt().Enter("stty size").Sees("26 118").AtPrompt()
	ui.Resize(90, 20).Send(tea.PasteMsg{Content: "stty size"}).Press("enter").Sees("15 88").AtPrompt()
	ui.Press("ctrl+]").Sees("you shell  stty size").Enter("see that?").Sees("Noted.").ModelWasTold("15 88")
}

func TestTakingOverARunningProgram(t *testing.T) {
	ui := start(t, replies(shell("echo up-$((1+1)); until [ -e go ]; do sleep 0.02; done; read -p 'name? ' n; echo $n >name")), auto)
	ui.Enter("go").Sees("up-2").Press("ctrl+t").Sees("you have the shell").Write("go", "")
	ui.Sees("\n name?").Enter("sky").FileIs("name", "sky\n")
}

func TestVimFeelsLikeVim(t *testing.T) {
	testenv.Need(t, "vim")
	ui := start(t, nil)
	ui.Press("ctrl+t").AtPrompt().Enter("vim -u NONE -i NONE -N -c 'set mouse=a ttymouse=sgr' notes.txt").Sees("\n ~")
	ui.Type("oTwo").Sees("Two").Press("ctrl+c").SeesNo("INSERT")
	ui.Send(tea.MouseClickMsg{X: 2, Y: 3, Button: tea.MouseLeft}).Send(tea.MouseReleaseMsg{X: 2, Y: 3, Button: tea.MouseLeft})
	ui.Until("the cursor to follow the mouse", func() bool { c := ui.View().Cursor; return c != nil && c.X == 2 && c.Y == 3 })
	ui.Type("x").Enter(":wq").FileIs("notes.txt", "oe\nTwo\n")
}

func TestBangRunsOneCommand(t *testing.T) {
	start(t, nil).Enter("!echo mine >notes.txt").Sees("✓ you shell", "± notes.txt").FileIs("notes.txt", "mine\n")
}

func TestNamedTerminalsAreTabs(t *testing.T) {
	ui := start(t, replies(llmtest.Call("shell", map[string]string{"command": "echo serving-$((1+1))", "terminal": "web"}), say("Done.")), auto)
	ui.Enter("go").Sees("Terminal  web  Step", "│ serving-2").Idle().Press("tab", "tab", "left").SeesNo("│ serving-2")
}

func TestAPasswordIsOfferedAndNotStored(t *testing.T) {
	ui := start(t, replies(shell("read -s -p 'Password: ' p; echo ${#p} >length"), say("Done.")), auto)
	ui.Enter("go").Sees("a password is wanted", "ctrl+t").TerminalGets("\a").Press("ctrl+t").Sees("is not stored")
	ui.Enter("hunter22").FileIs("length", "8\n").AtPrompt().Press("ctrl+]").Sees("enter go on", "the text was not recorded").Press("enter").Sees("Done.").Idle()
	files := os.DirFS(ui.store.SessionDir(ui.log.ID()))
	ui.must(fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if data, _ := fs.ReadFile(files, name); strings.Contains(string(data), "hunter22") {
			t.Errorf("%s holds the password", name)
		}
		return err
	}))
}

func TestKeysTypedBeforeTheStartReachTheShell(t *testing.T) {
	ui := (&story{T: t, early: "pwd\npwd\n"}).live(nil, func(_ *harness.Options, o *Options) { o.Record = true })
	ui.Sees("2 steps")
}

func TestRecordingADemonstration(t *testing.T) {
	ui := start(t, nil, func(h *harness.Options, o *Options) {
		h.Model, h.Settings = nil, recordings.Settings{Check: "grep -q two notes.txt"}
		o.Record, o.Task = true, "make it two"
	})
	ui.Sees("● recording").AtPrompt().Enter("# A wrong start.").Sees("   # A wrong start.").AtPrompt().Enter("false").Sees("1 step").AtPrompt()
	ui.Press("f9").Sees("NOT RECORDING", "f9 resumes").Press("f9").Sees("● recording").AtPrompt().Enter("echo two >notes.txt").Sees("2 steps").AtPrompt()
	ui.Press("ctrl+]", "tab", "up", "m").Sees("marked as a mistake").Press("down", "#").Enter("Write it.").Sees("2 Write it.")
	ui.Press("ctrl+t").AtPrompt().Press("ctrl+d").Sees("check passed", "Your final answer").Enter("It is two.").Sees("The outcome").Press("enter").Quits()

	line := ui.log.Snapshot().Timeline("")
	if line.Outcome.Status != recordings.Passed || line.Last().Reply.Text != "It is two." || !line.Steps[1].Mistake || line.Steps[1].Thought != "A wrong start." {
		t.Errorf("the outcome is %+v, the answer %q and the first step %+v", line.Outcome, line.Last().Reply.Text, line.Steps[1])
	}
}

func demonstration(check string) setting {
	return func(h *harness.Options, o *Options) { h.Settings.Check, o.Record, o.Task = check, true, "a task" }
}

func TestADemonstratorSeesTheCheckRunAndFail(t *testing.T) {
	ui := start(t, nil, demonstration("echo testing-$((1+1)); until [ -e go ]; do sleep 0.02; done; echo error-$((2+2)); false"))
	ui.Resize(80, 24).Sees("● recording").AtPrompt().Enter("exit").Sees("Running the check", "testing-2").SeesNo("● recording")
	ui.Write("go", "")
	ui.Sees("Your final answer", "check failed", "error-4")
}

func TestADemonstratorCanStopTheCheck(t *testing.T) {
	ui := start(t, nil, demonstration("echo testing-$((1+1)); sleep 600"))
	ui.Sees("● recording").AtPrompt().Enter("exit").Sees("testing-2").Press("ctrl+c").Sees("Your final answer")
}

func TestTakingOverDuringTheCheck(t *testing.T) {
	ui := start(t, replies(say("Done.")), func(h *harness.Options, _ *Options) { h.Settings.Check = "echo testing-$((1+1)); sleep 600" })
	ui.Enter("go").Sees("testing-2").Press("ctrl+t").AtPrompt().Enter("echo mine >notes.txt").FileIs("notes.txt", "mine\n")
}

func TestTakingOverAfterARewindClosedTheTerminalOnShow(t *testing.T) {
	ui := start(t, replies(llmtest.Call("shell", map[string]string{"command": "echo serving-$((1+1))", "terminal": "web"}), say("Done.")), auto)
	ui.Enter("go").Sees("│ serving-2", "Done.").Idle().Enter("/rewind 0").Sees("y go back").Enter("y").Sees("branch 2 of 2")
	ui.Press("ctrl+t").AtPrompt().Enter("echo mine >notes.txt").FileIs("notes.txt", "mine\n")
}

func TestABangThatMustWaitShowsAsQueued(t *testing.T) {
	ui := start(t, replies(shell("rm notes.txt"), shell("touch other")))
	ui.Enter("go").Sees("y run ·").Enter("!ls -l notes.txt").Sees("$ ls -l notes.txt", "queued · runs after this step")
	ui.Enter("y").Sees("you shell  ls -l notes.txt", "? shell  touch other").SeesNo("queued ·")
}

func TestBackingOutOfTheVerdictKeepsTheAnswer(t *testing.T) {
	ui := start(t, nil, demonstration(""))
	ui.Sees("● recording").AtPrompt().Enter("exit").Sees("Your final answer").Enter("A long account.").Sees("The outcome")
	ui.Press("esc").SeesNo("A long account.").Enter("/finish").Sees("❯ A long account.")
}

func TestHandingBackAFailedTakeoverLeavesNoTrace(t *testing.T) {
	ui := start(t, replies(say("Done.")), func(h *harness.Options, _ *Options) { h.Settings.Check = "true" })
	ui.Enter("go").Sees("check passed").Idle().Press("tab", "right").Keys(keyPress("ctrl+t"), keyPress("ctrl+]")).Sees("is closed")
	ui.Press("tab", "left", "ctrl+t").AtPrompt().Enter("exit").Sees("Say what comes next")
}

func TestARewindWithdrawsThePasswordOffer(t *testing.T) {
	ui := start(t, replies(shell("read -s -p 'Password: ' p")), auto)
	ui.Enter("go").Sees("a password is wanted", "enter go on").Enter("/rewind 0").Sees("y go back").Enter("y").Sees("branch 2 of 2").Idle()
	ui.Press("ctrl+t").AtPrompt().Sees("Each command becomes a step")
}
