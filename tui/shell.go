package tui

import (
	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"retake/harness"
	"retake/internal/paint"
)

// The agent's shells are never smaller than this, however small their pane:
// programs cut what they print to fit, and the model would lose it.
const (
	shellColumns = 80
	shellRows    = 20
)

// fitShell keeps the shells the size of their pane. A draft that grows does not count.
func (m *model) fitShell() tea.Cmd {
	if m.live == nil {
		return nil
	}
	// Looking on changes nothing for the agent.
	if m.options.Attached && m.focus != onShell && m.live.size == [2]int{} {
		return nil
	}
	area := m.layout().inspector
	size := [2]int{area.width, max(1, m.height-m.headerHeight()-4)}
	if m.focus != onShell {
		size = [2]int{max(size[0], shellColumns), max(size[1], shellRows)}
	}
	if size == m.live.size {
		return nil
	}
	m.live.size = size
	return m.do(harness.Resize{Cols: size[0], Rows: size[1]})
}

func (m *model) takeOver(string) tea.Cmd {
	if m.live.status.Activity == harness.Checking && m.terminal().name == checkTerminal {
		m.watchTerminal("")
	}
	name := m.terminal().name
	return m.enterShell(harness.Takeover{Terminal: name})
}

func (m *model) enterShell(take harness.Verb) tea.Cmd {
	m.focus, m.inspector.tab = onShell, tabTerminal
	m.selectEntry(far)
	m.terminal().back = 0
	return tea.Batch(m.fitShell(), m.call(take, func(_ harness.Result, err error) tea.Cmd {
		if err != nil {
			m.focus, m.live.handBacks = onInput, 0 // no status will confirm one
		}
		return m.fail(err)
	}))
}

func (m *model) handBack(string) tea.Cmd {
	if m.focus != onShell {
		return nil
	}
	m.focus, m.zoomed = onInput, false
	m.live.handBacks++
	return m.do(harness.HandBack{})
}

// typeInShell passes on a key, a paste or a mouse event.
func (m *model) typeInShell(msg tea.Msg) tea.Cmd {
	t := m.terminal()
	t.back = 0
	l, emulator := m.live, t.emulator
	return l.inTurn(func() tea.Msg {
		keys := emulator.encode(msg)
		if len(keys) == 0 {
			return nil
		}
		_, err := l.client.Do(l.ctx, harness.Type{Keys: keys})
		return failure(err)
	})
}

func (m *model) pointInShell(msg tea.MouseMsg, x, y int) tea.Cmd {
	at := uv.Mouse(msg.Mouse())
	at.X, at.Y = x, y
	switch msg.(type) {
	case tea.MouseClickMsg:
		return m.typeInShell(uv.MouseClickEvent(at))
	case tea.MouseReleaseMsg:
		return m.typeInShell(uv.MouseReleaseEvent(at))
	case tea.MouseWheelMsg:
		return m.typeInShell(uv.MouseWheelEvent(at))
	}
	return m.typeInShell(uv.MouseMotionEvent(at))
}

func (m *model) runInShell(command string) tea.Cmd {
	if command == "" {
		return m.takeOver("")
	}
	m.inspector.tab, m.inspector.terminal = tabTerminal, 0
	if m.busy() {
		m.live.commands = append(m.live.commands, command)
		delete(m.timeline.drawn, len(m.timeline.entries))
	}
	return m.say(harness.RunCommand{Command: command}, "!"+command)
}

// takePerson follows the session's view of who has the shell.
func (m *model) takePerson(before harness.Status) tea.Cmd {
	was, is := before.Person, m.live.status.Person
	switch {
	case !was.InShell || is.InShell:
	case m.live.handBacks > 0: // the person may have taken over again since
		m.live.handBacks--
	case m.focus == onShell:
		m.focus = onInput
	}
	switch {
	case is.Exited && !was.Exited && m.options.Record:
		m.focus = onInput
		return m.finish("")
	case is.InShell && m.options.Record && m.live.status.Activity == harness.Checking && before.Activity != harness.Checking:
		m.awaitCheck()
	case is.Password && !was.Password && m.focus != onShell:
		m.watchTerminal(is.Terminal)
		return m.ring("A command asks for a password.")
	}
	return nil
}

// personState stands for the session's state while a person's matters more.
func (m *model) personState() string {
	switch person := m.live.status.Person; {
	case person.Paused:
		return (paint.Bold + paint.Reverse + m.Warn).Render(" ‖ NOT RECORDING ")
	case person.Password && m.focus != onShell:
		return (paint.Bold + m.Warn).Render("? a password is wanted") + m.Muted.Render(" ctrl+t to type it")
	case m.options.Record && m.focus == onShell:
		return m.Join(m.Bad.Render("● recording"), m.Muted.Render(paint.Plural(m.timeline.Last().N, "step")))
	case m.focus == onShell:
		return m.Accent.Render("● you have the shell")
	}
	return ""
}

func (m *model) viewShellHint() string {
	person := m.live.status.Person
	hint := "Each command becomes a step, and the model is told of it."
	if m.options.Record {
		hint = "# starts a thought · f9 pauses the recording · exit finishes"
	}
	switch {
	case person.Paused:
		hint = "f9 resumes the recording"
	case person.Password:
		hint = "What you type at this prompt is not stored."
	case person.Thought != "":
		return "   " + (m.Muted + paint.Italic).Render("# "+paint.OneLine(person.Thought))
	}
	return "   " + m.Muted.Render(hint)
}
