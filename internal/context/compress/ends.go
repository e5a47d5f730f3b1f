package compress

import "strings"

// rankEnds shields the first lines, which say what ran, and the last, which
// say how it went. Of a diff it also shields the start of each file.
func rankEnds(p *page) {
	p.rankEnd(0, +1, 2)
	p.rankEnd(len(p.lines)-1, -1, 3)
	for _, l := range p.left() {
		if strings.HasPrefix(l.text, "diff --git ") { // the mark after it says where that file's changes are
			l.rank = max(l.rank, contextRank)
		}
	}
}

func (p *page) rankEnd(i, direction, count int) {
	const reach, wide = 12, 100 // blank lines do not count
	for n := 0; n < reach && count > 0 && i >= 0 && i < len(p.lines); n, i = n+1, i+direction {
		l := &p.lines[i]
		if n > 0 && p.vast() && l.shape.count > p.count/20 && len(l.text) > wide && !l.wraps && l.severity == routine {
			return // one more of the usual would cost much and say nothing
		}
		l.rank = endRank
		if l.text != "" {
			count--
		}
	}
}
