package tui

import (
	"fmt"

	"retake/harness"
	"retake/internal/view/paint"
)

// editPrompt offers the system prompt and the tools' descriptions of the request that the Context tab shows.
func (d debugger) editPrompt() {
	t := d.timeline
	n, settings := len(t.Steps), t.Settings
	if !t.follow {
		n = max(1, t.subject().n)
	}
	if n < len(t.Steps) {
		settings = t.Steps[n].Settings
	}
	if settings == nil {
		d.tell("there is no prompt until the first message is sent")
		return
	}
	p := d.pick(fmt.Sprint("Edit the prompt, from step ", n, " on"))
	offer := func(label, tool, was string) {
		p.add(label, paint.OneLine(was), func() {
			d.ask("Edit "+label, editHelp, was, func(text string) {
				if text != was {
					d.applyPrompt(harness.EditPrompt{Step: n, Tool: tool, Text: text})
				}
			})
		})
	}
	offer("the system prompt", "", settings.System)
	for _, tool := range settings.Tools {
		offer("tool "+paint.OneLine(tool.Name), tool.Name, tool.Description)
	}
}

func (d debugger) applyPrompt(edit harness.EditPrompt) {
	if edit.Step == len(d.timeline.Steps) {
		d.session.do(edit)
		return
	}
	d.retake("Change the prompt before step ", edit.Step, func(to harness.Target) harness.Verb {
		edit.KeepFiles, edit.Previewed = to.Scope == harness.ConversationOnly, to.Previewed
		return edit
	})
}
