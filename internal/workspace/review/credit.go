package review

import (
	"cmp"
	"maps"
	"slices"

	"retake/internal/workspace/checkpoint"
)

// A source is where a line came from: a line of the old file, or else a step.
type source struct {
	old        bool
	line, step int
}

// A ledger is a version of a file, with who wrote each line and who removed each of the old ones.
type ledger struct {
	lines    []string
	sources  []source
	removers map[int]int
}

// credit gives each hunk its steps.
func (f *File) credit(store checkpoint.Store) {
	l := ledger{lines: bare(f.OldLines), removers: map[int]int{}}
	for i := range l.lines {
		l.sources = append(l.sources, source{old: true, line: i})
	}
	// A file that returns to an earlier state, as when a revert is undone, has that state's authors.
	seen, last := map[string]ledger{f.Old.Hash: l}, 0
	for i, v := range f.versions {
		last = cmp.Or(v.step, last)
		earlier, returned := seen[v.Hash]
		if returned || f.Opaque != "" {
			l = earlier
			continue
		}
		lines := bare(f.NewLines)
		if i < len(f.versions)-1 {
			var err error
			if lines, err = linesOf(store, v.Entry); err != nil {
				continue // the next version's step gets the credit
			}
		}
		l = l.after(lines, v.step)
		seen[v.Hash] = l
	}
	for i := range f.Hunks {
		f.Hunks[i].Steps = l.steps(f.Hunks[i].Edits, last)
	}
}

// after returns the ledger of the next version.
func (l ledger) after(lines []string, step int) ledger {
	next := ledger{lines: lines, removers: maps.Clone(l.removers)}
	kept := 0
	for _, e := range diff(l.lines, lines) {
		for _, s := range l.sources[e.Start:e.End] {
			if s.old {
				next.removers[s.line] = step
			}
		}
		next.sources = append(next.sources, l.sources[kept:e.Start]...)
		next.sources = append(next.sources, slices.Repeat([]source{{step: step}}, e.ReplEnd-e.ReplStart)...)
		kept = e.End
	}
	next.sources = append(next.sources, l.sources[kept:]...)
	return next
}

// steps lists who made some edits. Those who wrote lines come before those who
// only removed some, and changes outside any step come last.
func (l ledger) steps(edits []Edit, fallback int) []int {
	const written = 1 << 20
	weights := map[int]int{}
	for _, e := range edits {
		for _, s := range l.sources[e.ReplStart:e.ReplEnd] {
			if !s.old {
				weights[s.step] += written
			}
		}
		for line := e.Start; line < e.End; line++ {
			if step, removed := l.removers[line]; removed {
				weights[step]++
			}
		}
	}
	if len(weights) == 0 {
		return []int{fallback}
	}
	if weights[0] > 0 {
		weights[0] = 0
	}
	return slices.SortedFunc(maps.Keys(weights), func(a, b int) int { return cmp.Or(weights[b]-weights[a], b-a) })
}
