package tui

import (
	"fmt"
	"slices"

	"retake/harness"
	"retake/recordings"
)

// notes has the commands that annotate steps, and that shape the context.
type notes struct{ panes }

func (n notes) actions() []action {
	onStep := n.timeline.onStep
	return []action{
		{"compact", "", 0, n.compact, "summarise the oldest steps now; add what to keep in mind"},
		{"summary", "", 0, do(n.editSummary), "read or edit the summary"},
		{"expand", "u", onPanes, do(n.expand), "undo a summary, a shortening or a drop"},
		{"pin", "p", onPanes, onStep(n.pin), "keep a step whole in the context, or unpin it"},
		{"drop", "d", onPanes, onStep(n.drop), "take a step's output out of the context"},
		{"thought", "#", onPanes, onStep(n.thought), "add or change a step's thought, without branching"},
		{"mistake", "m", onPanes, onStep(n.mistake), "mark a step as a mistake, not to be trained on"},
		{"tag", "", 0, n.asking("Tag this session", n.tag), "add or remove a tag of this session"},
	}
}

func (n notes) compact(focus string) { n.session.do(harness.Compact{Focus: focus}) }

func (n notes) pin(step *recordings.Step, _ string) {
	n.session.do(harness.Note{Step: step.N, Note: recordings.Note{Pin: new(!step.Pinned)}})
}

func (n notes) drop(step *recordings.Step, _ string) { n.session.do(harness.Drop{Step: step.N}) }

func (n notes) mistake(step *recordings.Step, _ string) {
	n.session.do(harness.Note{Step: step.N, Note: recordings.Note{Mistake: new(!step.Mistake)}})
}

func (n notes) thought(step *recordings.Step, text string) {
	set := func(text string) { n.session.do(harness.Note{Step: step.N, Note: recordings.Note{Thought: &text}}) }
	if text != "" {
		set(text)
		return
	}
	n.ask(fmt.Sprint("The thought of step ", step.N), "Exports use it. It changes nothing that a model was sent.", step.Thought, set)
}

func (n notes) tag(name string) {
	note, remark := toggleTag(n.session.Tags(), name)
	n.session.then(harness.Note{Note: note}, func(harness.Result) { n.tell(remark) })
}

// toggleTag returns the note that adds or removes a tag, and what to say once it has.
func toggleTag(tags []string, tag string) (recordings.Note, string) {
	if slices.Contains(tags, tag) {
		return recordings.Note{Untag: tag}, "removed #" + tag
	}
	return recordings.Note{Tag: tag}, "tagged #" + tag
}

func (n notes) editSummary() {
	summary := n.timeline.context().Summary()
	if summary == nil {
		n.tell("there is no summary yet; /compact makes one")
		return
	}
	n.ask(fmt.Sprintf("The summary of steps 1–%d", summary.Through), "Later requests send it as you leave it.", summary.Text, func(text string) {
		if text != summary.Text {
			n.session.do(harness.EditSummary{Text: text})
		}
	})
}

// expand undoes the selected compaction, or else the last that still holds.
func (n notes) expand() {
	selected, undone := n.timeline.selected().event, map[recordings.ID]bool{}
	takesLast := selected == nil || selected.Compaction == nil || n.timeline.follow
	for _, e := range slices.Backward(n.timeline.Compactions) {
		undone[e.Compaction.Undo] = true
		if e.Compaction.Undo == 0 && !undone[e.ID] && (e == selected || takesLast) {
			n.session.do(harness.UndoCompaction{ID: e.ID})
			return
		}
	}
	n.tell("there is no summary or shortening to undo")
}
