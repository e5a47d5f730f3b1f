package recordings

import "slices"

// A Verdict is a reviewer's word on the work up to a step. On step 0 it is
// about the whole session.
type Verdict string

// The verdicts.
const (
	Accepted Verdict = "accepted"
	Rejected Verdict = "rejected"
)

// Review returns the note with the verdict that holds for the branch, or nil.
// A rejection covers all that builds on its step, and an acceptance only the
// steps that the reviewer saw.
func (t *Timeline) Review() *Note {
	var newest *Event
	for _, step := range t.Steps {
		for _, e := range step.Reviews {
			if e.Note.Verdict != "" && (newest == nil || e.Time.After(newest.Time)) {
				newest = e
			}
		}
	}
	if newest == nil || newest.Note.Verdict == Accepted && newest.Parent != t.Last().Event.ID {
		return nil
	}
	return newest.Note
}

// Verdict returns that of [Timeline.Review], or "".
func (t *Timeline) Verdict() Verdict {
	if review := t.Review(); review != nil {
		return review.Verdict
	}
	return ""
}

func (n *Note) isReview() bool {
	return n.Verdict != "" || n.Comment != "" || n.Mistake != nil && n.By != ""
}

// Demonstrators returns the names of those who demonstrated in the session.
func (r *Recording) Demonstrators() (names []string) {
	for _, e := range r.Events {
		if e.Note != nil && e.Note.Demonstrator != "" && !slices.Contains(names, e.Note.Demonstrator) {
			names = append(names, e.Note.Demonstrator)
		}
	}
	return names
}
