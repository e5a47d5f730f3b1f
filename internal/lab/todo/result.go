package todo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"retake/recordings"
)

// A Result is what came of a rebase. Its lists number steps as the old branch does.
type Result struct {
	Branch  string              `json:"branch"` // the new one; empty if there was nothing to change
	Steps   int                 `json:"steps"`
	Outcome *recordings.Outcome `json:"outcome"` // nil if the turn is open
	Dropped []int               `json:"dropped,omitempty"`
	Trimmed []int               `json:"trimmed,omitempty"`
	LeftOut []int               `json:"left_out,omitempty"` // had calls that cannot run again
	Changed []Changed           `json:"changed,omitempty"`
	Stop    *Stop               `json:"stop,omitempty"`
}

// Changed is a step whose output is not what it was.
type Changed struct {
	Step int `json:"step"`
	Now  int `json:"now"` // its number on the new branch
}

// A Stop is the item at which a rebase ended, since it no longer works.
type Stop struct {
	Index  int             `json:"-"` // in the list
	Step   int             `json:"step"`
	Call   recordings.Call `json:"call"`
	Output string          `json:"output"` // not yet safe for a terminal
}

// Notes tells in sentences how the new branch differs from the old.
func (r Result) Notes() (notes []string) {
	note := func(format string, steps []int) {
		if len(steps) > 0 {
			notes = append(notes, fmt.Sprintf(format, Spell(steps)))
		}
	}
	note("Dropped %s.", r.Dropped)
	note("Trimmed %s, which the check does not need.", r.Trimmed)
	note("Left out the calls of %s that cannot run again.", r.LeftOut)
	var was, now []int
	for _, c := range r.Changed {
		was, now = append(was, c.Step), append(now, c.Now)
	}
	note("The output changed in %s (now "+Spell(now)+").", was)
	return notes
}

// Spell names steps, with ranges for neighbours.
func Spell(steps []int) string {
	var parts []string
	for i := 0; i < len(steps); i++ {
		first := i
		for i+1 < len(steps) && steps[i+1] == steps[i]+1 {
			i++
		}
		part := strconv.Itoa(steps[first])
		if i > first {
			part += "-" + strconv.Itoa(steps[i])
		}
		parts = append(parts, part)
	}
	if len(steps) == 1 {
		return "step " + parts[0]
	}
	return "steps " + strings.Join(parts, ", ")
}

// Skipping returns the list without the item that stopped it.
func (list List) Skipping(stop *Stop) List {
	return slices.Delete(slices.Clone(list), stop.Index, stop.Index+1)
}

// Keeping returns the list with leave for the item that stopped it to fail.
func (list List) Keeping(stop *Stop) List {
	list = slices.Clone(list)
	list[stop.Index].MayFail = true
	return list
}
