package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"retake/recordings"
)

// historySessions is how many of a folder's other sessions the input's history reaches.
const historySessions = 20

// messages lists what the person has said on a branch, the oldest first.
func messages(t *recordings.Timeline) (said []string) {
	for _, step := range t.Steps {
		said = append(said, step.Messages()...)
	}
	return append(said, (&recordings.Step{Before: t.Pending}).Messages()...)
}

// browseEarlier goes on from the start of the history, into the folder's other
// sessions. Their logs are the only copy, so removing one removes its messages.
func (m *model) browseEarlier() tea.Cmd {
	m.input.whole = true
	store, current, workspace, draft := m.options.Store, m.recording.ID, m.workspace(), m.input.text()
	return func() tea.Msg {
		infos, _ := store.List() // a history is not worth an error
		infos = slices.DeleteFunc(infos, func(info recordings.Info) bool { return info.Workspace != workspace || info.ID == current })
		var said []string
		for _, info := range slices.Backward(infos[:min(len(infos), historySessions)]) {
			if rec, err := store.Read(info.ID); err == nil {
				said = append(said, messages(rec.Timeline(""))...)
			}
		}
		return then(func(m *model) tea.Cmd {
			if m.input.history = append(slices.Compact(said), m.input.history...); m.input.text() == draft {
				m.input.browse(1)
			}
			return nil
		})
	}
}

// showEarlierOutput puts the end of what the main terminal showed before a
// resume into its history. It is drawn apart, so none of its modes last.
func (m *model) showEarlierOutput() tea.Cmd {
	t := &m.timeline
	if t.Last().N == 0 {
		return nil
	}
	var standIns, recorded backlog
	for _, e := range t.entries[max(0, len(t.entries)-seekEntries):] {
		if action := t.action(e); action != nil {
			standIns.add(standInFrame(action))
		}
	}
	frames, shows, opened := m.recording.Frames(), m.recording.Shows(t.Tip), m.live.opened
	emulator, rule := m.terminals[0].emulator, m.Faint.Render("── resumed ──")
	if m.options.Attached {
		rule = m.Faint.Render("── attached ──")
	}
	return func() tea.Msg {
		for f, err := range frames {
			if err != nil || f.Time.After(opened) {
				break
			}
			if f.Terminal == "" && shows(f) {
				recorded.add(f)
			}
		}
		if recorded.size == 0 {
			recorded = standIns
		}
		lines := drawApart(recorded.take())
		if len(lines) == 0 {
			return nil
		}
		emulator.remember(append(lines, rule))
		return then(func(m *model) tea.Cmd { m.terminals[0].backlog.add(recordings.Frame{}); return nil })
	}
}

// drawApart returns the lines that some frames leave on a terminal of their own.
func drawApart(frames []recordings.Frame) (lines []string) {
	var e emulator
	defer e.close()
	shot := e.feed(frames)
	for i := range shot.length() {
		lines = append(lines, shot.line(i))
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}
