package tui

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"retake/internal/view/paint"
)

// A sheet slides over the bottom of the screen and takes the keys until it
// closes, which esc always does. The panes behind it keep their size.
type sheet interface {
	// update takes a key or a paste.
	update(tea.Msg)
	// view returns at most height lines, the last of them hints, and the cursor within them.
	view(height int) ([]string, *tea.Cursor)
}

func (d *display) closeSheet() {
	if w, ok := d.sheet.(*wait); ok {
		w.cancel()
	}
	d.sheet = nil
}

func (d *display) viewTitle(title string) string { return d.Rule(paint.Bold.Render(title), d.width) }

// viewLine ends a sheet with a line that is being typed, and with hints.
func (d *display) viewLine(above []string, line, placeholder string, hints ...string) ([]string, *tea.Cursor) {
	typed := " " + d.Accent.Render("❯") + " " + line
	cursor := tea.NewCursor(paint.Width(typed), len(above))
	cursor.Shape = tea.CursorBar
	if line == "" {
		typed += d.Faint.Render(placeholder)
	}
	return append(above, typed, " "+d.Hints(hints...)), cursor
}

// A prompt is a sheet that asks for text.
type prompt struct {
	*display
	title, help string
	field       *field
	accept      func(text string)
}

func (d *display) ask(title, help, text string, accept func(string)) {
	p := &prompt{d, title, help, newField(), accept}
	p.field.fit(d.Theme, d.width-4, d.height/2)
	p.field.set(text)
	d.sheet = p
}

// asking makes an action that asks for its argument if it came without one.
func (d *display) asking(title string, run func(string)) func(string) {
	return func(arg string) {
		if arg == "" {
			d.ask(title, "", "", run)
		} else {
			run(arg)
		}
	}
}

func (p *prompt) update(msg tea.Msg) {
	name := keyName(msg)
	switch {
	case name == "enter" && p.field.continues():
	case name == "enter" || name == "ctrl+d" && p.field.empty():
		p.closeSheet()
		p.accept(p.field.text())
	case name == "ctrl+g":
		p.field.openEditor(p.display)
	default:
		p.field.update(msg)
	}
}

func (p *prompt) view(height int) ([]string, *tea.Cursor) {
	lines := append([]string{p.viewTitle(p.title)}, paint.Indent(p.Muted.Lines(paint.Wrap(p.help, p.width-4)), "   ", "   ")...)
	p.field.fit(p.Theme, p.width-4, min(p.height/2, height-len(lines)-1))
	text, cursor := p.field.view(p.Accent.Render("❯"))
	cursor.Y += len(lines)
	return append(append(lines, text...), " "+p.Hints("enter", "accept", "ctrl+j", "new line", "ctrl+g", "editor", "esc", "cancel")), cursor
}

// A choice is one row of a picker, or one answer to a confirmation.
type choice struct {
	label, detail string // styled; in a confirmation, the key and what it does
	run           func()
}

// A picker is a sheet that offers a list, which typing narrows.
type picker struct {
	*display
	list
	title   string
	choices []choice
	filter  string
	other   func(string) // if set, takes a filter as it was typed
}

func (d *display) pick(title string) *picker {
	p := &picker{display: d, title: title}
	d.sheet = p
	return p
}

func (p *picker) add(label, detail string, run func()) {
	p.choices = append(p.choices, choice{label, detail, run})
}

// prefer puts the cursor on the newest choice, if it is the one to start on.
func (p *picker) prefer(this bool) {
	if this && strings.TrimSpace(p.filter) == "" {
		p.cursor = len(p.choices) - 1
	}
}

func (p *picker) matches() []choice {
	matches := slices.DeleteFunc(slices.Clone(p.choices), func(c choice) bool { return !hasWords(ansi.Strip(c.label+" "+c.detail), p.filter) })
	typed := strings.TrimSpace(p.filter)
	if p.other != nil && typed != "" {
		matches = append(matches, choice{label: "use “" + typed + "”", run: func() { p.other(typed) }})
	}
	return matches
}

