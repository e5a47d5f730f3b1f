package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/recordings"
)

func (m *model) togglePrivate(string) tea.Cmd {
	return m.do(harness.PauseRecording{Paused: !m.live.status.Person.Paused})
}

func (m *model) draftThoughts(string) tea.Cmd {
	return m.await("Drafting the missing thoughts", harness.DraftThoughts{}, nil)
}

// awaitCheck shows the check that runs once a demonstrator has left the shell.
// The final question takes the place of its sheet.
func (m *model) awaitCheck() {
	m.terminals.named(checkTerminal)
	m.watchTerminal(checkTerminal)
	m.focus, m.inspector.tab, m.sheet = onInspector, tabTerminal, &wait{"Running the check", m.interrupt()}
}

// finish asks for a demonstration's final answer and its outcome, and then quits.
func (m *model) finish(string) tea.Cmd {
	help, checked := "What would you tell the person who set this task?", m.live.status.Person.Checked
	if checked != nil {
		lines := []string{outcomeText(checked)}
		if checked.Status == recordings.Failed {
			lines = append(lines, telling(checked.Output, true, m.width-4)...)
		}
		help = strings.Join(append(lines, help), "\n")
	}
	return m.ask("Your final answer", help, m.live.answer, func(answer string) tea.Cmd {
		m.live.answer = answer
		end := func(status recordings.Status) func() tea.Cmd {
			return func() tea.Cmd {
				return m.await("Finishing", harness.Finish{Answer: answer, Status: status}, func(harness.Result) tea.Cmd { return tea.Quit })
			}
		}
		p := &picker{title: "The outcome", choices: []choice{
			{"passed", "the task is done", end(recordings.Passed)},
			{"failed", "the task is not done", end(recordings.Failed)},
			{"done", "finished, with nothing to judge it by", end(recordings.Done)},
		}}
		if m.sheet = p; checked != nil && checked.Status != recordings.Passed {
			p.cursor = 1
		}
		return nil
	})
}
