package recordings

import (
	"iter"
	"slices"
)

// After returns the events between step n and the next.
func (t *Timeline) After(n int) []*Event {
	if n+1 < len(t.Steps) {
		return t.Steps[n+1].Before
	}
	return t.Pending
}

// Course yields each step's own event and the events after it, with that step,
// in the order in which they reached the files. So a change that was noticed in
// mid-step, as while a call waited for approval, comes before the step's event.
func (t *Timeline) Course() iter.Seq2[*Step, *Event] {
	return func(yield func(*Step, *Event) bool) {
		for _, step := range t.Steps {
			var earlier, later []*Event
			for _, e := range t.After(step.N) {
				if e.Change != nil && e.ID < step.End {
					earlier = append(earlier, e)
				} else {
					later = append(later, e)
				}
			}
			for _, e := range slices.Concat(earlier, []*Event{step.Event}, later) {
				if !yield(step, e) {
					return
				}
			}
		}
	}
}
