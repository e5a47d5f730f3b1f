package tui

import (
	"cmp"
	"fmt"
	"strings"

	"retake/internal/paint"
	"retake/recordings"
)

// A painter draws what needs only a theme.
type painter struct{ *paint.Theme }

func (p painter) drawHeading(parts ...string) string {
	return " " + p.Join((paint.Bold+p.Accent).Render("retake"), p.Join(parts...))
}

// clip keeps the first lines, and says how many more there are.
func (p painter) clip(lines []string, most int) []string {
	if len(lines) <= most+1 {
		return lines
	}
	return append(lines[:most], p.Faint.Render("… "+paint.Plural(len(lines)-most, "more line")))
}

// excerpt runs a text's lines together, and wraps as much as fits.
func excerpt(text string, width, height int) []string {
	lines := paint.Wrap(strings.Join(strings.Fields(text[:clamp(8*height*width, len(text))]), " "), width)
	if len(lines) > height {
		return append(lines[:height-1], paint.Cut(lines[height-1]+" "+lines[height], width))
	}
	return lines
}

func (p painter) drawWords(thought, text string, width int) []string {
	const most = 64 << 10 // bytes of a reply that can be drawn within a frame
	if len(text) > most {
		text = text[:most] + "\n\n… the Step tab has the rest"
	}
	return append((p.Muted + paint.Italic).Lines(excerpt(thought, width, thoughtLines)), p.Markdown(text, width)...)
}

// drawEvent returns the mark and the lines of an event between steps.
func (p painter) drawEvent(e *recordings.Event, width int) (mark string, lines []string) {
	say := func(ink paint.Ink, mark, text string) (string, []string) {
		return ink.Render(mark), p.clip(ink.Lines(paint.Wrap(cmp.Or(text, "nothing"), width)), messageLines)
	}
	switch {
	case e.Message != nil && e.Author == recordings.Human:
		_, lines = say(paint.Bold, "", e.Message.Text)
		return (paint.Bold + p.Accent).Render("❯"), lines
	case e.Message != nil:
		return say(p.Warn, "◆", cmp.Or(e.Message.Source, "retake")+": "+e.Message.Text)
	case e.Gate != nil:
		return say(p.Warn, "◆", gateText(e))
	case e.Compaction != nil:
		return say(p.Muted, "≡", compactionText(e.Compaction))
	case e.Change != nil:
		return say(p.Muted, "±", "changed outside retake: "+fileNames(e.Change))
	case e.Settings != nil:
		return say(p.Muted, "·", "the model is now "+e.Settings.Model)
	case e.Outcome != nil:
		ink, glyph := p.outcomeStyle(e.Outcome.Status)
		mark, lines = say(ink, glyph, outcomeText(e.Outcome))
		if e.Outcome.Status == recordings.Failed {
			lines = append(lines, p.Muted.Lines(telling(e.Outcome.Output, true, width))...)
		}
		return mark, lines
	case e.Notice.Level == "error":
		return say(p.Bad, "✗", e.Notice.Text)
	case e.Notice.Level == "warning":
		return say(p.Warn, "!", e.Notice.Text)
	}
	return say(p.Accent, "i", e.Notice.Text)
}

func (p painter) outcomeStyle(status recordings.Status) (paint.Ink, string) {
	switch status {
	case recordings.Passed, recordings.Done:
		return p.Good, "✓"
	case recordings.Failed, recordings.Errored:
		return p.Bad, "✗"
	}
	return p.Warn, "■"
}

func outcomeText(o *recordings.Outcome) string {
	text := string(o.Status)
	if o.Check != "" {
		text = fmt.Sprintf("check %s: %s", o.Status, o.Check)
	}
	if o.Reason != "" {
		text += ": " + o.Reason
	}
	return text
}

func gateText(e *recordings.Event) string {
	who := e.Gate.Name
	if e.Author == recordings.Human {
		who = "you"
	}
	did := map[recordings.Decision]string{recordings.Change: " changed it", recordings.Refuse: " refused"}[e.Gate.Decision]
	switch {
	case e.Gate.Decision == recordings.Pass && e.Gate.Rule != "":
		return who + " allowed " + e.Gate.Rule
	case did == "" && strings.HasPrefix(e.Gate.Reason, who+" "):
		return e.Gate.Reason
	case e.Gate.Reason != "":
		return who + did + ": " + e.Gate.Reason
	}
	return who + cmp.Or(did, " let it go on")
}

func compactionText(c *recordings.Compaction) string {
	text := paint.Plural(len(c.Masks), "old part") + " shortened"
	switch {
	case c.Summary != nil:
		text = fmt.Sprintf("steps 1–%d summarised", c.Summary.Through)
	case c.Undo != 0:
		text = "a compaction was undone"
	case c.Reason == "drop" && len(c.Masks) > 0:
		text = fmt.Sprintf("step %d dropped from the context", c.Masks[0].Step)
	case c.Reason == "pin" && len(c.Masks) > 0:
		text = fmt.Sprintf("step %d is sent whole again", c.Masks[0].Step)
	}
	if c.Before > 0 {
		text += fmt.Sprintf(" · %s → %s tokens", paint.Count(c.Before), paint.Count(c.After))
	}
	return text
}

// eventText is all the words of an event.
func eventText(e *recordings.Event) string {
	switch {
	case e.Message != nil:
		return e.Message.Text
	case e.Notice != nil:
		return e.Notice.Text
	case e.Gate != nil:
		return gateText(e)
	case e.Outcome != nil:
		return strings.TrimSpace(outcomeText(e.Outcome) + "\n\n" + e.Outcome.Output)
	case e.Settings != nil:
		return e.Settings.Model
	case e.Change != nil:
		return fileNames(e.Change)
	case e.Compaction.Summary != nil:
		return e.Compaction.Summary.Text
	}
	parts := []string{compactionText(e.Compaction)}
	for _, mask := range e.Compaction.Masks {
		parts = append(parts, fmt.Sprintf("Step %d, %s:\n%s", mask.Step, mask.Part, mask.Text))
	}
	return strings.Join(parts, "\n\n")
}
