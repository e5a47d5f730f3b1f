package paint

import (
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A span is a range of a line's bytes.
type span struct{ from, to int }

// boundary returns where the run that starts at from ends, by to at the latest, and whether it is in a span.
func boundary(spans []span, from, to int) (end int, inside bool) {
	for _, s := range spans {
		switch {
		case from < s.from:
			return min(to, s.from), false
		case from < s.to:
			return min(to, s.to), true
		}
	}
	return to, false
}

// nextRow says which of the first removed line and the first added one come
// next. A line waits for its own rewriting, if that is near.
func nextRow(removed, added []string) (left, right bool) {
	const near = 8
	if len(removed) == 0 || len(added) == 0 {
		return len(removed) > 0, len(added) > 0
	}
	for i := range near {
		switch {
		case i < len(added) && resembles(removed[0], added[i]):
			return i == 0, true
		case i > 0 && i < len(removed) && resembles(removed[i], added[0]):
			return true, false
		}
	}
	return true, true
}

func resembles(a, b string) bool {
	_, alike := differingWords(a, b)
	return alike
}

// differingWords finds where two lines differ, unless that is most of them.
// An empty span is where the other line has more.
func differingWords(a, b string) (differing [2][]span, alike bool) {
	wordsA, atA := splitWords(a)
	wordsB, atB := splitWords(b)
	add := func(side int, line string, s span) {
		spans := differing[side]
		last := len(spans) - 1
		switch {
		case last >= 0 && strings.TrimSpace(line[spans[last].to:s.from]) == "":
			spans[last].to = s.to
		default:
			differing[side] = append(spans, s)
		}
	}
	visible := func(s string) int { return len(strings.Join(strings.Fields(s), "")) }
	shared := visible(a)
	for _, e := range lcs.DiffLines(wordsA, wordsB) {
		shared -= visible(a[atA[e.Start]:atA[e.End]])
		add(0, a, span{atA[e.Start], atA[e.End]})
		add(1, b, span{atB[e.ReplStart], atB[e.ReplEnd]})
	}
	if 4*shared < visible(a)+visible(b) {
		return [2][]span{}, false
	}
	return differing, true
}

// splitWords returns a line's words and other characters, where each starts,
// and where the last ends. Scripts that have no spaces count by the character.
func splitWords(line string) (words []string, starts []int) {
	const firstWide = 0x2000
	joins := false
	for at, r := range line {
		letter := r < firstWide && (r >= utf8.RuneSelf || inWord(byte(r)))
		if !letter || !joins {
			starts = append(starts, at)
		}
		joins = letter
	}
	starts = append(starts, len(line))
	for i := range len(starts) - 1 {
		words = append(words, line[starts[i]:starts[i+1]])
	}
	return words, starts
}
