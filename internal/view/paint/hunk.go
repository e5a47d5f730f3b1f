package paint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"retake/internal/view/termtext"
)

const (
	mostHunkRows  = 3000
	mostLineBytes = 1500
)

// A Hunk is a stretch of two versions of a file, and the edits within it.
type Hunk struct {
	Path     string
	Old, New []string // the whole texts, with their line ends
	Span     lcs.Diff
	Edits    []lcs.Diff
}

// A cell is one line of one side of a hunk. The zero value is a gap.
type cell struct {
	mark   byte
	number int
	text   string
}

// Hunk draws a hunk in one column, or with the old text beside the new.
func (t *Theme) Hunk(h Hunk, width int, beside bool) (lines []string) {
	digits := max(3, len(strconv.Itoa(max(len(h.Old), len(h.New)))))
	rows, more := t.hunkRows(h)
	var added []string // wait for the last of the lines that they replace
	for _, row := range rows {
		switch {
		case beside:
			half := (width - 1) / 2
			left, right := t.cell(row[0], digits, half), t.cell(row[1], digits, width-half-1)
			height := max(len(left), len(right))
			lines = append(lines, Beside(Block(left, half, height), t.Line.Render("│"), Block(right, width-half-1, height))...)
		case row[1].mark == ' ':
			lines, added = append(append(lines, added...), t.cell(row[1], digits, width)...), nil
		default:
			lines, added = append(lines, t.cell(row[0], digits, width)...), append(added, t.cell(row[1], digits, width)...)
		}
	}
	lines = append(lines, added...)
	if more > 0 {
		lines = append(lines, t.Faint.Render(strings.Repeat(" ", digits+4)+"… "+Plural(more, "more line")))
	}
	return lines
}

// hunkRows sets each old line beside what became of it, and counts those that are left out.
func (t *Theme) hunkRows(h Hunk) (rows [][2]cell, more int) {
	crlf := endsInCRLF(h.Old) && endsInCRLF(h.New)
	before, after := t.side(h.Path, h.Old, h.Span.Start, crlf), t.side(h.Path, h.New, h.Span.ReplStart, crlf)
	end := lcs.Diff{Start: h.Span.End, End: h.Span.End, ReplStart: h.Span.ReplEnd, ReplEnd: h.Span.ReplEnd}
	for _, e := range append(slices.Clip(h.Edits), end) {
		for before.next < e.Start && len(rows) < mostHunkRows {
			rows = append(rows, [2]cell{before.take(' ', nil), after.take(' ', nil)})
		}
		for (before.next < e.End || after.next < e.ReplEnd) && len(rows) < mostHunkRows {
			var row [2]cell
			var stress [2][]span
			removed, added := h.Old[before.next:e.End], h.New[after.next:e.ReplEnd]
			left, right := nextRow(removed, added)
			if left && right {
				stress, _ = differingWords(removed[0], added[0])
			}
			if left {
				row[0] = before.take('-', stress[0])
			}
			if right {
				row[1] = after.take('+', stress[1])
			}
			rows = append(rows, row)
		}
	}
	return rows, max(h.Span.End-before.next, h.Span.ReplEnd-after.next)
}

func endsInCRLF(lines []string) bool { return len(lines) == 0 || strings.HasSuffix(lines[0], "\r\n") }

// A side colours one text's lines in order.
type side struct {
	*lexer
	lines []string
	next  int
	crlf  bool // both texts end their lines so, which is then no news
}

func (t *Theme) side(path string, lines []string, first int, crlf bool) *side {
	s := &side{t.lexer(path), lines, first, crlf}
	for _, line := range lines[:first] { // the hunk may start inside a comment or a string
		s.pass(line)
	}
	return s
}

func (s *side) take(mark byte, stressed []span) cell {
	t := s.theme
	line, ended := strings.CutSuffix(s.lines[s.next], "\n")
	if s.crlf {
		line = strings.TrimSuffix(line, "\r")
	}
	s.next++
	plain, strong := t.Good, t.addedWord
	if mark == '-' {
		plain, strong = t.Bad, t.removedWord
	}
	shown := worthShowing(line, stressed)
	var out strings.Builder
	if shown.from > 0 {
		out.WriteString(t.Faint.Render("…"))
	}
	for piece, ink := range s.pieces(line) {
		if t.added == "" && mark != ' ' { // without a tint, the text's own colour must tell
			ink = plain
		}
		for from, to := max(piece.from, shown.from), min(piece.to, shown.to); from < to; {
			end, inside := boundary(stressed, from, to)
			text := ink.Render(strings.ReplaceAll(termtext.Reveal(line[from:end]), "\t", "    "))
			if inside {
				text = strong.Render(text)
			}
			out.WriteString(text)
			from = end
		}
	}
	switch {
	case shown.to < len(line):
		out.WriteString(t.Faint.Render("… " + Count(len(line)-shown.to) + " more bytes"))
	case !ended && mark != ' ':
		out.WriteString(t.Faint.Render(" (no line end)"))
	}
	return cell{mark, s.next, out.String()}
}

// worthShowing returns all of a line, or of a very long one the part where it changed.
func worthShowing(line string, stressed []span) span {
	const around = 40
	shown := span{0, len(line)}
	if len(line) > mostLineBytes && len(stressed) > 0 {
		shown = span{max(0, stressed[0].from-around), stressed[len(stressed)-1].to + around}
	}
	return span{len(termtext.Head(line, shown.from)), len(termtext.Head(line, min(shown.to, shown.from+mostLineBytes)))}
}

// cell draws a line after its number. One that changed takes as many rows as it needs.
func (t *Theme) cell(c cell, digits, width int) []string {
	mark, background := " ", Ink("")
	switch c.mark {
	case 0:
		return nil
	case ' ':
		c.text = Cut(c.text, width-digits-4)
	case '+':
		mark, background = t.Good.Render("+"), t.added
	case '-':
		mark, background = t.Bad.Render("-"), t.removed
	}
	gutter := t.Faint.Render(fmt.Sprintf(" %*d ", digits, c.number)) + mark + " "
	rows := Indent(Flow(c.text, width-digits-4), gutter, strings.Repeat(" ", digits+2)+t.Faint.Render("↳ "))
	for i, row := range rows {
		rows[i] = background.Render(Fit(row, width))
	}
	return rows
}
