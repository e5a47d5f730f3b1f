package tui

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"retake/harness"
	"retake/internal/paint"
)

// A sheet slides over the bottom of the screen and takes the keys until it
// closes, which esc always does. The panes behind it keep their size.
type sheet interface {
	// update takes a key or a paste.
	update(*model, tea.Msg) tea.Cmd
	// view returns at most height lines, the last of them hints, and the cursor within them.
	view(l look, height int) ([]string, *tea.Cursor)
}

// keyName returns the name of a key press, or "" for any other message.
func keyName(msg tea.Msg) string {
	if press, ok := msg.(tea.KeyPressMsg); ok {
		return press.String()
	}
	return ""
}

// A prompt is a sheet that asks for text.
type prompt struct {
	title, help string
	field       *field
	done        func(text string) tea.Cmd
}

func (m *model) ask(title, help, text string, done func(string) tea.Cmd) tea.Cmd {
	p := &prompt{title: title, help: help, field: newField(""), done: done}
	p.field.fit(m.Theme, m.width-4, m.height/2)
	p.field.set(text)
	m.sheet = p
	return nil
}

// askUnless asks for the argument of a command that came without one.
func (m *model) askUnless(arg, title, help string, done func(string) tea.Cmd) tea.Cmd {
	if arg != "" {
		return done(arg)
	}
	return m.ask(title, help, "", done)
}

func (p *prompt) update(m *model, msg tea.Msg) tea.Cmd {
	switch name := keyName(msg); {
	case name == "enter" || name == "ctrl+d" && p.field.empty():
		m.sheet = nil
		return p.done(p.field.text())
	case name == "ctrl+g":
		return p.field.openEditor()
	}
	p.field.update(msg)
	return nil
}

func (p *prompt) view(l look, height int) ([]string, *tea.Cursor) {
	lines := append([]string{l.Rule(paint.Bold.Render(p.title), l.width)}, paint.Indent(l.Muted.Lines(paint.Wrap(p.help, l.width-4)), "   ", "   ")...)
	p.field.fit(l.Theme, l.width-4, min(l.height/2, height-len(lines)-1))
	text, cursor := p.field.view(l.Accent.Render("❯"))
	cursor.Y += len(lines)
	return append(append(lines, text...), " "+l.Hints("enter", "accept", "ctrl+j", "new line", "ctrl+g", "editor", "esc", "cancel")), cursor
}

// A choice is one row of a picker, or one answer to a confirmation.
type choice struct {
	label, detail string // styled; in a confirmation, the key and what it does
	run           func() tea.Cmd
}

// A picker is a sheet that offers a list, which typing narrows.
type picker struct {
	title   string
	choices []choice
	cursor  int
	filter  string
	// other, if set, takes a filter that matches nothing.
	other func(string) tea.Cmd
}

func (p *picker) matches() []choice {
	words := strings.Fields(strings.ToLower(p.filter))
	matches := slices.DeleteFunc(slices.Clone(p.choices), func(c choice) bool {
		text := strings.ToLower(ansi.Strip(c.label + " " + c.detail))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	if typed := strings.TrimSpace(p.filter); p.other != nil && typed != "" {
		matches = append(matches, choice{label: "use “" + typed + "”", run: func() tea.Cmd { return p.other(typed) }})
	}
	return matches
}

func (p *picker) update(m *model, msg tea.Msg) tea.Cmd {
	matches := p.matches()
	if by, ok := listMoves[keyName(msg)]; ok {
		p.cursor = max(0, min(p.cursor+by, len(matches)-1))
	} else if keyName(msg) == "enter" && len(matches) > 0 {
		m.sheet = nil
		return matches[p.cursor].run()
	} else if edited := editLine(p.filter, msg); edited != p.filter {
		p.filter, p.cursor = edited, 0
	}
	return nil
}

var listMoves = map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1, "pgup": -10, "pgdown": 10}

// editLine applies a key or a paste to a line whose cursor is at its end.
func editLine(line string, msg tea.Msg) string {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		return line + paint.OneLine(msg.Content)
	case tea.KeyPressMsg:
		switch runes := []rune(line); msg.String() {
		case "backspace":
			return string(runes[:max(0, len(runes)-1)])
		case "ctrl+u", "ctrl+w":
			return ""
		}
		return line + paint.Plain(msg.Text)
	}
	return line
}

func (p *picker) view(l look, height int) ([]string, *tea.Cursor) {
	rows := max(1, min(len(p.choices)+1, height-3, max(12, l.height*2/3)))
	lines := append([]string{l.Rule(paint.Bold.Render(p.title), l.width)}, paint.Block(viewChoices(l, p.matches(), p.cursor, rows), l.width, rows)...)
	typed := " " + l.Accent.Render("❯") + " " + p.filter
	cursor := tea.NewCursor(paint.Width(typed), len(lines))
	cursor.Shape = tea.CursorBar
	if p.filter == "" {
		typed += l.Faint.Render("type to narrow the list")
	}
	return append(lines, typed, " "+l.Hints("↑↓", "move", "enter", "choose", "esc", "close")), cursor
}

