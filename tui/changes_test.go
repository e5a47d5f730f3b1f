package tui

import (
	"fmt"
	"strings"
	"testing"

	"retake/internal/llm/llmtest"
)

func counted(replacements ...string) string {
	var text strings.Builder
	for n := 1; n <= 30; n++ {
		fmt.Fprintf(&text, "count = %d;\n", n)
	}
	return strings.NewReplacer(replacements...).Replace(text.String())
}

// reviewed is a turn that changed two places of a file, each by a command.
func reviewed(t *testing.T, later ...llmtest.Reply) *story {
	ui := start(t, append(replies(
		llmtest.Shell("sed -i.old 's/= 3;/= three;/' count.js; rm count.js.old").Thinking("Three reads better."),
		llmtest.Shell("sed -i.old 's/= 25;/= 二十五;/' count.js; rm count.js.old").Thinking("A quarter of a hundred."),
		llmtest.Say("Done."),
	), later...), auto)
	ui.Write("count.js", counted())
	return ui.Enter("spell them").Sees("1 file changed +2 −2 · count.js").Idle()
}

func TestReviewRevertCommentAndRewind(t *testing.T) {
	ui := reviewed(t, llmtest.Say("Noted."))
	ui.Enter("/diff").Sees("Three reads better.", "1/2").LooksLike("changes")
	ui.Press("down").Sees("A quarter of a hundred.").Press("enter").Sees("step 2 wrote count.js:25")
	ui.Press("D").Sees("2/2").Press("r").FileIs("count.js", counted("= 3;", "= three;")).SeesNo("二十五")
	ui.Sees("reverted count.js:25").Press("u").Sees("count = 二十五;", "undid the revert")
	ui.Sees("A quarter of a hundred.").Press("r").SeesNo("二十五").Sees("u undoes")
	ui.Press("c").Enter("use digits").Sees("❯ use digits", "send 1 comment").Press("s")
	ui.Sees("you reverted count.js:25", "Noted.").Idle()
	ui.ModelWasTold("The user reverted a change to count.js").ModelWasTold("On count.js:3: use digits")
	ui.Enter("/rewind 2").Sees("1 file will change").Enter("y").FileIs("count.js", counted("= 3;", "= three;", "= 25;", "= 二十五;"))
}

func TestAHunkThatNoLongerAppliesAndItsReplay(t *testing.T) {
	ui := reviewed(t).Resize(80, 24)
	ui.Enter("/changes").Sees("1/2")
	mine := counted("= 3;", "= mine;", "= 25;", "= 二十五;")
	ui.Write("count.js", mine)
	ui.Press("r").Sees("count.js:3 no longer applies", "step 1 and outside").FileIs("count.js", mine)

	past := (&story{T: t}).open(Options{Recording: ui.log.Snapshot(), Store: ui.store})
	past.Press("D").Sees("count = mine;").SeesNo("revert").Press("down", "enter").Sees("step 2 wrote count.js:25")
}

func TestARevertWaitsForTheStepAndFitsAnyWindow(t *testing.T) {
	ui := reviewed(t, llmtest.Stall())
	ui.Enter("more").Sees("thinking").Enter("/changes").Sees("Three reads better.")
	ui.Resize(1, 1).Press("down", "v").Resize(20, 6).Press("up", "g").Resize(120, 32)
	ui.Press("R").Sees("when the step under way has ended").Press("esc", "esc")
	ui.FileIs("count.js", counted()).Sees("you reverted count.js")
}

func TestATurnThatChangesNothingRepeatsNoTally(t *testing.T) {
	build := llmtest.Call("shell", `{"command":"until [ -e ../go ]; do sleep 0.02; done","background":true,"timeout":0.05}`)
	ui := start(t, replies(edit("one", "two"), build, say("Building."), say("Built."), edit("two", "three"), say("Edited."), say("Noted.")), auto)
	ui.Resize(120, 60).Enter("go").Sees("Building.").Idle().Write("../go", "")
	ui.Sees("Built.").Idle().Enter("more").Sees("Edited.").Idle()
	ui.Enter("!true").Sees("paused").Enter("well?").Sees("Noted.").Idle()
	if n := strings.Count(ui.Screen(), "1 file changed"); n != 2 {
		t.Errorf("two turns changed a file, and %d say so:\n%s", n, ui.Screen())
	}
}
