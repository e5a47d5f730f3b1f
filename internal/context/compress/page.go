package compress

import (
	"iter"
	"slices"
	"strings"

	"retake/internal/view/termtext"
)

// A page is what reducers work on: all the lines of an output, or those of a
// flood that the sieve held.
type page struct {
	lines []line
	extent

	intent   intent
	failed   bool
	quotes   bool   // it shows code, where an error word is no news
	lossless bool   // the budget is to be filled, not saved
	budget   int    // in bytes
	answer   int    // the wider budget of [spareAnswer]
	acting   string // the reducer at work
}

// An extent measures an output, or the part of it before a line.
type extent struct {
	count    int // rendered lines
	newlines int // fewer, if long lines wrapped
	size     int // bytes
}

type line struct {
	text   string
	ending termtext.Ending
	wraps  bool // it goes on from the line before
	before extent
	likeness
	severity severity
	matches  []span // of what the command searched for, if the line is long

	rank  rank
	cutBy string // the reducer that dropped or clipped it
	spans []span // what is left of it, if it was cut
}

// A span is the bytes from one offset up to another.
type span struct{ from, to int }

// A rank is a line's claim to be sent.
type rank uint8

const (
	filler rank = iota
	warningRank
	contextRank
	rareRank
	errorRank
	endRank
)

func (l *line) size() int {
	if l.ending == termtext.Newline {
		return len(l.text) + 1
	}
	return len(l.text)
}

func (l *line) dropped() bool { return l.cutBy != "" && len(l.spans) == 0 }

// cost returns the bytes that the line takes when sent.
func (l *line) cost() int {
	if l.cutBy == "" {
		return l.size()
	}
	cost := 0
	for _, s := range l.spans {
		cost += s.to - s.from + markSize
	}
	return cost
}

// left yields the lines that no reducer has dropped, with their indexes.
func (p *page) left() iter.Seq2[int, *line] {
	return func(yield func(int, *line) bool) {
		for i := range p.lines {
			l := &p.lines[i]
			if !l.dropped() && !yield(i, l) {
				return
			}
		}
	}
}

// drop removes a line, unless it has a rank.
func (p *page) drop(l *line) {
	if l.rank == filler && !l.dropped() {
		l.cutBy, l.spans = p.acting, nil
	}
}

// cost returns the bytes that the page would take if it were sent now.
func (p *page) cost() int {
	cost, next := 0, 0
	for _, l := range p.left() {
		if l.before.count != next {
			cost += markSize
		}
		cost, next = cost+l.cost(), l.before.count+1
	}
	return cost
}

// vast reports whether a sample of the output would be too small to be of use.
func (p *page) vast() bool { return p.size > 8*p.budget }

// hasError reports whether a line was ranked as an error.
func (p *page) hasError() bool {
	return slices.ContainsFunc(p.lines, func(l line) bool { return l.rank >= errorRank && l.severity == failure })
}

// adjoins reports whether line i follows line i-1 in the output.
func (p *page) adjoins(i int) bool {
	return i > 0 && i < len(p.lines) && p.lines[i].before.count == p.lines[i-1].before.count+1
}

// mend puts back each gap that is too small to be worth its mark.
func (p *page) mend() {
	small := markSize
	if p.cost() <= p.budget/2 {
		small *= 2
	}
	start, end := 0, 0 // the index after the last line that is sent, and its end
	for i, l := range p.left() {
		gap := p.lines[start:i]
		if l.before.size-end <= small {
			for j := range gap {
				gap[j].cutBy = ""
			}
		}
		start, end = i+1, l.before.size+l.size()
	}
}

// omitted returns the ranges of lines that are not sent whole.
func (p *page) omitted() [][2]int {
	var ranges [][2]int
	next := 1
	for _, l := range p.lines {
		n := l.before.count + 1
		if l.cutBy == "" {
			if n > next {
				ranges = append(ranges, [2]int{next, n - 1})
			}
			next = n + 1
		}
	}
	if next <= p.count {
		ranges = append(ranges, [2]int{next, p.count})
	}
	return ranges
}

// acted names the reducers that cut something, in their order.
func (p *page) acted() []string {
	var names []string
	for _, r := range reducers {
		if r.name != "" && slices.ContainsFunc(p.lines, func(l line) bool { return l.cutBy == r.name }) {
			names = append(names, r.name)
		}
	}
	if names == nil && len(p.lines) < p.count {
		return []string{"fit"}
	}
	return names
}

// indent returns the width of the space that text starts with.
func indent(text string) (n int) {
	for n < len(text) && (text[n] == ' ' || text[n] == '\t') {
		n++
	}
	return n
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if text != "" && text[0] == prefix[0] && strings.HasPrefix(text, prefix) { // every line comes here
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
