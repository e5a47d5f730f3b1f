package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
)

// The input pane holds the draft, and what was sent before.
type input struct {
	*field
	history []string
	whole   bool   // the history has the messages of other sessions too
	back    int    // how far into the history the draft is from
	stashed string // the draft from before that

	files     []string // of the workspace, for @
	listed    bool     // files is fresh, or on its way
	choice    int      // the highlighted suggestion
	dismissed bool     // suggestions stay shut until the next edit
}

func newInput() input { return input{field: newField("")} }

// browse moves through the history, further back if by is positive.
func (in *input) browse(by int) {
	back := in.back + by
	if back < 0 || back > len(in.history) {
		return
	}
	if in.back == 0 {
		in.stashed = in.text()
	}
	if in.back, in.dismissed = back, true; back == 0 {
		in.set(in.stashed)
	} else {
		in.set(in.history[len(in.history)-back])
	}
}

// take empties the draft into the history, and returns it.
func (in *input) take() string {
	text := in.text()
	if n := len(in.history); text != "" && (n == 0 || in.history[n-1] != text) {
		in.history = append(in.history, text)
	}
	in.set("")
	in.back, in.listed = 0, false
	return text
}

// edit takes a key or a paste for the draft.
func (m *model) edit(msg tea.Msg) tea.Cmd {
	in, name := &m.input, keyName(msg)
	row := in.area.LineInfo()
	switch {
	case name == "up" && in.empty() && len(m.live.status.Queued) > 0:
		return m.unqueue()
	case name == "up" && in.area.Line() == 0 && row.RowOffset == 0:
		if in.back == len(in.history) && !in.whole {
			return m.browseEarlier()
		}
		in.browse(1)
	case name == "down" && in.area.Line() == in.area.LineCount()-1 && row.RowOffset >= row.Height-1:
		in.browse(-1)
	default:
		in.update(msg)
		in.choice, in.dismissed = 0, false
	}
	return m.listFiles()
}

func (m *model) unqueue() tea.Cmd {
	return m.call(harness.Unqueue{}, func(r harness.Result, err error) tea.Cmd {
		m.input.giveBack(strings.Join(r.Messages, "\n"))
		return m.fail(err)
	})
}

// giveBack returns words to the draft, so that none are lost.
func (in *input) giveBack(text string) { in.set(strings.TrimSpace(text + "\n" + in.text())) }

// say calls a verb that carries the person's words, which come back if it fails.
func (m *model) say(verb harness.Verb, words string) tea.Cmd {
	return m.call(verb, func(_ harness.Result, err error) tea.Cmd {
		if err != nil {
			m.input.giveBack(words)
		}
		return m.fail(err)
	})
}

// submit acts on the draft: a command, a line for the shell, or a message.
func (m *model) submit(string) tea.Cmd {
	text := m.input.text()
	if name, arg, ok := splitCommand(text); ok {
		return m.command(name, arg)
	}
	if m.needsSetup() && !strings.HasPrefix(text, "!") {
		return m.setUp("")
	}
	if m.question() != nil && !strings.HasPrefix(text, "!") {
		return m.answerLine(text)
	}
	if strings.TrimSpace(text) == "" && !m.unfinished() {
		return nil
	}
	m.input.take()
	m.selectEntry(len(m.timeline.entries))
	if command, ok := strings.CutPrefix(text, "!"); ok {
		return m.runInShell(strings.TrimSpace(command))
	}
	return m.send(text)
}

func (m *model) send(text string) tea.Cmd {
	return m.say(harness.Send{Text: text}, text)
}

// splitCommand takes "/name arg" apart. A path such as /usr/bin is no command.
func splitCommand(text string) (name, arg string, ok bool) {
	rest, ok := strings.CutPrefix(text, "/")
	name, arg, _ = strings.Cut(rest, " ")
	return name, strings.TrimSpace(arg), ok && !strings.ContainsAny(name, "/.\n")
}

// invitation says what the empty input is for just now.
func (m *model) invitation() string {
	switch {
	case m.question() != nil:
		return "Answer above and press enter, or say what to do instead"
	case m.busy():
		return "A message now reaches the agent before its next step"
	case m.options.Record && m.live.status.Model == "":
		return "ctrl+t returns to the shell; /finish ends the demonstration"
	case m.needsSetup():
		return "No model is set; enter chooses one"
	case m.unfinished():
		return "Enter lets the agent go on, with or without a message"
	case m.timeline.Task != "":
		return "Say what comes next, or /rewind"
	}
	return "Give a task, or / for commands"
}

func (m *model) viewInput() ([]string, *tea.Cursor) {
	mark := "❯"
	if strings.HasPrefix(m.input.area.Value(), "!") {
		mark = "$"
	}
	if m.focus != onInput {
		lines, _ := m.input.view(m.Faint.Render(mark))
		return lines, nil
	}
	return m.input.view(m.Accent.Render(mark))
}
