package tui

import "testing"

func TestAPasteWithoutMarksIsOneDraft(t *testing.T) {
	ui := start(t, replies(shell("rm notes.txt"), say("Done.")))
	ui.Burst("go\r").Sees("waiting for you")
	ui.Burst(numbered("y\tline %d\r", 200)).Sees("\n ❯ [paste 1: 200 lines]", "waiting for you").Press("ctrl+c")
	ui.Press("tab").Burst(numbered("y %d\r\n", 20)).Sees("\n ❯ [paste 1: 20 lines]", "waiting for you").Press("ctrl+c")
	ui.Burst(numbered("line %d\r", 30)).Sees("\n ❯ [paste 1: 30 lines]")
	ui.Press("enter").Sees("Done.")
	ui.ModelWasTold(`line 1\nline 2\n`).FileIs("notes.txt", "one\n")
}

func TestWordsRefuseAndAreTheReason(t *testing.T) {
	for name, typing := range map[string]func(*story, string) *story{
		"slowly":          (*story).Enter,
		"at once":         func(ui *story, words string) *story { return ui.Burst(words + "\r") },
		"in the timeline": func(ui *story, words string) *story { return ui.Press("tab").Enter(words) },
	} {
		t.Run(name, func(t *testing.T) {
			lines := []string{"you should stop", "yes but wait", "also the docs", "explain it", "now stop", "why"}
			ui := start(t, replies(shell("rm notes.txt").Times(len(lines)), say("Done."))).Enter("go")
			for _, words := range lines {
				typing(ui.Sees("a always"), words).Sees("you refused: " + words)
			}
			ui.Sees("Done.").ModelWasTold("you should stop").FileIs("notes.txt", "one\n")
		})
	}
}

func TestALetterIsTextUntilEnter(t *testing.T) {
	ui := start(t, replies(shell("touch made"), shell("rm notes.txt"), say("Done.")))
	ui.Enter("go").Sees("a always").Press("enter").Sees("then enter").Type("y").Sees("\n ❯ y", "enter run", "? shell  touch made")
	ui.Send(keyPress("enter")).Sees("✓ shell  touch made", "? shell  rm notes.txt")
	ui.Enter("n").Sees("you refused", "Done.").FileIs("notes.txt", "one\n")
}

func TestAYesBegunBeforeTheQuestionDoesNotAnswerIt(t *testing.T) {
	release := make(chan struct{})
	ui := start(t, replies(shell("rm notes.txt").Until(release), say("Done.")))
	ui.Enter("go").Type("ye")
	close(release)
	ui.Sees("waiting for you").Enter("s").Sees("enter again", "? shell").FileIs("notes.txt", "one\n")
	ui.Press("enter").Sees("Done.").FileIs("notes.txt", "")
}

func TestWordsDoNotConfirmARewind(t *testing.T) {
	ui := twoWrites(t).Press("up", "up", "r").Sees("go back").Enter("you can fix it")
	ui.SeesNo("go back").Sees("\n ❯ you can fix it").SeesNo("branch 2").FileIs("notes.txt", "second\n")
}
