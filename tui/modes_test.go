package tui

import (
	"encoding/json"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/internal/policy/guard"
)

func TestShiftTabCyclesTheModes(t *testing.T) {
	start(t, nil).Press("shift+tab").Sees("edits mode").Press("shift+tab").Sees("plan mode").Press("shift+tab").Sees("ask mode")
}

func TestAPlanIsEditedAndBecomesAChecklist(t *testing.T) {
	plan := numbered("Line %d of what I found.\n\n", 30) + "1. Make a.txt\n2. Look at it"
	ui := start(t, replies(shell("touch early"), say(plan), say("[x] 1"), llmtest.Stall()),
		func(h *harness.Options, _ *Options) { h.Gates = append(h.Gates, &guard.Checklist{}) })
	ui.Enter("/plan make a file").Sees("2. Look at it", "y go ahead").ModelWasTold("plan mode only reads")
	ui.Enter("e").Sees("Edit the plan").Enter(" twice").Sees("approved the plan", "✓ Make a.txt", "○ Look at it twice", "plan 1/2")
	ui.Sees("Steps of the plan are open")
}

func TestAPlansWorkBelongsToTheTaskAndNotToTheApproval(t *testing.T) {
	ui := start(t, replies(say("1. Count on"), edit("one", "two"), say("Done.")))
	ui.Enter("/plan count").Sees("y go ahead").Enter("a").Sees("Done.").Idle().Enter("/changes").Sees("changes · count")
	ui.reopen(ui.store.Resume).Press("up").Sees("\n ❯ count")
}

func TestAnApprovalShowsContextAndAllOfAWrite(t *testing.T) {
	content, _ := json.Marshal(numbered("row %d.\n", 100))
	saved := make(chan string, 1)
	ui := start(t, replies(llmtest.Call("write", `{"path":"rows.txt","content":`+string(content)+`}`),
		llmtest.Call("edit", `{"path":"rows.txt","old":"absent","new":"x"}`),
		llmtest.Call("edit", `{"path":"rows.txt","old":"row 50.","new":"middle"}`), say("Done.")),
		func(h *harness.Options, _ *Options) {
			h.SaveRule = func(rule string) error {
				saved <- rule
				return nil
			}
		})
	ui.Enter("go").Sees("row 99.", "rows.txt · +100", "y run").Press("pgup", "pgup", "pgup", "pgup", "pgup", "pgup").Sees("+ row 1.")
	ui.Press("ctrl+o").Enter("y").Sees("preview refused", "row 48.", "+ middle", "row 52.", "this project").Enter("p").Sees("Done.")
	if rule := <-saved; rule != "edit(**)" {
		t.Errorf("saved %q", rule)
	}
}

func TestARuleForOneCommandDoesNotRepeatIt(t *testing.T) {
	start(t, replies(shell("echo two >>notes.txt"))).Enter("go").Sees("a always this exact command")
}
