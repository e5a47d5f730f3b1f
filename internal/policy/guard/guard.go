// Package guard holds the gates that catch a model's usual mistakes, one to a
// file. What a guard knows it reads from the timeline, so it holds after a
// resume or a rewind.
package guard

import (
	"fmt"
	"strings"

	"retake/harness"
	"retake/recordings"
)

// pass is the verdict that leaves no event.
var pass harness.Verdict

func verdict(decision recordings.Decision, format string, args ...any) harness.Verdict {
	return harness.Verdict{Decision: decision, Reason: fmt.Sprintf(format, args...)}
}

// proposed reports whether the moment is just before a call of the model's.
func proposed(m *harness.Moment) bool {
	return runnable(m) && m.Timeline.Last().Event.Author != recordings.Human
}

// runnable reports whether the moment is just before a whole call. The harness refuses any other.
func runnable(m *harness.Moment) bool {
	return m.Phase == harness.BeforeCall && !m.Call.Cut && m.Call.Broken == ""
}

// endsStep reports whether the moment is just after a step's last call.
func endsStep(m *harness.Moment) bool {
	actions := m.Timeline.Last().Actions
	return m.Phase == harness.AfterCall && len(actions) > 0 && actions[len(actions)-1].Call.ID == m.Call.ID
}

// clip keeps both ends of a long text.
func clip(text string, limit int) string {
	text = strings.TrimSpace(text)
	if len(text) > limit {
		text = fmt.Sprintf("%s\n… %d bytes left out …\n%s", text[:limit/2], len(text)-limit, text[len(text)-limit/2:])
	}
	return strings.ToValidUTF8(text, "")
}
