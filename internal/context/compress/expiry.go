package compress

import (
	"path"
	"slices"
	"strings"

	"retake/internal/llm"
	"retake/recordings"
)

// smallPart is the bytes under which a digest would save nothing.
const smallPart = 250

// ageable reports whether a digest could ever stand in for the part.
func (p *part) ageable() bool {
	return p.size() >= smallPart && !p.masked && !p.step.Pinned && !p.endsTurn()
}

// endsTurn reports whether the part is what the model told the user: an
// answer, or a plan, which "go ahead" may point to at any time.
func (p *part) endsTurn() bool { return p.kind == recordings.PartText && len(p.step.Actions) == 0 }

// A lease says how long parts stay whole. Each request pays rent for a part, at
// the price of cached text. The part expires once the rent since its last use
// is more than fetching it again would cost, times the odds of having to.
type lease struct {
	now      int     // the newest step
	window   int     // in tokens; one more request pays for them all
	cached   float64 // the price of a cached token, in new ones
	patience float64 // scales the odds; it falls as the window fills
}

func (l lease) covers(p *part, lastUse int, odds float64) bool {
	const share = 0.1 // of that request, which mostly carries other calls too
	size := float64(llm.Tokens(p.size()))
	rent := l.cached * size * float64(l.now-lastUse)
	fetch := size + share*l.cached*float64(l.window)
	return rent <= l.patience*odds*fetch
}

// odds weighs how likely a part is to be wanted again, and how much its digest
// would lack. They were fitted to recorded sessions.
func (p proposal) odds() float64 {
	switch {
	case p.kind != recordings.PartResult && !p.use.writes:
		return 0.005 // the model seldom looks back at its own words
	case p.images > 0:
		return 1.7 // not fitted: like source, it has no digest to speak of
	case p.use.intent == reading && slices.ContainsFunc(p.use.files, isSource):
		return 1.7 // an edit must quote it exactly
	case p.kind == recordings.PartResult && p.open && !p.action().Result.OK():
		return 0.3
	case p.kind == recordings.PartResult && p.use.intent == running:
		return 0.01
	}
	return 0.03
}

// expired picks the parts that the model has probably done with, oldest first.
func (c *Compactor) expired(parts []*part, l lease) []proposal {
	uses := make(map[*recordings.Action]use, len(c.uses))
	later := future{edited: map[string]int{}, written: map[string]bool{}, lines: map[string]bool{}, ran: reruns{}}
	var proposals []proposal
	for _, part := range slices.Backward(parts) {
		p := proposal{part: part}
		if p.call > 0 {
			p.use = c.useOf(p.action())
			p.open, uses[p.action()] = !later.ran[p.use.command], p.use
		}
		switch {
		case !p.ageable():
		case !later.wants(p, l):
			proposals = append(proposals, p)
		case p.use.shows(part):
			later.show(p.plain())
		}
		if p.kind == recordings.PartArgs {
			later.note(p)
		}
	}
	c.uses = uses
	slices.Reverse(proposals)
	return proposals
}

func (c *Compactor) useOf(action *recordings.Action) use {
	if u, known := c.uses[action]; known {
		return u
	}
	return useOf(action)
}

// A future is what the steps after some part did. It is gathered from the
// newest part back to the oldest.
type future struct {
	edited  map[string]int  // the last step to edit each file
	written map[string]bool // files replaced whole
	lines   map[string]bool // lines of files that stay in view
	ran     reruns
}

func (f *future) note(call proposal) {
	f.ran.note(call.action(), call.use)
	for _, file := range call.use.files {
		if call.use.edits {
			f.edited[file] = max(f.edited[file], call.step.N)
			f.written[file] = f.written[file] || call.use.writes
		}
	}
}

// wants reports whether a part is still of use. To edit a file is to use its
// text, but a file that was edited is sooner done with than one still to come.
func (f *future) wants(p proposal, l lease) bool {
	if p.step.N >= l.now-1 { // the model is acting on these
		return true
	}
	lastUse, odds := p.step.N, p.odds()
	if !p.use.shows(p.part) {
		return l.covers(p.part, lastUse, odds)
	}
	for _, file := range p.use.files {
		lastUse = max(lastUse, f.edited[file])
	}
	if lastUse > p.step.N {
		odds *= 0.2
	}
	return l.covers(p.part, lastUse, odds) && !f.supersedes(p.use.files, p.plain())
}

func isSource(file string) bool {
	return !slices.Contains([]string{".md", ".txt", ".rst", ".log", ".out", ".csv", ".jsonl", ".lock"}, path.Ext(file))
}

// supersedes reports whether a later write, or later reads of most of the same
// lines, made a text stale.
func (f *future) supersedes(files []string, text string) bool {
	if len(files) == 1 && f.written[files[0]] {
		return true
	}
	all, seen := 0, 0
	for line := range strings.Lines(text) {
		line = unnumbered(line)
		if len(line) > 8 {
			all++
			if f.lines[line] {
				seen++
			}
		}
	}
	return all > 0 && seen*100 >= all*85
}

func (f *future) show(text string) {
	for line := range strings.Lines(text) {
		f.lines[unnumbered(line)] = true
	}
}

// unnumbered returns a line of a file without its number and its indent.
func unnumbered(line string) string {
	line = strings.TrimSpace(line)
	if rest := strings.TrimLeft(line, "0123456789"); len(rest) < len(line) {
		return strings.TrimLeft(rest, "→|:- \t")
	}
	return line
}
