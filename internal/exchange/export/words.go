package export

import (
	"cmp"
	"fmt"
	"strings"

	"retake/internal/context/window"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// describe tells a reader of an event between steps. The label is empty if it is of no interest.
func describe(e *recordings.Event) (label, text string) {
	switch {
	case e.Message != nil && e.Author == recordings.Human:
		return "User", e.Message.Text
	case e.Message != nil:
		return "Harness", e.Message.Text
	case e.Change != nil && len(e.Change.Files) > 0:
		return "Files changed outside the session", window.FileList(e.Change)
	case e.Compaction != nil && e.Compaction.Summary != nil:
		return fmt.Sprintf("Steps 1 to %d summarised", e.Compaction.Summary.Through), e.Compaction.Summary.Text
	case e.Compaction != nil:
		return fmt.Sprintf("Context rewritten (%s)", e.Compaction.Reason), ""
	case e.Outcome != nil:
		o := e.Outcome
		if o.Check != "" {
			text = "$ " + o.Check + "\n" + o.Output
		}
		return "Outcome: " + string(o.Status), strings.TrimSpace(o.Reason + "\n" + text)
	case e.Notice != nil && e.Notice.Level != recordings.LevelInfo:
		return "Notice", e.Notice.Text
	}
	return "", ""
}

// byline names who wrote a step.
func byline(step *recordings.Step) string {
	by := writerOf(step)
	switch {
	case by.Author == recordings.Model:
		return cmp.Or(by.Model, "a model")
	case by.Model != "":
		return by.Model + ", edited by a person"
	}
	return "a person"
}

// interventions says who changed or refused a call, and why.
func interventions(a *recordings.Action) []string {
	var remarks []string
	for _, e := range a.Gates {
		verb := map[recordings.Decision]string{recordings.Change: "Changed", recordings.Refuse: "Refused"}[e.Gate.Decision]
		who := e.Gate.Name
		if e.Author == recordings.Human {
			who = "a person"
		}
		if verb != "" {
			remarks = append(remarks, strings.TrimSuffix(verb+" by "+who+": "+e.Gate.Reason, ": "))
		}
	}
	return remarks
}

func (s *session) title() string {
	var task string
	for _, t := range s.timelines { // after retake try, only the attempts have one
		task = cmp.Or(task, t.Task)
	}
	return cmp.Or(strings.ReplaceAll(firstLine(task), "`", ""), "Session "+s.rec.ID)
}

// firstLine makes one short line of any text.
func firstLine(text string) string {
	const most = 100
	line, _, _ := strings.Cut(strings.TrimSpace(termtext.Clean(text)), "\n")
	if runes := []rune(line); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return line
}
