package pty

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/vt"
)

const (
	enterAlternate = "\x1b[?1049h"
	leaveAlternate = "\x1b[?1049l"
	// resetModes turns off mouse, focus and paste reports and application keys,
	// and brings back the cursor, wrapping and plain text.
	resetModes = "\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b[?7;25h\x1b>\x1b(B\x1b[m"

	maxBacklog      = 64 << 10
	longestSequence = 64
)

// A Screen is what a full-screen program shows.
type Screen struct {
	Text     string
	Row, Col int // the cursor's place, counted from 1
}

// A screen follows what a terminal shows. Emulation is slow, so it only skims
// the output for the few sequences that matter at once, and runs the emulator
// over the latest output when somebody looks.
type screen struct {
	cols, rows int
	answer     func([]byte) // types the reply to a query
	emulator   *vt.Emulator // nil until somebody looks
	backlog    tail         // not yet emulated
	partial    []byte       // a sequence that the last write cut

	alternate       bool // the alternate screen is on
	leftAlternate   bool // it was, when the last call came back
	painted         bool // since then, the cursor was sent to a place
	applicationKeys bool // arrows have their other encoding
	modesSet        bool // since the last reset
}

func newScreen(cols, rows int, answer func([]byte)) screen {
	return screen{cols: cols, rows: rows, answer: answer, backlog: tail{limit: maxBacklog}}
}

func (s *screen) write(data []byte) {
	s.backlog.add(data)
	if s.skim(data) {
		s.emulate()
	}
}

// skim notes changes of mode, and reports whether data asks the terminal something.
func (s *screen) skim(data []byte) (asks bool) {
	if len(s.partial) > 0 {
		data, s.partial = append(s.partial, data...), nil
	}
	for {
		start := bytes.IndexByte(data, '\x1b')
		if start < 0 {
			return asks
		}
		sequence, whole := cutSequence(data[start:min(len(data), start+longestSequence)])
		if !whole && len(sequence) < longestSequence {
			s.partial = bytes.Clone(sequence)
			return asks
		}
		asks = whole && s.note(sequence) || asks
		data = data[start+len(sequence):]
	}
}

// cutSequence returns the escape sequence that data starts with. An OSC ends
// before the ESC of its terminator.
func cutSequence(data []byte) (sequence []byte, whole bool) {
	if len(data) > 1 && data[1] != '[' && data[1] != ']' {
		return data[:1], true
	}
	for i := 2; i < len(data); i++ {
		b := data[i]
		switch {
		case b == '\x1b' && (data[1] == '[' || i+1 < len(data)):
			return data[:i], true
		case data[1] == '[' && b >= '@', b == '\a':
			return data[:i+1], true
		}
	}
	return data, false
}

func (s *screen) note(sequence []byte) (asks bool) {
	if len(sequence) < 3 {
		return false
	}
	if sequence[1] == ']' {
		return bytes.Contains(sequence, []byte(";?"))
	}
	parameters, final := sequence[2:len(sequence)-1], sequence[len(sequence)-1]
	switch final {
	case 'n', 'c', 'p':
		return true
	case 'H', 'f':
		s.painted = true
	case 'h', 'l':
		modes, private := bytes.CutPrefix(parameters, []byte("?"))
		if !private {
			break
		}
		s.modesSet = true
		for mode := range bytes.SplitSeq(modes, []byte(";")) {
			switch string(mode) {
			case "1":
				s.applicationKeys = final == 'h'
			case "47", "1047", "1049":
				s.alternate, s.painted = final == 'h', false
			}
		}
	}
	return false
}

// reset returns what undoes the modes that a command left on.
func (s *screen) reset() string {
	switch {
	case s.alternate:
		return leaveAlternate + resetModes
	case s.modesSet:
		return resetModes
	}
	return ""
}

// emulate brings the emulator up to date, and has it answer any queries.
func (s *screen) emulate() *vt.Emulator {
	if s.emulator == nil {
		s.emulator = vt.NewEmulator(s.cols, s.rows)
		s.emulator.SetScrollbackSize(1)
		go relayAnswers(s.emulator, s.answer)
	}
	data, dropped := s.backlog.take()
	if dropped > 0 && s.alternate != s.emulator.IsAltScreen() {
		switched := leaveAlternate
		if s.alternate {
			switched = enterAlternate
		}
		data = append([]byte(switched), data...)
	}
	if !feed(s.emulator, data) {
		s.close()
		s.emulator = nil
		return s.emulate()
	}
	return s.emulator
}

// feed reports whether the emulator survived. No program's output may end the session.
func feed(emulator *vt.Emulator, data []byte) (ok bool) {
	defer func() { ok = recover() == nil }()
	_, _ = emulator.Write(data)
	_, _ = emulator.InputPipe().Write(nil) // returns once the answers before it are typed
	return true
}

func relayAnswers(emulator *vt.Emulator, answer func([]byte)) {
	buffer := make([]byte, 256)
	for {
		n, err := emulator.Read(buffer)
		if err != nil {
			return
		}
		answer(buffer[:n])
	}
}

func (s *screen) capture() *Screen {
	emulator := s.emulate()
	cursor := emulator.CursorPosition()
	return &Screen{Text: strings.TrimRight(emulator.String(), "\n "), Row: cursor.Y + 1, Col: cursor.X + 1}
}

// cursorLine returns the text to the left of the cursor, with the row above if
// that is full, and so has probably wrapped.
func (s *screen) cursorLine() string {
	cursor := s.emulate().CursorPosition()
	line := s.row(cursor.Y, cursor.X)
	above := s.row(cursor.Y-1, s.cols)
	if !s.alternate && !strings.HasSuffix(above, "  ") {
		return above + line
	}
	return line
}

func (s *screen) row(y, width int) string {
	var text strings.Builder
	for x := range width {
		if cell := s.emulator.CellAt(x, y); cell != nil {
			text.WriteString(cell.Content)
		}
	}
	return text.String()
}

func (s *screen) resize(cols, rows int) {
	if s.emulator != nil || s.alternate {
		s.emulate().Resize(cols, rows)
	}
	s.cols, s.rows = cols, rows
}

func (s *screen) close() {
	if s.emulator != nil {
		s.emulator.Close()
	}
}
