package guard

import "retake/recordings"

// A cursor visits each of the model's finished actions once, so that a guard's
// work does not grow with the session.
type cursor struct {
	step, action int           // the last that was visited
	result       recordings.ID // its result; 0 at the start
}

// advance visits what is new. At the start, and when the timeline no longer
// holds what was visited, as after a rewind, it calls reset and visits everything.
func (c *cursor) advance(t *recordings.Timeline, reset func(), visit func(*recordings.Step, *recordings.Action)) {
	if !c.on(t) {
		*c = cursor{}
		reset()
	}
	from := *c
	for _, step := range t.Steps[from.step:] {
		for i, action := range step.Actions {
			if action.Result == nil || step.N == from.step && i <= from.action {
				continue
			}
			if step.Event.Author != recordings.Human {
				visit(step, action)
			}
			*c = cursor{step.N, i, action.Ended.ID}
		}
	}
}

func (c *cursor) on(t *recordings.Timeline) bool {
	if c.step >= len(t.Steps) || c.action >= len(t.Steps[c.step].Actions) {
		return false
	}
	ended := t.Steps[c.step].Actions[c.action].Ended
	return ended != nil && ended.ID == c.result
}
