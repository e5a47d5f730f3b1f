package tui

import "testing"

func TestUndoKeepsWhatThePersonChangedBeforeTheTurn(t *testing.T) {
	ui := twoWrites(t, shell("echo third >notes.txt"), say("Again.")).Press("esc")
	ui.Write("mine.txt", "mine")
	ui.Enter("more").Sees("Again.").Idle().Enter("/undo").Sees("1 file will change").Enter("y")
	ui.Sees("\n ❯ more").FileIs("notes.txt", "second\n").FileIs("mine.txt", "mine")
}

func TestAskingAgainListsNoChangeThatStays(t *testing.T) {
	ui := twoWrites(t, say("Again."), say("Anew.")).Press("esc")
	ui.Write("mine.txt", "mine")
	ui.Enter("more").Sees("Again.").Idle().Enter("/retry").Sees("Anew.").FileIs("mine.txt", "mine")
}

func TestARewindSaysWhatItKeepsAndCanKeepNothing(t *testing.T) {
	ui := twoWrites(t).Press("esc")
	ui.Write("notes.txt", "mine\n")
	ui.Enter("/rewind 1").Sees("Kept whole", "No file changes").Enter("x").Sees("1 file will change")
	ui.Write("unlisted.txt", "mine")
	ui.Enter("y").Sees("changed after the preview").FileIs("unlisted.txt", "mine").FileIs("notes.txt", "mine\n")
}
