package export

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"retake/internal/view/termtext"
	"retake/internal/view/words"
	"retake/recordings"
)

func init() {
	register(Format{Name: "cast", About: "the terminal, for asciinema", extension: ".cast", write: each(writeCast)})
}

// longestPause spares the viewer the waits for a model or a person.
const longestPause = 2 * time.Second

// A cast writes asciicast version 2, which every player reads.
type cast struct {
	*session
	w       io.Writer
	err     error
	last    time.Time
	elapsed time.Duration
	screen  screenFilter
}

func writeCast(w io.Writer, s *session) error {
	c := &cast{session: s, w: w}
	t := s.timelines[0]
	// Frames are placed by time, which the redacted copy may have lost.
	timed := s.source.Timeline(t.Branch)
	frames := c.frames(timed)
	cols, rows := 100, 30
	for f := range frames {
		cols, rows = cmp.Or(f.Cols, cols), cmp.Or(f.Rows, rows)
		break
	}
	c.err = cmp.Or(c.err, writeLine(w, map[string]any{
		"version": 2, "width": cols, "height": rows, "title": s.title(), "env": map[string]string{"TERM": "xterm-256color"},
	}))
	next := 1
	markUntil := func(reached func(time.Time) bool) {
		for ; next < len(t.Steps) && reached(timed.Steps[next].Event.Time); next++ {
			c.event(timed.Steps[next].Event.Time, "m", marker(t.Steps[next]))
		}
	}
	for f := range frames {
		markUntil(func(began time.Time) bool { return !began.After(f.Time) })
		if f.Cols > 0 && (f.Cols != cols || f.Rows != rows) {
			cols, rows = f.Cols, f.Rows
			c.event(f.Time, "r", fmt.Sprintf("%dx%d", cols, rows))
		}
		c.event(f.Time, "o", c.screen.pass(f.Output))
	}
	markUntil(func(time.Time) bool { return true })
	return c.err
}

// frames yields the branch's main terminal. A session that has none, such as
// an import, gets one acted out from its steps.
func (c *cast) frames(timed *recordings.Timeline) iter.Seq[recordings.Frame] {
	shows := c.source.Shows(timed.Tip)
	// The branches on the path are one text, so a secret may run across them.
	recorded := func(yield func(recordings.Frame, error) bool) {
		for f, err := range c.source.Frames() {
			mine := err != nil || f.Terminal == "" && shows(f)
			f.On, f.Input = "", nil
			if mine && !yield(f, err) {
				return
			}
		}
	}
	return func(yield func(recordings.Frame) bool) {
		found := false
		for f, err := range c.Redactor.Frames(recorded) {
			c.err, found = cmp.Or(c.err, err), true
			if c.err != nil || !yield(f) {
				return
			}
		}
		for n := 1; !found && n < len(timed.Steps); n++ {
			step := c.timelines[0].Steps[n]
			if !yield(recordings.Frame{Time: timed.Steps[n].Event.Time, Output: actOut(step)}) {
				return
			}
		}
	}
}

func actOut(step *recordings.Step) []byte {
	var text strings.Builder
	put := func(style, lines string) {
		lines = strings.TrimRight(termtext.Clean(lines), "\n")
		if lines != "" {
			fmt.Fprintf(&text, "\x1b[%sm%s\x1b[m\r\n", style, strings.ReplaceAll(lines, "\n", "\r\n"))
		}
	}
	put("2", step.Reply.Text)
	for _, a := range step.Actions {
		lead := a.Call.Tool
		if a.Call.Effects().Kind == recordings.RunsCommand {
			lead = "$"
		}
		put("1", lead+" "+words.Subject(a.Call))
		if a.Result != nil {
			put("0", a.Result.Sent)
		}
	}
	return []byte(text.String())
}

func marker(step *recordings.Step) string {
	what := step.Reply.Text
	if len(step.Actions) > 0 {
		what = words.Subject(step.Actions[0].Call)
	}
	return fmt.Sprintf("step %d: %s", step.N, firstLine(what))
}

func (c *cast) event(at time.Time, kind, data string) {
	if c.err != nil || data == "" {
		return
	}
	var pause time.Duration
	if !c.last.IsZero() && !c.NoTimings {
		pause = min(max(at.Sub(c.last), 0), longestPause)
	}
	if kind == "m" && !c.last.IsZero() {
		pause = max(pause, longestPause/4) // long enough to see the step before
	}
	c.last, c.elapsed = at, c.elapsed+pause
	c.err = writeLine(c.w, []any{math.Round(c.elapsed.Seconds()*1e3) / 1e3, kind, data})
}

// A screenFilter keeps what draws the screen. It drops the control strings
// with which a recording could set the viewer's clipboard or title, and holds
// back the half of a character that a frame ends with.
type screenFilter struct {
	held     []byte
	escaped  bool
	inString bool
}

func (s *screenFilter) pass(frame []byte) string {
	var out strings.Builder
	rest := append(s.held, frame...) //nolint:gocritic // held is replaced below
	for len(rest) > 0 && utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		escaped := s.escaped
		s.escaped = r == '\x1b'
		switch {
		case s.escaped, r >= 0x80 && r < 0xa0:
		case escaped && strings.ContainsRune("]P_^X", r):
			s.inString = true
		case escaped:
			s.inString = false
			if r > ' ' && r != '\\' && r != 0x7f {
				out.WriteString("\x1b" + string(r))
			}
		case s.inString:
			s.inString = r != '\a' && r != '\n'
		default:
			out.WriteRune(r)
		}
	}
	s.held = rest
	return out.String()
}
