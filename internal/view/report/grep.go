package report

import (
	"fmt"
	"regexp"
	"strings"

	"retake/internal/lab/analysis"
	"retake/internal/view/paint"
	"retake/recordings"
)

// Matches draws a session's matches under its task, and then a blank line.
func (p Page) Matches(rec *recordings.Recording, matches []analysis.Match, pattern *regexp.Regexp) []string {
	lines := []string{paint.Cut(p.Join(p.Accent.Render(paint.OneLine(rec.ID)), paint.OneLine(rec.Info().Title())), p.Width)}
	for _, m := range matches {
		place := fmt.Sprintf("%5d %-7s ", m.Step, m.Part)
		if m.Branch != rec.Head() {
			place += paint.OneLine(m.Branch) + " "
		}
		lines = append(lines, p.Muted.Render(place)+p.excerpt(m.Line, pattern, p.Width-paint.Width(place)))
	}
	return append(lines, "")
}

// excerpt cuts a line to width so that its first match stays in sight.
func (p Page) excerpt(line string, pattern *regexp.Regexp, width int) string {
	line = strings.TrimSpace(paint.Plain(line))
	at := pattern.FindStringIndex(line)
	if at == nil {
		return paint.Cut(line, width)
	}
	before := line[:at[0]]
	runes := []rune(before)
	if paint.Width(line[:at[1]]) >= width && len(runes) > width/4 {
		before = "…" + string(runes[len(runes)-max(0, width/4):])
	}
	return paint.Cut(before+(paint.Bold+p.Warn).Render(line[at[0]:at[1]])+line[at[1]:], width)
}
