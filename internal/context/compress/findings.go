package compress

import (
	"slices"

	"retake/internal/context/window"
	"retake/internal/lazy"
	"retake/recordings"
)

// placePattern matches a place in a file, as linters, compilers and traces write it.
var placePattern = lazy.Regexp(`\w\.[A-Za-z]\w*(?::|\(|",? line | line )\d|^\s+\d+:\d+\s`)

// isFinding reports whether a line of output names something to fix.
func isFinding(line string, why intent) bool {
	if why == listing {
		return false
	}
	severity, _ := severityOf(line)
	return why == running && severity != routine || placePattern().MatchString(line)
}

// reruns holds the commands that later steps ran to their end. Until a command
// is among them, what it found is open.
type reruns map[string]bool

func (r reruns) note(action *recordings.Action, u use) {
	if u.command != "" && action.Result != nil && action.Result.State == recordings.Finished {
		r[u.command] = true
	}
}

// lasting returns the steps up to through that a summary should leave in place,
// as far as they fit in so many tokens: the replies that ended a turn, then the
// failures that are still open, each from the newest back.
func (c *Compactor) lasting(t *recordings.Timeline, w *window.Window, through, tokens int) []int {
	sizes := map[int]int{}
	for _, entry := range w.Entries {
		if isStep(entry) && entry.Step <= through && !t.Steps[entry.Step].Pinned {
			sizes[entry.Step] += entry.Tokens
		}
	}
	var replies, failures, kept []int
	later := reruns{}
	for _, p := range slices.Backward(partsOf(t, w)) {
		switch {
		case p.endsTurn():
			replies = append(replies, p.step.N)
		case p.kind == recordings.PartResult:
			u := c.useOf(p.action())
			if !later[u.command] && !p.action().Result.OK() && placePattern().MatchString(p.text) {
				failures = append(failures, p.step.N)
			}
			later.note(p.action(), u)
		}
	}
	for _, step := range slices.Concat(replies, slices.Compact(failures)) {
		size := sizes[step]
		if size > 0 && size <= tokens {
			kept, tokens = append(kept, step), tokens-size
		}
	}
	return kept
}
