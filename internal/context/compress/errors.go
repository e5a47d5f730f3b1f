package compress

import "strings"

const (
	errorSamples = 40 // errors kept of those that differ only in their numbers
	linesBefore  = 12 // the most context before an error, and after it
	linesAfter   = 24
	codeErrors   = 5 // in quoted text, more kinds of error than this are code that handles them
)

// rankErrors shields errors and the lines that explain them.
func rankErrors(p *page) {
	if p.quotes && p.errorKinds() > codeErrors {
		return // picking them out would shred the text
	}
	for i, l := range p.left() {
		switch {
		case l.severity == warning && l.nth <= 2:
			l.rank = max(l.rank, warningRank)
		case l.severity != failure:
		case l.template.count <= errorSamples:
			l.rank = max(l.rank, errorRank)
			p.rankContext(i, -1, linesBefore)
			p.rankContext(i, +1, linesAfter)
		case l.nth <= 2: // so many are the log's routine
			l.rank = max(l.rank, errorRank)
		}
	}
}

func (p *page) errorKinds() (count int) {
	for _, l := range p.left() {
		if l.severity == failure && l.nth == 1 {
			count++
		}
	}
	return count
}

// rankContext shields an error's two neighbours in one direction, and beyond
// them the block that it belongs to: a trace, a diff, the quoted source.
func (p *page) rankContext(i, direction, most int) {
	for distance := 1; distance <= most && p.adjoins(i+max(0, direction)); distance++ {
		i += direction
		l := &p.lines[i]
		inBlock := indent(l.text) > 0 || hasAnyPrefix(l.text, "+", "-", ">", "|", "@@") || strings.TrimSpace(l.text) == ""
		common := l.template.count > errorSamples && len(l.text) > 0
		if distance > 2 && (!inBlock || common || l.severity != routine) {
			return
		}
		if !l.dropped() {
			l.rank = max(l.rank, contextRank)
		}
	}
}
