package compress

import (
	"strings"

	"retake/internal/view/termtext"
)

// A position is a place in the rendered output.
type position struct {
	extent
	midLine bool
}

// render writes what is left of the page, with a mark in each gap.
func (p *page) render(at address) string {
	var out strings.Builder
	var done position
	for _, l := range p.left() {
		spans := l.spans
		if l.cutBy == "" {
			spans = []span{{0, len(l.text)}}
		}
		for _, s := range spans {
			out.WriteString(at.gap(done, l.position(s.from)))
			out.WriteString(l.text[s.from:s.to])
			done = l.position(s.to)
			if s.to == len(l.text) {
				done.count++
				if l.ending == termtext.Newline {
					out.WriteByte('\n')
					done.size, done.newlines, done.midLine = done.size+1, done.newlines+1, false
				}
			}
		}
	}
	out.WriteString(at.gap(done, position{extent: p.extent}))
	return out.String()
}

func (l *line) position(offset int) position {
	at := position{l.before, l.wraps || offset > 0}
	at.size += offset
	return at
}

// gap returns the mark for what lies between two positions. It counts lines
// if they are whole, and bytes if not.
func (a address) gap(from, to position) string {
	bytes := to.size - from.size
	switch {
	case bytes == 0:
		return ""
	case to.midLine:
		return a.mark(bytes, "byte", from.count+1)
	case from.midLine || to.newlines == from.newlines:
		return a.mark(bytes, "byte", from.count+1) + "\n"
	default:
		return a.mark(to.newlines-from.newlines, "line", from.count+1) + "\n"
	}
}
