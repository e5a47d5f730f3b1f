package tui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"retake/internal/paint"
	"retake/internal/report"
	"retake/recordings"
)

func (b *browser) view() []string {
	const twoPanes = 100
	if b.compare != nil {
		return b.compare.view()
	}
	height := max(1, b.height-4)
	var body []string
	switch {
	case b.width >= twoPanes && len(b.shown) > 0:
		left := b.width / 2
		body = paint.Beside(b.list(left, height), " "+b.Faint.Render("│")+" ", b.details(b.width-left-4, height))
	case b.peek && len(b.shown) > 0:
		body = paint.Indent(b.details(b.width-2, height), " ", " ")
	default:
		body = b.list(b.width, height)
	}
	count := paint.Plural(len(b.all), "session")
	if b.filter != "" {
		count = fmt.Sprintf("%d of %s match %q", len(b.shown), count, paint.OneLine(b.filter))
	}
	header := " " + b.Join((paint.Bold+b.Accent).Render("retake"), count)
	return slices.Concat([]string{header, ""}, body, []string{b.Rule("", b.width), " " + b.lastLine(b.width < twoPanes)})
}

func (b *browser) lastLine(narrow bool) string {
	cursor := paint.Reverse.Render(" ")
	switch {
	case b.prompt == browserFiltering:
		return paint.Spread(b.Accent.Render("/ ")+paint.Plain(b.filter)+cursor, b.Hints("enter", "keep", "esc", "clear"), b.width-2)
	case b.prompt == browserTagging:
		return paint.Spread(b.Accent.Render("tag # ")+paint.Plain(b.tag)+cursor, b.Hints("enter", "add, or remove", "esc", "cancel"), b.width-2)
	case b.prompt == browserDeleting:
		return paint.Spread(b.Warn.Render("Delete "+b.current().ID+" for good? ")+paint.Plain(b.tag)+cursor, b.Hints("y enter", "delete", "esc", "keep"), b.width-2)
	case b.remark != "":
		return b.remark
	case b.marked != "":
		return b.Hints("d", "compare this one with "+b.marked, "esc", "cancel")
	case narrow:
		return b.Hints("enter", "replay", "r", "resume", "/", "filter", "tab", "view", "t", "tag", "d", "diff", "x", "delete")
	}
	return b.Hints("enter", "replay", "r", "resume", "/", "filter", "t", "tag", "d", "diff", "x", "delete", "q", "quit")
}

func (b *browser) list(width, height int) []string {
	if len(b.all) == 0 {
		return paint.Block([]string{b.Muted.Render("  No sessions yet. Try retake demo, or retake import FILE.")}, width, height)
	} else if len(b.shown) == 0 {
		return paint.Block([]string{b.Muted.Render("  No session matches. To search within sessions, use retake grep.")}, width, height)
	}
	page := report.Page{Theme: b.Theme}
	b.top = browserScroll(b.top, b.chosen, len(b.shown), height)
	var lines []string
	for i := b.top; i < min(b.top+height, len(b.shown)); i++ {
		s := b.shown[i]
		title := cmp.Or(paint.OneLine(s.Task), b.Muted.Render("(no task)"))
		if s.ID == b.marked {
			title = b.Accent.Render("A ") + title
		}
		steps := fmt.Sprint(s.Steps)
		if browserTried(s) {
			steps = "-"
		}
		facts := b.Accent.Render(paint.Cut(browserTags(s), width/5)) + b.Muted.Render(fmt.Sprintf(" %4s  %6s", steps, browserAge(b.now, s.Updated)))
		lines = append(lines, b.Row(paint.Spread(page.Badge(s.Outcome)+" "+title, facts, width-3), width, i == b.chosen))
	}
	return paint.Block(lines, width, height)
}

// details draws the preview: the task, the figures, and the last steps that fit.
func (b *browser) details(width, height int) []string {
	const taskLines = 3
	s, page := b.current(), report.Page{Theme: b.Theme, Width: width}
	task := paint.Wrap(strings.Join(strings.Fields(s.Task[:min(len(s.Task), 4*taskLines*max(0, width))]), " "), width)
	if len(task) > taskLines {
		task = append(task[:taskLines-1], paint.Cut(task[taskLines-1]+" "+task[taskLines], width))
	}
	var branches string
	if s.Branches > 1 {
		branches = fmt.Sprintf("%d branches", s.Branches)
	}
	lines := append(paint.Bold.Lines(task),
		b.Join(s.ID, s.Started.Local().Format("2 Jan 2006 15:04"), branches, b.Accent.Render(browserTags(s))))
	if s.Workspace != "" {
		lines = append(lines, b.Muted.Render(paint.OneLine(s.Workspace)))
	}
	lines = append(lines, "")
	switch {
	case b.preview.id != s.ID:
	case b.preview.err != nil:
		lines = append(lines, b.Bad.Lines(paint.Wrap(b.preview.err.Error(), width))...)
	case browserTried(s):
		for _, status := range slices.Sorted(maps.Keys(s.Attempts)) {
			lines = append(lines, b.Join(page.Outcome(status), paint.Plural(s.Attempts[status], "attempt")))
		}
	default:
		lines = append(append(lines, page.Stats(b.preview.stats)...), "")
		steps := b.preview.timeline.Steps[1:]
		for _, step := range steps[len(steps)-max(0, min(len(steps), height-len(lines))):] {
			lines = append(lines, b.Muted.Render(fmt.Sprintf("%4d ", step.N))+page.Headline(step))
		}
	}
	return paint.Block(lines, width, height)
}

// browserTried reports whether a session's attempts speak for it, as none has been taken.
func browserTried(s recordings.Info) bool { return s.Steps == 0 && len(s.Attempts) > 0 }

func browserTags(s recordings.Info) string {
	if len(s.Tags) == 0 {
		return ""
	}
	return paint.OneLine("#" + strings.Join(s.Tags, " #"))
}

func browserAge(now, then time.Time) string {
	switch age := now.Sub(then); {
	case age < time.Minute:
		return "now"
	case age < time.Hour:
		return fmt.Sprintf("%d min", int(age.Minutes()))
	case age < 24*time.Hour:
		return fmt.Sprintf("%d h", int(age.Hours()))
	case age < 300*24*time.Hour:
		return then.Local().Format("2 Jan")
	}
	return then.Local().Format("2006")
}
