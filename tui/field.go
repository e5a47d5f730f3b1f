package tui

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"retake/internal/paint"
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

func (f *field) text() string {
	return strings.NewReplacer(append([]string{"⇥", "\t", "␍", "\r"}, f.pastes...)...).Replace(f.area.Value())
}

func (f *field) set(text string) {
	f.area.Reset()
	f.pastes = nil
	if strings.Count(text, "\n") > 50*foldLines || len(text) > 20*foldBytes {
		f.fold(text)
	} else {
		f.insert(text)
	}
}

func (f *field) insert(text string) {
	f.area.InsertString(strings.NewReplacer("\t", "⇥", "\r", "␍").Replace(text))
	f.area, _ = f.area.Update(nil) // scrolls to the cursor
}

func (f *field) fold(text string) {
	mark := fmt.Sprintf("[paste %d: %s]", len(f.pastes)/2+1, paint.Plural(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line"))
	f.pastes = append(f.pastes, mark, text)
	f.insert(mark)
}

func (f *field) update(msg tea.Msg) {
	paste, ok := msg.(tea.PasteMsg)
	if !ok {
		f.area, _ = f.area.Update(msg)
		return
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(paste.Content)
	if strings.Count(text, "\n") > foldLines || len(text) > foldBytes {
		f.fold(text)
	} else {
		f.insert(text)
	}
}

// view draws the field after a prompt three cells wide.
func (f *field) view(prompt string) ([]string, *tea.Cursor) {
	cursor := f.area.Cursor()
	cursor.X += 3
	return paint.Indent(strings.Split(f.area.View(), "\n"), " "+prompt+" ", "   "), cursor
}

// openEditor hands the field's text to the person's own editor.
func (f *field) openEditor(d *display) {
	text, editor := f.text(), cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	d.start(func() tea.Msg {
		file, err := os.CreateTemp("", "retake-*.md")
		if err != nil {
			return d.unless(err, nil)
		}
		_, err = file.WriteString(text)
		if err := cmp.Or(err, file.Close()); err != nil {
			_ = os.Remove(file.Name())
			return d.unless(err, nil)
		}
		return tea.ExecProcess(exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name()), func(err error) tea.Msg {
			defer os.Remove(file.Name())
			edited, readErr := os.ReadFile(file.Name())
			if err := cmp.Or(err, readErr); err != nil {
				return d.unless(fmt.Errorf("the editor %s failed: %w; set EDITOR to another", editor, err), nil)
			}
			if !strings.HasSuffix(text, "\n") {
				edited = []byte(strings.TrimSuffix(string(edited), "\n"))
			}
			return done(func() { f.set(string(edited)) })
		})()
	})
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
