package tui

import (
	"context"
	"testing"

	"retake/harness"
	"retake/recordings"
)

func TestAskLeadsToTheStepsThatItCites(t *testing.T) {
	ui := start(t, replies(shell("echo first"), shell("echo second"), say("Done.")), auto, func(_ *harness.Options, o *Options) {
		o.Ask = func(_ context.Context, rec *recordings.Recording, branch, question string) (Answer, error) {
			return Answer{Text: question + " Because of: " + rec.Timeline(branch).Task, Steps: []int{2, 1}, Model: "reader"}, nil
		}
	})
	ui.Enter("write").Sees("Done.").Idle().Enter("/ask why?").Sees("why? Because of: write", "a model's reading · reader", "2  shell echo second")
	ui.Press("down", "enter").SeesNo("a model's reading").Press("e").Sees("Edit step 1")
}

func TestTheContextTabEditsThePrompt(t *testing.T) {
	ui := twoWrites(t, say("Aye.")).Press("up", "6").Sees("request 2").Press("e").Sees("from step 2 on", "tool shell")
	ui.Press("enter").Enter(" Talk like a sailor.").Sees("1 file will change").Enter("y")
	ui.Sees("branch 2 of 2", "you edited the prompt", "enter go on").FileIs("notes.txt", "first\n").Sees("the next request").SeesNo("cached")
	ui.Press("enter").Sees("Aye.").ModelWasTold("Talk like a sailor.")
}
