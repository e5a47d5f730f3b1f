package termtext

import (
	"bytes"
	"io"
	"iter"
	"slices"
	"unicode/utf8"
)

const (
	// Width is the most bytes that a line holds. Longer ones wrap, so that
	// memory is bounded and every part of an output has a line number.
	Width = 4096
	// height is how far up a program can move to redraw its progress bars.
	height = 64
)

// An Ending is what follows a line.
type Ending uint8

// The endings.
const (
	Newline Ending = iota
	Wrap           // the next line goes on from this one
	End            // the output ends without a newline
)

// A Renderer turns a terminal's bytes into lines. Escape sequences go, a
// progress bar becomes its last frame, and what is not UTF-8 becomes U+FFFD.
// The lines do not depend on how the bytes are split between writes.
type Renderer struct {
	// Emit gets each line once it can no longer change. The bytes are valid
	// only during the call.
	Emit func(line []byte, ending Ending)

	rows        [height]row // a ring
	top, bottom int         // the numbers of the rows held
	y           int         // the cursor's row
	x           int         // the cursor's offset in bytes, which may be past the row's end
	returned    bool        // the last move was a carriage return
	fullScreen  bool
	seq         sequence
	partial     []byte // the start of a character that the next write completes
	scratch     []byte // for printData
}

type row struct {
	text    []byte
	wrapped bool
}

// Write renders p. It never fails.
func (r *Renderer) Write(p []byte) (int, error) {
	size := len(p)
	for len(r.partial) > 0 && len(p) > 0 {
		joined := append(slices.Clone(r.partial), p[0])
		r.partial, p = nil, p[1:]
		r.render(joined)
	}
	r.render(p)
	return size, nil
}

func (r *Renderer) render(p []byte) {
	for len(p) > 0 {
		if !r.seq.open() {
			if n := printable(p); n > 0 {
				row := r.row()
				if r.x == 0 && n <= Width && len(row.text) == 0 { // as most lines are
					row.text, r.x, r.returned = append(row.text, p[:n]...), n, false
				} else {
					r.print(p[:n])
				}
				p = p[n:]
				if len(p) == 0 {
					return
				}
			}
			if p[0] == '\n' {
				r.newline()
				p = p[1:]
				continue
			}
			if p[0] == '\r' {
				r.x, r.returned, p = 0, true, p[1:]
				continue
			}
			if p[0] == 0 && r.returned { // half of UTF-16's return, and no new frame
				p = p[1:]
				continue
			}
			if n := r.printData(p); n > 0 {
				p = p[n:]
				continue
			}
		}
		if !utf8.FullRune(p) {
			r.partial = slices.Clone(p)
			return
		}
		c, size := utf8.DecodeRune(p)
		switch {
		case r.seq.open():
			switch r.seq.take(c) {
			case aborted:
				continue
			case command:
				r.move(c, r.seq.param)
			}
		case c == esc:
			r.seq.begin()
		case c == '\b':
			r.seek(r.column() - 1)
		}
		p = p[size:]
	}
}

// printable returns the length of the text that p starts with.
func printable(p []byte) int {
	for i := 0; i < len(p); {
		if p[i]-' ' < 0x7f-' ' || p[i] == '\t' {
			i++
			continue
		} else if p[i] < utf8.RuneSelf {
			return i
		}
		c, size := utf8.DecodeRune(p[i:])
		if size == 1 || isControl(c) {
			return i
		}
		i += size
	}
	return len(p)
}

func (r *Renderer) row() *row { return &r.rows[uint(r.y)%height] }

func (r *Renderer) print(text []byte) {
	for {
		row := r.row()
		if r.returned { // a new frame: the end of a longer one is only litter
			row.text, r.returned = row.text[:0], false
		}
		for len(row.text) < r.x {
			row.text = append(row.text, ' ')
		}
		n := min(len(text), Width-r.x)
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		if r.x == len(row.text) {
			row.text = append(row.text, text[:n]...)
		} else {
			row.overwrite(r.x, text[:n])
		}
		r.x, text = r.x+n, text[n:]
		if len(text) == 0 {
			return
		}
		row.wrapped = true
		r.newline()
	}
}

func (w *row) overwrite(at int, text []byte) {
	for len(text) > 0 {
		_, size := utf8.DecodeRune(text)
		_, old := utf8.DecodeRune(w.text[at:])
		w.text = slices.Replace(w.text, at, at+old, text[:size]...)
		for len(w.text) > Width {
			_, last := utf8.DecodeLastRune(w.text)
			w.text = w.text[:len(w.text)-last]
		}
		at, text = at+size, text[size:]
	}
}

func (r *Renderer) newline() {
	r.x, r.returned = 0, false
	r.y++
	if r.y <= r.bottom {
		return
	}
	r.bottom++
	if r.bottom-r.top == height {
		r.emitTop(Newline)
	}
}

func (r *Renderer) emitTop(ending Ending) {
	row := &r.rows[uint(r.top)%height]
	if row.wrapped {
		ending = Wrap
	}
	if !r.fullScreen {
		r.Emit(row.text, ending)
	}
	row.text, row.wrapped = row.text[:0], false
	r.top++
}

// Close emits the lines that are still held.
func (r *Renderer) Close() error {
	r.fullScreen = false
	if len(r.partial) > 0 && !r.seq.open() {
		r.print([]byte("\uFFFD"))
	}
	for r.bottom > r.y && len(r.rows[uint(r.bottom)%height].text) == 0 {
		r.bottom--
	}
	for r.top < r.bottom {
		r.emitTop(Newline)
	}
	if len(r.rows[uint(r.bottom)%height].text) > 0 {
		r.emitTop(End)
	}
	*r = Renderer{Emit: r.Emit}
	return nil
}

// Lines yields the rendered lines of raw output, without their newlines. They
// are the lines that a result's Omitted and the recall tool count. An error in
// reading comes last, with an empty line.
func Lines(raw io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		wanted := true
		r := &Renderer{Emit: func(line []byte, _ Ending) { wanted = wanted && yield(string(line), nil) }}
		var err error
		for buf := make([]byte, 32<<10); wanted && err == nil; {
			var n int
			n, err = raw.Read(buf)
			_, _ = r.Write(buf[:n])
		}
		_ = r.Close()
		if wanted && err != io.EOF {
			yield("", err)
		}
	}
}

// Render returns raw output as text.
func Render(raw []byte) string {
	var out bytes.Buffer
	r := &Renderer{Emit: func(line []byte, ending Ending) {
		out.Write(line)
		if ending == Newline {
			out.WriteByte('\n')
		}
	}}
	_, _ = r.Write(raw)
	_ = r.Close()
	return out.String()
}
