package analysis

import (
	"fmt"
	"slices"

	"retake/recordings"
)

// A Relation is how two aligned steps compare.
type Relation string

// The relations.
const (
	Same        Relation = "same"    // calls that do the same, with the same results; the wording around them may differ
	OtherResult Relation = "result"  // the same calls, with other results
	Changed     Relation = "changed" // other calls, another answer, or another message from the user
	OnlyA       Relation = "only_a"
	OnlyB       Relation = "only_b"
)

// A Pair is one row of an alignment. A side without a step is nil.
type Pair struct {
	A, B     *recordings.Step
	Relation Relation
}

// Align sets the steps of two branches side by side, so that a step which only
// one has shifts none of the others.
func Align(a, b *recordings.Timeline) []Pair {
	numbers := map[string]int{}
	pairs := align(marksOf(a, numbers), marksOf(b, numbers))
	// A message goes with the step after it, which may be one that the other side lacks.
	var saidA, saidB []string
	for i, p := range pairs {
		if p.A != nil {
			saidA = append(saidA, p.A.Messages()...)
		}
		if p.B != nil {
			saidB = append(saidB, p.B.Messages()...)
		}
		if p.A != nil && p.B != nil {
			if !slices.Equal(saidA, saidB) {
				pairs[i].Relation = Changed
			}
			saidA, saidB = nil, nil
		}
	}
	return pairs
}

// A mark is a step with numbers that stand for what it did, to compare quickly.
type mark struct {
	step *recordings.Step
	// From the finest likeness to the loosest: what its calls do, to which files, and their kinds.
	calls, files, kinds int
}

func marksOf(t *recordings.Timeline, numbers map[string]int) []mark {
	number := func(texts []string) int {
		key := fmt.Sprintf("%q", texts)
		if numbers[key] == 0 {
			numbers[key] = len(numbers) + 1
		}
		return numbers[key]
	}
	var marks []mark
	workspace := workspaceOf(t)
	for _, step := range t.Steps[min(1, len(t.Steps)):] {
		var calls, files, kinds []string
		for _, a := range step.Actions {
			d := deedOf(a.Call, workspace)
			calls, files, kinds = append(calls, d.whole), append(files, d.kind, d.files), append(kinds, d.kind)
		}
		if calls == nil {
			calls = []string{step.Reply.Text}
		}
		marks = append(marks, mark{step, number(calls), number(files), number(kinds)})
	}
	return marks
}

// likeness scores a pairing. One true match outweighs any likely run of loose ones.
func likeness(a, b mark) int32 {
	switch {
	case a.calls == b.calls:
		return 1 << 14
	case a.files == b.files:
		return 3
	case a.kinds == b.kinds:
		return 2
	}
	return 1
}

func align(a, b []mark) (pairs []Pair) {
	for len(a) > 0 && len(b) > 0 && a[0].calls == b[0].calls {
		pairs, a, b = append(pairs, pair(a[0], b[0])), a[1:], b[1:]
	}
	const mostCells = 4 << 20
	if len(a) > 1 && len(a)*len(b) > mostCells {
		i, j := split(a, b)
		return slices.Concat(pairs, align(a[:i], b[:j]), align(a[i:], b[j:]))
	}
	// best(i, j) is the score of the best alignment of a[i:] with b[j:].
	table := make([]int32, (len(a)+1)*(len(b)+1))
	best := func(i, j int) *int32 { return &table[i*(len(b)+1)+j] }
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			*best(i, j) = max(*best(i+1, j+1)+likeness(a[i], b[j]), *best(i+1, j), *best(i, j+1))
		}
	}
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && *best(i, j) == *best(i+1, j+1)+likeness(a[i], b[j]):
			pairs, i, j = append(pairs, pair(a[i], b[j])), i+1, j+1
		case i < len(a) && *best(i, j) == *best(i+1, j):
			pairs, i = append(pairs, Pair{A: a[i].step, Relation: OnlyA}), i+1
		default:
			pairs, j = append(pairs, Pair{B: b[j].step, Relation: OnlyB}), j+1
		}
	}
	return pairs
}

// split halves a pair of branches that is too long for one table, at a step
// near the middle that each has once, if there is any.
func split(a, b []mark) (i, j int) {
	inA, inB := map[int][]int{}, map[int][]int{}
	for i, m := range a {
		inA[m.calls] = append(inA[m.calls], i)
	}
	for j, m := range b {
		inB[m.calls] = append(inB[m.calls], j)
	}
	for i := len(a) / 2; i < len(a)*3/4; i++ {
		calls := a[i].calls
		if len(inA[calls]) == 1 && len(inB[calls]) == 1 {
			return i, inB[calls][0]
		}
	}
	return len(a) / 2, len(b) / 2
}

func pair(a, b mark) Pair {
	p := Pair{A: a.step, B: b.step, Relation: Same}
	if a.calls != b.calls || !slices.EqualFunc(a.step.Actions, b.step.Actions, sameScope) {
		p.Relation = Changed
	} else if !slices.EqualFunc(a.step.Actions, b.step.Actions, likeResults) {
		p.Relation = OtherResult
	}
	return p
}
