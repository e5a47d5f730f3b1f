// Package todo is the list of steps that a rebase takes: how a person edits it,
// and what they are told of the result. Package experiment carries it out.
package todo

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"retake/recordings"
)

// FileName is where, in a session's folder, an edited list waits until its rebase is done.
const FileName = "rebase.txt"

// A List is the steps of a new branch, in order.
type List []Item

// An Item is one step to take.
type Item struct {
	Step          int // its number on the old branch; 0 if it is new
	Thought, Text string
	Calls         []recordings.Call // one that is unchanged keeps its id
	MayFail       bool              // the rebase goes on even so
}

// Of lists a branch as it is.
func Of(t *recordings.Timeline) (list List) {
	t.Last() // there is always a step 0
	for _, step := range t.Steps[1:] {
		list = append(list, itemOf(step))
	}
	return list
}

func itemOf(step *recordings.Step) Item {
	item := Item{Step: step.N, Thought: step.Thought, Text: step.Reply.Text}
	for _, a := range step.Actions {
		item.Calls = append(item.Calls, a.Call)
	}
	return item
}

// Is reports whether the item is a step, unedited.
func (item Item) Is(step *recordings.Step) bool {
	was := itemOf(step)
	sameCall := func(a, b recordings.Call) bool { return a.ID == b.ID && bytes.Equal(a.Args, b.Args) }
	return item.Step == was.Step && item.Thought == was.Thought && item.Text == was.Text && slices.EqualFunc(item.Calls, was.Calls, sameCall)
}

// Name is what a person knows the item by.
func (item Item) Name() string {
	if item.Step == 0 {
		return "a new step"
	}
	return fmt.Sprint("step ", item.Step)
}

// Without returns the list less some steps of the old branch.
func (list List) Without(steps ...int) List {
	return slices.DeleteFunc(slices.Clone(list), func(item Item) bool { return slices.Contains(steps, item.Step) })
}

// Has reports whether the list takes a step of the old branch.
func (list List) Has(step int) bool {
	return slices.ContainsFunc(list, func(item Item) bool { return item.Step == step })
}

// Shared returns how many of a branch's first steps the list leaves as they are.
func (list List) Shared(t *recordings.Timeline) (n int) {
	for n < min(len(list), t.Last().N) && list[n].Is(t.Steps[n+1]) {
		n++
	}
	return n
}

// Edits reports whether the list differs from a branch.
func (list List) Edits(t *recordings.Timeline) bool {
	return list.Shared(t) < max(len(list), t.Last().N)
}

// ParseSteps reads numbers and ranges, such as 2,5-7, of steps from 1 to last.
func ParseSteps(text string, last int) (steps []int, _ error) {
	for part := range strings.SplitSeq(text, ",") {
		low, high, isRange := strings.Cut(part, "-")
		if !isRange {
			high = low
		}
		from, errFrom := strconv.Atoi(strings.TrimSpace(low))
		to, errTo := strconv.Atoi(strings.TrimSpace(high))
		switch {
		case errFrom != nil, errTo != nil, from > to:
			return nil, fmt.Errorf("%q is no step or range of steps; write them as in 2,5-7", part)
		case from < 1, to > last:
			return nil, fmt.Errorf("there is no step %s: the branch has steps 1 to %d", part, last)
		}
		for n := from; n <= to; n++ {
			steps = append(steps, n)
		}
	}
	return steps, nil
}
