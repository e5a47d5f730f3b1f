// Package review reads a session's work from its checkpoints: the net change
// in hunks, the step that wrote each line, and the files without a hunk. It
// never looks at a call, so it serves any tool and any agent.
package review

import (
	"slices"

	"retake/recordings"
)

// A Move leads from one state of the workspace to the next.
type Move struct {
	Before, After *recordings.Checkpoint
	Step          int // that made it; 0 if none did
}

// A Turn is what a person asked for, and the moves from then until their next task.
type Turn struct {
	Task  string
	Moves []Move
}

// Turns lists a branch's turns, of which there is always one. A message that
// steers the agent while it works starts none.
func Turns(t *recordings.Timeline) []Turn {
	turns := []Turn{{}}
	var state *recordings.Checkpoint
	advance := func(to *recordings.Checkpoint, step int) {
		if to == nil {
			return
		}
		if state != nil && state.Tree != to.Tree {
			turn := &turns[len(turns)-1]
			turn.Moves = append(turn.Moves, Move{state, to, step})
		}
		state = to
	}
	for _, step := range t.Steps {
		later := t.Pending
		if step != t.Last() {
			later = t.Steps[step.N+1].Before
		}
		for _, e := range later {
			if e.ID < step.End { // a change that was noticed in mid-step went before the step
				advance(e.Change, 0)
			}
		}
		advance(step.Checkpoint, step.N)
		ended := len(step.Actions) == 0
		for _, e := range later {
			switch {
			case e.Change != nil && e.ID > step.End:
				advance(e.Change, 0)
			case e.Outcome != nil:
				ended = true
			case e.Message != nil && e.Author == recordings.Human && ended:
				turns, ended = append(turns, Turn{Task: e.Message.Text}), false
			}
		}
	}
	return turns
}

// Worked reports whether a step of the turn changed a file.
func (t Turn) Worked() bool {
	return slices.ContainsFunc(t.Moves, func(m Move) bool { return m.Step > 0 && len(m.After.Files) > 0 })
}

func movesOf(turns []Turn) (moves []Move) {
	for _, turn := range turns {
		moves = append(moves, turn.Moves...)
	}
	return moves
}
