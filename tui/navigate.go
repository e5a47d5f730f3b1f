package tui

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"retake/harness"
	"retake/internal/paint"
)

// far is a move that reaches either end of anything.
const far = math.MaxInt32

func (m *model) nextPane(by int) tea.Cmd {
	panes := []place{onTimeline, onInspector, onInput}
	if m.live == nil {
		panes = panes[:2]
	}
	for i, pane := range panes {
		if pane == m.focus {
			m.focus = panes[(i+by+len(panes))%len(panes)]
			break
		}
	}
	m.zoomed = m.zoomed && m.focus != onInput
	return nil
}

// move is the up and down keys: by entries in the timeline, by lines in the inspector.
func (m *model) move(by int) tea.Cmd {
	if m.focus == onInspector {
		m.scrollInspector(by)
		return nil
	}
	return m.moveCursor(by)
}

func (m *model) moveCursor(by int) tea.Cmd {
	m.pauseReplay()
	m.selectEntry(m.timeline.cursor + by)
	return nil
}

func (m *model) followNewest(string) tea.Cmd {
	if m.layout().timeline.hidden {
		m.focus = onTimeline
	}
	return m.moveCursor(far)
}

// sideways is the left and right keys: tabs in the inspector, and single steps in a replay.
func (m *model) sideways(by int) tea.Cmd {
	if m.focus == onTimeline && m.player != nil {
		return m.moveCursor(by)
	}
	_, current := m.tabLabels()
	m.openTab(current + by)
	return nil
}

func (m *model) turnPage(by int) tea.Cmd {
	area := m.layout().timeline
	if by *= max(1, area.height-3); m.focus == onInspector {
		m.scrollInspector(by)
		return nil
	}
	m.pauseReplay()
	m.scrollTimeline(by)
	// In the timeline the cursor comes along, so that the next key does not jump back.
	if _, owners, _ := m.timelineTop().visible(m.timelineBlocks(), area.height); m.focus == onTimeline && len(owners) > 0 {
		m.timeline.cursor = max(0, min(max(m.timeline.cursor, owners[0]), owners[len(owners)-1], len(m.timeline.entries)-1))
	}
	return nil
}

// jump goes to the start or the end of the pane that has the keys.
func (m *model) jump(by int) tea.Cmd {
	in := &m.inspector
	if m.focus != onInspector || in.tab == tabTerminal {
		return m.move(by * far)
	}
	for i, p := range in.pages {
		if in.tops[i] = (scroller{}); by > 0 {
			in.tops[i] = p.blocks(m.pageWidth()).end(m.layout().inspector.height - 2)
		}
	}
	return nil
}

func (m *model) goToStep(arg string) tea.Cmd {
	return m.askUnless(arg, "Go to step", "", func(text string) tea.Cmd {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if last := m.timeline.Last().N; err != nil || n < 1 || n > last {
			return m.tell("the steps are 1 to " + strconv.Itoa(last))
		}
		m.focus = onTimeline
		return m.moveCursor(m.timeline.indexOf(n) - m.timeline.cursor)
	})
}

// showTab opens a tab, and brings the inspector forward if it is hidden.
func (m *model) showTab(t tab) tea.Cmd {
	if m.inspector.tab = t; m.layout().inspector.hidden {
		m.focus = onInspector
	}
	return nil
}

// inspect opens the selected entry on the tab that says most about it.
func (m *model) inspect(string) tea.Cmd {
	m.pauseReplay()
	if m.focus = onInspector; m.inspector.tab != tabTerminal {
		return nil
	}
	e := m.timeline.subject()
	switch action := m.timeline.action(e); {
	case e.event != nil && e.event.Change != nil, action != nil && writesFile(action.Call):
		return m.showTab(tabDiff)
	case action == nil || action.Result == nil:
		return m.showTab(tabStep)
	}
	return m.showTab(tabSent)
}

func (m *model) zoom(string) tea.Cmd {
	if m.zoomed = !m.zoomed; m.focus == onInput {
		m.focus = onInspector
	}
	return nil
}

// copyText copies the source of what is selected, never its wrapped lines.
func (m *model) copyText(string) tea.Cmd {
	text, in := m.timeline.source(m.timeline.subject()), &m.inspector
	switch shot := m.terminal().shot; {
	case m.focus != onInspector:
	case in.tab == tabTerminal:
		text = ansi.Strip(strings.Join(shot.screen, "\n"))
	case len(in.pages) > 0:
		text = in.pages[0].source
		if in.tab == tabRaw {
			text = in.pages[len(in.pages)-1].source
		}
	}
	if text == "" {
		return m.tell("nothing to copy")
	}
	m.tell("copied " + paint.Plural(len([]rune(text)), "character"))
	return tea.SetClipboard(text)
}

// escape interrupts the agent, or else steps back towards the input.
func (m *model) escape(string) tea.Cmd {
	switch {
	case m.busy():
		return m.interrupt()
	case m.query != "":
		m.query = ""
	case m.focus == onInspector:
		m.focus, m.zoomed = onTimeline, false
	case m.live != nil:
		m.focus, m.zoomed, m.inspector.tab = onInput, false, tabTerminal
		m.selectEntry(far)
	}
	return nil
}

// interrupt does not wait behind other verbs: it may be what lets them end.
func (m *model) interrupt() tea.Cmd {
	l := m.live
	return func() tea.Msg {
		_, err := l.client.Do(l.ctx, harness.Interrupt{})
		return failure(err)
	}
}

// cancel is ctrl+c: it clears the draft or interrupts, and quits the second time.
func (m *model) cancel(string) tea.Cmd {
	if m.quitting {
		return tea.Quit
	}
	m.quitting = true
	m.tell("ctrl+c again quits")
	draft := m.input.take()
	if m.options.Attached && m.live != nil {
		return m.tell("ctrl+c again leaves the session running; esc interrupts it")
	}
	if draft == "" && m.busy() {
		return m.interrupt()
	}
	return nil
}

func (m *model) setMode(arg string) tea.Cmd {
	set := func(mode harness.Mode) func() tea.Cmd {
		return func() tea.Cmd { return m.do(harness.SetMode{Mode: mode}) }
	}
	p := &picker{title: "Mode", choices: []choice{
		{"step", "stop before every call", set(harness.ModeStep)},
		{"ask", "stop before calls that may change something", set(harness.ModeAsk)},
		{"auto", "never stop", set(harness.ModeAuto)},
	}}
	for i, c := range p.choices {
		if c.label == arg {
			return c.run()
		} else if c.label == cmp.Or(string(m.live.status.Mode), "ask") {
			p.cursor = i
		}
	}
	m.sheet = p
	return nil
}