// viewChoices draws the rows around the cursor, with their details in a column.
func viewChoices(l look, choices []choice, cursor, rows int) (lines []string) {
	first := max(0, min(cursor-rows/2, len(choices)-rows))
	column := 0
	for _, c := range choices {
		column = max(column, paint.Width(c.label))
	}
	for i, c := range choices[first:min(len(choices), first+rows)] {
		if c.detail != "" {
			c.label = paint.Fit(c.label, min(column, l.width*2/3)) + "  " + l.Muted.Render(c.detail)
		}
		lines = append(lines, l.Row(" "+c.label, l.width, first+i == cursor))
	}
	return lines
}

// A confirmation is a sheet that shows what is about to happen. Its answer is a
// letter and enter, since it may open under a person's typing.
type confirmation struct {
	title   string
	body    []string // styled
	answers []choice
	line    string
	top     int
}

func (c *confirmation) update(m *model, msg tea.Msg) tea.Cmd {
	c.top += listMoves[keyName(msg)]
	if len(c.answers) > 0 {
		c.line = editLine(c.line, msg)
	}
	if keyName(msg) != "enter" || c.line == "" {
		return nil
	}
	m.sheet = nil
	word := strings.ToLower(strings.TrimSpace(c.line))
	for _, answer := range c.answers {
		if answer.label == word || answer.label == "y" && word == "yes" {
			return answer.run()
		}
	}
	if parseVerdict(word) != verdictWords {
		return nil
	}
	return m.paste(tea.PasteMsg{Content: c.line})
}

func (c *confirmation) view(l look, height int) ([]string, *tea.Cursor) {
	var body, hints []string
	for _, line := range c.body {
		body = append(body, paint.Indent(paint.Flow(line, l.width-4), "   ", "   ")...)
	}
	for _, answer := range c.answers {
		hints = append(hints, answer.label, answer.detail)
	}
	rows := max(0, min(len(body), height-5))
	if c.top = max(0, min(c.top, len(body)-rows)); rows < len(body) {
		hints = append(hints, "↑↓", "more")
	}
	leave := map[bool]string{true: "close", false: "cancel"}[len(c.answers) == 0]
	lines := append([]string{l.Rule(paint.Bold.Render(c.title), l.width), ""}, body[c.top:c.top+rows]...)
	lines = append(lines, "")
	var cursor *tea.Cursor
	if len(c.answers) > 0 {
		typed := " " + l.Accent.Render("❯") + " " + c.line
		cursor = tea.NewCursor(paint.Width(typed), len(lines))
		cursor.Shape = tea.CursorBar
		if c.line == "" {
			typed += l.Faint.Render("type a letter, then enter")
		}
		lines = append(lines, typed)
	}
	return append(lines, " "+l.Hints(append(hints, "esc", leave)...)), cursor
}

// A wait is a sheet that stands for a slow verb. Closing it cancels that.
type wait struct {
	title  string
	cancel tea.Cmd
}

// await calls a slow verb behind a wait, and then next, if there is one.
func (m *model) await(title string, verb harness.Verb, next func(harness.Result) tea.Cmd) tea.Cmd {
	l := m.live
	ctx, end := m.openWait(title)
	return l.inTurn(func() tea.Msg {
		return l.do(ctx, verb, func(result harness.Result, err error) tea.Cmd {
			if !end(err) || next == nil {
				return nil
			}
			return next(result)
		})
	})
}

// openWait shows a wait until end is called, which reports whether the work is wanted and went well.
func (m *model) openWait(title string) (ctx context.Context, end func(error) bool) {
	ctx, cancel := context.WithCancel(m.ctx)
	w := &wait{title, func() tea.Msg { cancel(); return nil }}
	m.sheet = w
	return ctx, func(err error) bool {
		cancel()
		if m.sheet != w {
			return false
		}
		m.sheet = nil
		m.fail(err)
		return err == nil
	}
}

func (*wait) update(*model, tea.Msg) tea.Cmd { return nil }

func (w *wait) view(l look, _ int) ([]string, *tea.Cursor) {
	return []string{l.Rule("", l.width), l.Accent.Render(" ● ") + w.title, " " + l.Hints("esc", "cancel")}, nil
}

func (m *model) closeSheet() tea.Cmd {
	w, waits := m.sheet.(*wait)
	m.sheet = nil
	if !waits {
		return nil
	}
	return w.cancel
}
