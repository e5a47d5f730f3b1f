// Package analysis looks at recordings and changes nothing: it finds loops,
// sums a branch up, aligns two branches, and searches.
package analysis

import (
	"bytes"
	"fmt"
	"slices"

	"retake/internal/lazy"
	"retake/recordings"
)

const (
	longestCycle = 8 // steps
	fewestRounds = 3 // twice is a retry
)

// A Loop is a cycle of steps that came round again and again, with the same
// calls and the same results.
type Loop struct {
	First  int `json:"first"` // step numbers
	Last   int `json:"last"`
	Period int `json:"period"` // steps in one round
	Rounds int `json:"rounds"` // whole rounds, at least three
}

func (l Loop) String() string {
	if l.Period == 1 {
		return fmt.Sprintf("steps %d-%d repeat one step %d times", l.First, l.Last, l.Rounds)
	}
	return fmt.Sprintf("steps %d-%d repeat a cycle of %d steps %d times", l.First, l.Last, l.Period, l.Rounds)
}

// Loops returns a branch's loops, in order. Waiting on a live command is no
// loop, and a person's message or step ends one.
func Loops(t *recordings.Timeline) []Loop {
	loops := []Loop{}
	for end := len(t.Steps) - 1; end > 0; end-- {
		if loop, ok := loopEnding(t.Steps, end); ok {
			loops, end = append(loops, loop), loop.First
		}
	}
	slices.Reverse(loops)
	return loops
}

// Looping returns the loop that a branch's last step is in. Its work grows
// with that loop, not with the branch.
func Looping(t *recordings.Timeline) (Loop, bool) { return loopEnding(t.Steps, len(t.Steps)-1) }

// MayLoop reports whether the last step's calls could end a loop, whatever their results turn out to be.
func MayLoop(t *recordings.Timeline) bool {
	rounds := 0
	for _, step := range t.Steps[max(1, len(t.Steps)-longestCycle*fewestRounds):] {
		if sameCalls(step, t.Last()) {
			rounds++
		}
	}
	return rounds >= fewestRounds
}

func loopEnding(steps []*recordings.Step, end int) (Loop, bool) {
	var best Loop
	for period := 1; period <= min(longestCycle, end); period++ {
		n := end
		for n-period > 0 && len(steps[n].Messages()) == 0 && repeats(steps[n-period], steps[n]) {
			n--
		}
		first := n - period + 1
		rounds := (end - first + 1) / period
		if rounds < fewestRounds || watches(steps[end-period+1:end+1]) {
			continue
		}
		if best.Rounds == 0 || first < best.First {
			best = Loop{First: first, Last: end, Period: period, Rounds: rounds}
		}
	}
	return best, best.Rounds > 0
}

func repeats(earlier, later *recordings.Step) bool {
	if len(later.Actions) == 0 || earlier.Event.Author == recordings.Human || later.Event.Author == recordings.Human {
		return false
	}
	return sameCalls(earlier, later) && sameResults(earlier, later)
}

func sameCalls(earlier, later *recordings.Step) bool {
	return slices.EqualFunc(earlier.Actions, later.Actions, func(a, b *recordings.Action) bool {
		return a.Call.Tool == b.Call.Tool && bytes.Equal(a.Call.Args, b.Call.Args) && a.Call.Broken == b.Call.Broken
	})
}

// watches reports whether a round waits on a command that it did not start.
// One that starts the same command anew each time is getting nowhere.
func watches(round []*recordings.Step) (waited bool) {
	for _, step := range round {
		for _, a := range step.Actions {
			if a.Result != nil && a.Result.State == recordings.Running && a.Call.Effects().Runs != "" {
				return false
			}
			waited = waited || waits(a)
		}
	}
	return waited
}

// waits reports whether an action left a command going on.
func waits(a *recordings.Action) bool {
	if a.Result == nil || a.Result.State == recordings.Running {
		return true
	}
	// Other agents' results do not say whether the command has ended. Ours have its status.
	e := a.Call.Effects()
	return e.Kind == recordings.Types && e.Text == "" && len(e.Keys) == 0 && a.Result.Remark == ""
}

func sameResults(a, b *recordings.Step) bool {
	return slices.EqualFunc(a.Actions, b.Actions, func(a, b *recordings.Action) bool { return sameResult(a.Result, b.Result) })
}

func sameResult(a, b *recordings.Result) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.State != b.State || (a.ExitCode == nil) != (b.ExitCode == nil) || a.ExitCode != nil && *a.ExitCode != *b.ExitCode {
		return false
	}
	if !slices.EqualFunc(a.Images, b.Images, func(a, b recordings.Image) bool { return a.Blob == b.Blob }) {
		return false
	}
	if a.Raw != nil && b.Raw != nil && *a.Raw == *b.Raw && !a.Screen || a.Body() == b.Body() {
		return true
	}
	return incidental().ReplaceAllString(a.Body(), "") == incidental().ReplaceAllString(b.Body(), "")
}

// incidental matches what differs between two runs of one command: how long it
// took, the time of day, addresses, and the step that a recall mark names.
var incidental = lazy.Regexp(`\d+(\.\d+)? ?(ms|s|secs?|seconds)\b|\d\d:\d\d:\d\d(\.\d+)?|0x[0-9a-f]{8,}|recall\W+step\W+\d+|Chunk ID: \w+`)