func (p *picker) update(msg tea.Msg) {
	matches, edited := p.matches(), editLine(p.filter, msg)
	p.move(arrows[keyName(msg)], len(matches))
	if keyName(msg) == "enter" && len(matches) > 0 {
		p.closeSheet()
		matches[p.cursor].run()
	} else if edited != p.filter {
		p.filter, p.cursor = edited, 0
	}
}

func (p *picker) view(height int) ([]string, *tea.Cursor) {
	rows := max(1, min(len(p.choices)+1, height-3, max(12, p.height*2/3)))
	lines := append([]string{p.viewTitle(p.title)}, paint.Block(p.viewChoices(&p.list, p.matches(), rows), p.width, rows)...)
	return p.viewLine(lines, p.filter, "type to narrow the list", "↑↓", "move", "enter", "choose", "esc", "close")
}

// viewChoices draws the rows around a list's cursor, with their details in a column.
func (d *display) viewChoices(l *list, choices []choice, height int) []string {
	column := 0
	for _, c := range choices {
		column = max(column, paint.Width(c.label))
	}
	return l.rows(d.Theme, len(choices), d.width, height, func(i int) string {
		c := choices[i]
		if c.detail == "" {
			return " " + c.label
		}
		return " " + paint.Fit(c.label, min(column, d.width*2/3)) + "  " + d.Muted.Render(c.detail)
	})
}

// A confirmation is a sheet that shows what is about to happen. Its answer is a
// letter and enter, since it may open under a person's typing.
type confirmation struct {
	*display
	title   string
	body    []string // styled
	answers []choice
	other   func(string) // takes a line that is no answer
	line    string
	top     int
}

func (c *confirmation) update(msg tea.Msg) {
	c.top += arrows[keyName(msg)]
	if len(c.answers) > 0 {
		c.line = editLine(c.line, msg)
	}
	if keyName(msg) != "enter" || c.line == "" {
		return
	}
	c.closeSheet()
	word := strings.ToLower(strings.TrimSpace(c.line))
	if parseVerdict(word) == verdictYes {
		word = "y"
	}
	if i := slices.IndexFunc(c.answers, func(answer choice) bool { return answer.label == word }); i >= 0 {
		c.answers[i].run()
	} else if parseVerdict(word) == verdictWords {
		c.other(c.line)
	}
}

func (c *confirmation) view(height int) ([]string, *tea.Cursor) {
	var body, hints []string
	for _, line := range c.body {
		body = append(body, paint.Indent(paint.Flow(line, c.width-4), "   ", "   ")...)
	}
	for _, answer := range c.answers {
		hints = append(hints, answer.label, answer.detail)
	}
	rows := clamp(height-5, len(body))
	c.top = clamp(c.top, len(body)-rows)
	if rows < len(body) {
		hints = append(hints, "↑↓", "more")
	}
	lines := slices.Concat([]string{c.viewTitle(c.title), ""}, body[c.top:c.top+rows], []string{""})
	if len(c.answers) == 0 {
		return append(lines, " "+c.Hints(append(hints, "esc", "close")...)), nil
	}
	return c.viewLine(lines, c.line, "type a letter, then enter", append(hints, "esc", "cancel")...)
}

// A wait is a sheet that stands for slow work. Closing it cancels that.
type wait struct {
	*display
	title  string
	cancel func()
}

// openWait shows a wait until end is called, which goes on if the work went well and is still wanted.
func (d *display) openWait(title string) (_ context.Context, end func(error, done)) {
	ctx, cancel := context.WithCancel(d.ctx)
	w := &wait{d, title, cancel}
	d.sheet = w
	return ctx, func(err error, next done) {
		cancel()
		if d.sheet == w {
			d.sheet = nil
			d.unless(err, next)()
		}
	}
}

func (*wait) update(tea.Msg) {}

func (w *wait) view(int) ([]string, *tea.Cursor) {
	return []string{w.viewTitle(""), w.Accent.Render(" ● ") + w.title, " " + w.Hints("esc", "cancel")}, nil
}
