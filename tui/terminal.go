package tui

import (
	"bytes"
	"regexp"
	"slices"

	"retake/internal/lazy"
	"retake/internal/view/paint"
	"retake/recordings"
)

// checkTerminal is where the session shows its check. No shell stays behind it.
const checkTerminal = "check"

// A terminal is the pane of one shell, the same live and in replay.
type terminal struct {
	name     string // empty for the main one
	emulator *emulator
	backlog  backlog
	drawing  bool
	shot     snapshot
	back     int // lines scrolled up from the end
}

// terminals are a session's shells, the main one first.
type terminals []*terminal

func (ts *terminals) index(name string) int {
	return slices.IndexFunc(*ts, func(t *terminal) bool { return t.name == name })
}

func (ts *terminals) named(name string) *terminal {
	if i := ts.index(name); i >= 0 {
		return (*ts)[i]
	}
	t := &terminal{name: name, emulator: &emulator{}}
	*ts = append(*ts, t)
	return t
}

func (ts *terminals) add(f recordings.Frame) {
	const most = 32 // a recording may name any number
	if (len(f.Output) > 0 || f.Cols > 0) && len(*ts) <= most {
		ts.named(f.Terminal).backlog.add(f)
	}
}

// clear starts each terminal afresh. It shows its old snapshot until the next, so nothing flickers.
func (ts *terminals) clear() {
	ts.close()
	for _, t := range *ts {
		*t = terminal{name: t.name, emulator: &emulator{}, shot: t.shot}
		t.redraw()
	}
}

func (ts *terminals) close() {
	for _, t := range *ts {
		t.emulator.close()
	}
}

// remark writes a line of the interface's own, unless a program is in mid-line or has the screen.
func (t *terminal) remark(line string) {
	if !t.shot.blank() && !t.shot.fullScreen && t.shot.cursor.X == 0 {
		t.backlog.add(recordings.Frame{Output: []byte(line + "\r\n")})
	}
}

func (t *terminal) redraw() { t.backlog.add(recordings.Frame{}) }

// draw feeds the emulator its backlog, if it is idle.
func (t *terminal) draw(d *display) {
	if t.drawing || len(t.backlog.frames) == 0 {
		return
	}
	t.drawing = true
	emulator, frames := t.emulator, t.backlog.take()
	d.work(func() done {
		shot := emulator.feed(frames)
		return func() {
			if t.emulator != emulator {
				return
			}
			grown := len(shot.lines) - len(t.shot.lines)
			t.shot, t.drawing = shot, false
			if t.back > 0 {
				t.scroll(-grown)
			}
		}
	})
}

func (s snapshot) blank() bool { return len(s.lines) == 0 || len(s.lines) == 1 && s.lines[0] == "" }

func (t *terminal) scroll(delta int) { t.back = clamp(t.back-delta, len(t.shot.history)) }

// view draws the terminal. An exact view is cell for cell, for a person who
// types in it. Otherwise long lines fold and history fills any spare rows,
// because the terminal may be of another size than its pane.
func (t *terminal) view(width, height int, exact bool) []string {
	s := t.shot
	if s.fullScreen || exact && t.back == 0 {
		return s.screen[clamp(s.cursor.Y+1-height, len(s.screen)):]
	}
	var lines []string
	for i := len(s.lines) - 1 - t.back; i >= 0 && len(lines) < height; i-- {
		lines = append(paint.Fold(tighten(s.lines[i], width), width), lines...)
	}
	return lines[max(0, len(lines)-height):]
}

// filling is what programs draw to make a line as wide as their terminal.
var filling = lazy.Regexp(`={12,}|_{12,}|-{12,}| {12,}`)

// tighten shortens a line's rules and padding, if that makes it fit.
func tighten(line string, width int) string {
	const least = 2
	excess := paint.Width(line) - width
	if excess <= 0 {
		return line
	}
	runs := len(filling().FindAllStringIndex(line, -1))
	tight := filling().ReplaceAllStringFunc(line, func(run string) string {
		cut := min(len(run)-least, (excess+runs-1)/runs)
		excess, runs = excess-cut, runs-1
		return run[cut:]
	})
	if excess > 0 {
		return line
	}
	return tight
}

const (
	// floodBytes is more than a full-screen program writes to draw itself.
	floodBytes = 256 << 10
	// floodLines is more than a screen shows.
	floodLines = 400
)

// A backlog holds the frames that one terminal has not drawn yet. In a flood
// it keeps only the end, and the sizes and modes that were set before.
type backlog struct {
	frames []recordings.Frame
	size   int
}

func (b *backlog) add(f recordings.Frame) {
	b.frames, b.size = append(b.frames, f), b.size+len(f.Output)
	if b.size > 2*floodBytes {
		b.trim()
	}
}

func (b *backlog) take() []recordings.Frame {
	b.trim()
	frames := b.frames
	*b = backlog{}
	return frames
}

func (b *backlog) trim() {
	first, size, lines := len(b.frames), 0, 0
	for first > 0 && size < floodBytes && lines < floodLines {
		first--
		size += len(b.frames[first].Output)
		lines += bytes.Count(b.frames[first].Output, []byte("\n"))
	}
	if size < floodBytes && lines < floodLines {
		return
	}
	// Cut within the first frame too, at the start of a line if it has one.
	output := b.frames[first].Output
	cut := max(0, size-floodBytes)
	lines -= bytes.Count(output[:cut], []byte("\n"))
	for ; lines >= floodLines; lines-- {
		cut += bytes.IndexByte(output[cut:], '\n') + 1
	}
	var kept recordings.Frame
	var modes [][]byte
	for i, f := range b.frames[:first+1] {
		if f.Cols > 0 {
			kept.Cols, kept.Rows = f.Cols, f.Rows
		}
		if i == first {
			f.Output = output[:cut]
		}
		modes = appendModes(modes, f.Output)
	}
	// CAN ends any sequence that the cut left open.
	kept.Output = slices.Concat([]byte("\x18\x1b[m"), bytes.Join(modes, nil), []byte("\r\n"), output[cut:])
	b.frames = append([]recordings.Frame{kept}, b.frames[first+1:]...)
	b.size = size - len(output) + len(kept.Output)
}

// modeSequence sets or resets a private mode, such as the alternate screen.
var modeSequence = regexp.MustCompile("\x1b\\[\\?[0-9;]+[hl]")

// appendModes adds the modes of some output, and drops those that they overrule.
func appendModes(modes [][]byte, output []byte) [][]byte {
	const most = 64
	for _, sequence := range modeSequence.FindAll(output, -1) {
		modes = slices.DeleteFunc(modes, func(old []byte) bool { return bytes.Equal(old[:len(old)-1], sequence[:len(sequence)-1]) })
		if len(modes) < most && len(sequence) < most {
			modes = append(modes, sequence)
		}
	}
	return modes
}
