package tui

import (
	"fmt"
	"io"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"retake/internal/view/paint"
	"retake/internal/workspace/textfile"
)

// A paste past either size stands in a field as one mark.
const (
	foldLines = 10
	foldBytes = 2000
)

// A field is a text area that loses nothing. The area itself turns tabs into
// spaces and slows down on long text, so symbols and marks stand in for those.
type field struct {
	area   textarea.Model
	pastes []string // pairs of a mark and its text

	cut     string // what ctrl+y brings back
	cutting bool   // the last key added to it
}

func newField() *field {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers = "", false
	area.DynamicHeight, area.MaxContentHeight = true, 1<<20
	area.KeyMap.InsertNewline = key.NewBinding(key.WithKeys("ctrl+j", "shift+enter", "alt+enter"))
	area.KeyMap.Paste.SetEnabled(false)
	area.SetVirtualCursor(false)
	area.Focus()
	return &field{area: area}
}

// fit gives the field the theme, a width, and the most rows that it may take.
func (f *field) fit(theme *paint.Theme, width, rows int) {
	style := textarea.StyleState{
		Placeholder: lipgloss.NewStyle().Foreground(theme.MutedColor),
		Selection:   lipgloss.NewStyle().Reverse(true),
	}
	f.area.SetStyles(textarea.Styles{Focused: style, Blurred: style, Cursor: textarea.CursorStyle{Shape: tea.CursorBar, Blink: true}})
	f.area.MaxHeight = max(1, rows)
	f.area.SetWidth(max(2, width))
}

func (f *field) empty() bool { return f.area.Value() == "" }

func (f *field) text() string { return f.unfold(f.area.Value()) }

// unfold puts back what symbols and marks stand for.
func (f *field) unfold(shown string) string {
	return strings.NewReplacer(append([]string{"⇥", "\t", "␍", "\r"}, f.pastes...)...).Replace(shown)
}

func (f *field) set(text string) {
	f.area.Reset()
	f.pastes = nil
	f.insert(text, 50*foldLines, 20*foldBytes)
}

// insert adds a text, or a mark for it if it has more lines or bytes than these.
func (f *field) insert(text string, lines, size int) {
	f.cutting = false
	if strings.Count(text, "\n") > lines || len(text) > size {
		mark := fmt.Sprintf("[paste %d: %s]", len(f.pastes)/2+1, paint.Plural(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line"))
		f.pastes, text = append(f.pastes, mark, text), mark
	}
	f.area.InsertString(strings.NewReplacer("\t", "⇥", "\r", "␍").Replace(text))
	f.area, _ = f.area.Update(nil) // scrolls to the cursor
}

func (f *field) update(msg tea.Msg) {
	if paste, ok := msg.(tea.PasteMsg); ok {
		f.insert(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(paste.Content), foldLines, foldBytes)
	} else {
		f.press(msg)
	}
}

// view draws the field after a prompt three cells wide.
func (f *field) view(prompt string) ([]string, *tea.Cursor) {
	cursor := f.area.Cursor()
	cursor.X += 3
	return paint.Indent(strings.Split(f.area.View(), "\n"), " "+prompt+" ", "   "), cursor
}

// An editor is the person's own, as a command that Bubble Tea lends the terminal to.
type editor struct{ textfile.Editor }

func (e *editor) SetStdin(r io.Reader)  { e.Stdin = r }
func (e *editor) SetStdout(w io.Writer) { e.Stdout = w }
func (e *editor) SetStderr(w io.Writer) { e.Stderr = w }

func (f *field) openEditor(d *display) {
	e := &editor{textfile.Editor{Text: f.text()}}
	d.start(tea.Exec(e, func(err error) tea.Msg {
		return d.unless(err, func() {
			if !strings.HasSuffix(f.text(), "\n") {
				e.Text = strings.TrimSuffix(e.Text, "\n") // most editors add one
			}
			f.set(e.Text)
		})
	}))
}

// keyName returns the name of a key press, or "" for any other message.
func keyName(msg tea.Msg) string {
	if press, ok := msg.(tea.KeyPressMsg); ok {
		return press.String()
	}
	return ""
}

// editLine applies a key or a paste to a line that needs no field: its cursor is always at its end.
func editLine(line string, msg tea.Msg) string {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		return line + paint.OneLine(msg.Content)
	case tea.KeyPressMsg:
		runes := []rune(line)
		switch msg.String() {
		case "backspace":
			return string(runes[:max(0, len(runes)-1)])
		case "ctrl+u", "ctrl+w":
			return ""
		}
		return line + paint.Plain(msg.Text)
	}
	return line
}
