package tui

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"retake/internal/view/termtext"
	"retake/recordings"
)

// historyLimit is how many lines of a terminal can be scrolled back to.
const historyLimit = 2000

// An emulator draws one terminal from its frames. It is slow, so only
// commands use it; the interface draws its snapshots. The zero value is ready.
type emulator struct {
	mu      sync.Mutex
	vt      *vt.Emulator // made on first use
	closed  bool
	history []string
	// While typing, what the emulator writes is a person's input. At other
	// times it answers queries, which the real terminal has done already.
	typing bool
	typed  []byte
}

// A snapshot is a terminal at one moment. It never changes.
type snapshot struct {
	history, screen []string
	lines           []string // both, up to the last that has text or the cursor
	fullScreen      bool
	cursor          tea.Cursor
	hidden          bool
}

// ready reports whether the emulator can be used. The caller holds e.mu.
func (e *emulator) ready() bool {
	if e.vt == nil && !e.closed {
		e.vt = vt.NewEmulator(80, 24)
		e.vt.SetScrollbackSize(historyLimit)
		go e.drain(e.vt)
	}
	return !e.closed
}

// drain must always run: the emulator blocks until its output is read.
func (e *emulator) drain(output io.Reader) {
	buffer := make([]byte, 4096)
	for {
		n, err := output.Read(buffer)
		if err != nil {
			return
		}
		if n > 0 && e.typing {
			e.typed = append(e.typed, buffer[:n]...)
		}
	}
}

// settle returns once drain has dealt with all that was written before.
func (e *emulator) settle() { _, _ = e.vt.InputPipe().Write(nil) }

// close does not wait for a feed that is under way.
func (e *emulator) close() {
	go func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.closed = true
		if e.vt != nil {
			_ = e.vt.Close()
		}
	}()
}

// encode returns the bytes that a key, paste or mouse event sends to the
// program, in the modes that the program has set.
func (e *emulator) encode(msg tea.Msg) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.ready() {
		return nil
	}
	e.settle()
	e.typing, e.typed = true, nil
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		msg.IsRepeat = false
		msg.Mod &^= tea.ModCapsLock | tea.ModNumLock
		// A capital typed just after esc arrives as alt and shift, which the emulator drops.
		if msg.Mod == tea.ModAlt|tea.ModShift && msg.ShiftedCode != 0 {
			msg.Text = string(msg.ShiftedCode)
		}
		e.vt.SendKey(uv.KeyPressEvent(msg))
	case tea.PasteMsg:
		e.vt.Paste(strings.NewReplacer("\r\n", "\r", "\n", "\r", "\x1b", "").Replace(msg.Content))
	case vt.Mouse:
		e.vt.SendMouse(msg)
	}
	e.settle()
	e.typing = false
	return e.typed
}

// terminalMouse is a mouse event at a cell of the terminal, for encode.
func terminalMouse(msg tea.MouseMsg, x, y int) vt.Mouse {
	at := uv.Mouse(msg.Mouse())
	at.X, at.Y = x, y
	switch msg.(type) {
	case tea.MouseClickMsg:
		return uv.MouseClickEvent(at)
	case tea.MouseReleaseMsg:
		return uv.MouseReleaseEvent(at)
	case tea.MouseWheelMsg:
		return uv.MouseWheelEvent(at)
	}
	return uv.MouseMotionEvent(at)
}

func (e *emulator) feed(frames []recordings.Frame) (shot snapshot) {
	e.mu.Lock()
	defer e.mu.Unlock()
	// No program's output may end the session, even if it trips the emulator.
	defer func() {
		if recover() != nil {
			_ = e.vt.Close()
			e.vt, shot = nil, snapshot{history: e.history}
		}
	}()
	if !e.ready() {
		return snapshot{}
	}
	for _, f := range frames {
		if f.Cols > 0 && f.Rows > 0 {
			const most = 1000 // a recording may claim any size
			e.resize(min(f.Cols, most), min(f.Rows, most))
		}
		_, _ = e.vt.Write(f.Output)
	}
	// As text, a line of history takes a hundredth of the memory of its cells.
	if e.vt.ScrollbackLen() > 0 {
		for _, line := range e.vt.Scrollback().Lines() {
			e.history = append(e.history, renderCells(slices.Clone(line)))
		}
		e.history = e.history[max(0, len(e.history)-historyLimit):]
		e.vt.ClearScrollback()
	}
	return e.snapshot()
}

// remember puts what some frames leave on a terminal, and a rule, before all that
// this one has shown. They are drawn apart, so none of their modes last.
func (e *emulator) remember(frames []recordings.Frame, rule string) {
	var apart emulator
	defer apart.close()
	shown := strings.TrimRight(strings.Join(apart.feed(frames).lines, "\n"), "\n")
	if shown == "" {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.history = slices.Concat(strings.Split(shown, "\n"), []string{rule}, e.history)
}

// resize first scrolls the cursor's line into the rows that will remain.
func (e *emulator) resize(cols, rows int) {
	over := e.vt.CursorPosition().Y + 1 - rows
	if over > 0 && !e.vt.IsAltScreen() {
		_, _ = e.vt.WriteString(ansi.ScrollUp(over) + ansi.CursorUp(over))
	}
	e.vt.Resize(cols, rows)
}

func (e *emulator) snapshot() snapshot {
	at := e.vt.CursorPosition()
	shape, blink := e.vt.CursorStyle()
	s := snapshot{
		history: e.history, fullScreen: e.vt.IsAltScreen(), hidden: e.vt.CursorHidden(),
		cursor: tea.Cursor{Position: tea.Position{X: at.X, Y: at.Y}, Shape: tea.CursorShape(shape), Blink: blink},
	}
	line, used := make(uv.Line, e.vt.Width()), 0
	for y := range e.vt.Height() {
		for x := range line {
			line[x] = *cmp.Or(e.vt.CellAt(x, y), &uv.EmptyCell)
		}
		s.screen = append(s.screen, renderCells(line))
		if y <= at.Y || s.screen[y] != "" {
			used = y + 1
		}
	}
	s.lines = slices.Concat(s.history, s.screen[:used])
	return s
}

// renderCells lets nothing of a program's through but its text and styles.
func renderCells(line uv.Line) string {
	for x := range line {
		line[x].Link = uv.Link{}
		line[x].Content = termtext.Clean(line[x].Content)
	}
	return strings.TrimRight(line.Render(), " ")
}
