package analysis

import (
	"slices"

	"retake/recordings"
)

// A Side is one of two branches to compare. The empty branch is the current one.
type Side struct {
	Recording *recordings.Recording
	Branch    string
}

// A Comparison is how two branches differ.
type Comparison struct {
	A, B       Stats
	Pairs      []Pair
	Divergence int // the index of the first pair that is not the same, or -1
	// ChangedByA and ChangedByB are the files that only that side changed.
	ChangedByA, ChangedByB []string
	// Workspace leads from A's last checkpoint to B's. It is nil unless both
	// have one that can be read.
	Workspace []recordings.FileChange
}

// Compare aligns two branches and sums up each. Changes lists what differs
// between two checkpoints.
func Compare(a, b Side, changes func(from, to *recordings.Checkpoint) ([]recordings.FileChange, error)) *Comparison {
	first, second := a.Recording.Timeline(a.Branch), b.Recording.Timeline(b.Branch)
	c := &Comparison{A: Measure(a.Recording, a.Branch), B: Measure(b.Recording, b.Branch), Pairs: Align(first, second)}
	c.Divergence = slices.IndexFunc(c.Pairs, func(p Pair) bool { return p.Relation != Same })
	c.ChangedByA, c.ChangedByB = without(c.A.FilesChanged, c.B.FilesChanged), without(c.B.FilesChanged, c.A.FilesChanged)
	if from, to := first.Last().Checkpoint, second.Last().Checkpoint; from != nil && to != nil {
		if files, err := changes(from, to); err == nil {
			c.Workspace = append([]recordings.FileChange{}, files...)
		}
	}
	return c
}

// without returns the paths that are not among the sorted others.
func without(paths, others []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, found := slices.BinarySearch(others, path)
		return found
	})
}
