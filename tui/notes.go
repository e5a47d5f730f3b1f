package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/paint"
	"retake/recordings"
)

func (m *model) note(step *recordings.Step, note recordings.Note) tea.Cmd {
	return m.do(harness.Note{Step: step.N, Note: note})
}

func (m *model) pin(string) tea.Cmd {
	return m.withStep(func(step *recordings.Step) tea.Cmd { return m.note(step, recordings.Note{Pin: new(!step.Pinned)}) })
}

func (m *model) markMistake(string) tea.Cmd {
	return m.withStep(func(step *recordings.Step) tea.Cmd { return m.note(step, recordings.Note{Mistake: new(!step.Mistake)}) })
}

func (m *model) noteThought(text string) tea.Cmd {
	return m.withStep(func(step *recordings.Step) tea.Cmd {
		set := func(text string) tea.Cmd { return m.note(step, recordings.Note{Thought: &text}) }
		if text != "" {
			return set(text)
		}
		return m.ask(fmt.Sprint("The thought of step ", step.N), "Exports use it. It changes nothing that a model was sent.", step.Thought, set)
	})
}

func (m *model) tag(name string) tea.Cmd {
	return m.askUnless(name, "Tag this session", "", func(name string) tea.Cmd {
		note, did := recordings.Note{Tag: name}, "tagged "
		if slices.Contains(m.recording.Tags(), name) {
			note, did = recordings.Note{Untag: name}, "removed the tag "
		}
		m.tell(did + name)
		return m.note(m.timeline.Steps[0], note)
	})
}

// showRequirements lists the running tab.
func (m *model) showRequirements(string) tea.Cmd {
	c := &confirmation{title: "What the model says the task requires"}
	for _, item := range m.tab.Items {
		mark := m.Faint.Render("○ ")
		if item.Done {
			mark = m.Good.Render("✓ ")
		}
		c.body = append(c.body, mark+paint.OneLine(item.Text))
	}
	m.sheet = c
	return nil
}

// drop takes the selected step out of later requests.
func (m *model) drop(string) tea.Cmd {
	return m.withStep(func(step *recordings.Step) tea.Cmd {
		return m.do(harness.Drop{Step: step.N})
	})
}

func (m *model) editSummary(string) tea.Cmd {
	m.window.Update(m.timeline.Timeline)
	summary := m.window.Summary()
	if summary == nil {
		return m.tell("there is no summary yet; /compact makes one")
	}
	return m.ask(fmt.Sprintf("The summary of steps 1–%d", summary.Through), "Later requests send it as you leave it.", summary.Text, func(text string) tea.Cmd {
		if text == summary.Text {
			return nil
		}
		return m.do(harness.EditSummary{Text: text})
	})
}

// expand undoes the selected compaction, or else the last that still holds.
func (m *model) expand(string) tea.Cmd {
	selected, undone := m.timeline.selected().event, map[recordings.ID]bool{}
	if selected != nil && selected.Compaction == nil {
		selected = nil
	}
	for _, e := range slices.Backward(m.timeline.Compactions) {
		undone[e.Compaction.Undo] = true
		if e.Compaction.Undo == 0 && !undone[e.ID] && (e == selected || selected == nil || m.timeline.follow) {
			return m.do(harness.UndoCompaction{ID: e.ID})
		}
	}
	return m.tell("there is no summary or shortening to undo")
}
