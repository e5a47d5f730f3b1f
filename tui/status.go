package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"retake/harness"
	"retake/internal/paint"
)

func (m *model) viewHeader() string {
	var name, mode, branch string
	if settings := m.timeline.Settings; settings != nil {
		name = settings.Model
	}
	if mode = "replay"; m.live != nil {
		name, mode = m.live.status.Model, string(m.live.status.Mode)
	}
	var attached string
	if m.options.Attached && m.live != nil {
		attached = m.Accent.Render("attached")
	}
	if m.options.Record {
		branch = m.Muted.Render("demonstration")
	}
	if branches := m.recording.Branches(); len(branches) > 1 {
		branch = m.Accent.Render(fmt.Sprintf("branch %d of %d", slices.Index(branches, m.timeline.Branch)+1, len(branches)))
	}
	modeInk := m.Muted
	if mode == string(harness.ModeAuto) {
		modeInk = m.Warn
	}
	title := cmp.Or(m.timeline.Task, m.workspace())
	left := " " + m.Join((paint.Bold+m.Accent).Render("retake"), paint.OneLine(title))
	right := m.Join(m.Muted.Render(paint.Cut(paint.OneLine(cmp.Or(m.options.Label, name)), m.width/2)), modeInk.Render(mode), branch, attached)
	return paint.Spread(left, right+" ", m.width)
}

// viewStatus gives up its figures, the last first, to keep the state and the hints.
func (m *model) viewStatus() string {
	hints := m.Hints(m.statusHints()...) + " "
	parts := append([]string{" " + m.viewState()}, m.statusFigures()...)
	if m.hint != "" {
		return " " + m.Accent.Render(paint.OneLine(m.hint))
	}
	for len(parts) > 1 && paint.Width(strings.Join(parts, "   ")+hints)+2 > m.width {
		parts = parts[:len(parts)-1]
	}
	return paint.Spread(strings.Join(parts, "   "), hints, m.width)
}

func (m *model) viewState() string {
	last := m.timeline.Last().N
	if m.live == nil {
		return fmt.Sprintf("step %d of %d", min(last, m.timeline.selected().n), last)
	}
	status := m.live.status
	if state := m.personState(); state != "" {
		return state
	}
	switch status.Activity {
	case harness.Idle, "":
		return m.Muted.Render("ready")
	case harness.Paused:
		return m.Warn.Render(fmt.Sprint("‖ paused at step ", last))
	case harness.Asking:
		return (paint.Bold + m.Warn).Render("? waiting for you")
	}
	state := string(status.Activity)
	if status.Pausing {
		state = "pausing"
	}
	if elapsed := m.live.elapsed; elapsed >= time.Second {
		state += " " + m.Muted.Render(elapsed.Truncate(time.Second).String())
	}
	return m.Accent.Render("● " + state)
}

func (m *model) statusFigures() (figures []string) {
	used, limit, cost := 0, 0, m.totals.cost
	if m.live != nil {
		used, limit, cost = m.live.status.Tokens, m.live.status.Window, m.live.status.Cost
	} else if step := m.timeline.step(m.timeline.selected()); step != nil && step.Reply.Usage != nil && step.Settings != nil {
		used, limit = step.Reply.Usage.Input, step.Settings.ContextWindow
	}
	if items := len(m.tab.Items); items > 0 {
		figures = append(figures, m.Muted.Render(fmt.Sprintf("tab %d/%d", items-m.tab.Open(), items)))
	}
	if limit > 0 {
		share, ink := float64(used)/float64(limit), m.Accent
		if share > 0.8 {
			ink = m.Warn
		}
		figures = append(figures, m.Muted.Render("context ")+m.Bar(share, 6, ink)+m.Muted.Render(" "+paint.Count(used)+"/"+paint.Count(limit)))
	}
	if t := m.totals; t.raw > 0 && 100*(t.raw-t.sent)/t.raw > 0 {
		figures = append(figures, m.Muted.Render(fmt.Sprintf("saved %d%%", 100*(t.raw-t.sent)/t.raw)))
	}
	if cost >= 0.995 {
		figures = append(figures, m.Muted.Render(fmt.Sprintf("$%.2f", cost)))
	} else if cost > 0 {
		figures = append(figures, m.Muted.Render(fmt.Sprintf("$%.3f", cost)))
	}
	if m.live != nil && len(m.live.status.Breakpoints) > 0 {
		figures = append(figures, m.Muted.Render(paint.Plural(len(m.live.status.Breakpoints), "breakpoint")))
	}
	return figures
}

// statusHints are the few keys that matter most just now.
func (m *model) statusHints() []string {
	switch {
	case m.focus == onShell:
		return []string{"ctrl+]", "hand back"}
	case m.live == nil && m.focus == onTimeline:
		return []string{"space", map[bool]string{true: "pause", false: "play"}[m.player.playing], "←→", "step", "+−", "speed", "?", "help"}
	case m.question() != nil && !m.facingQuestion():
		return []string{"ctrl+o", "see what waits"}
	case m.question() != nil && m.focus == onInput && !m.input.empty() && !strings.ContainsAny(m.input.text()[:1], "/!"):
		return []string{"enter", m.enterDoes()}
	case m.question() != nil:
		return []string{"esc", "interrupt", "?", "help"}
	case m.focus == onInspector:
		return []string{"←→", "tabs", "z", "zoom", "?", "help"}
	case m.focus == onTimeline:
		return []string{"e", "edit", "r", "rewind", "?", "help"}
	case m.busy():
		return []string{"esc", "interrupt", "?", "help"}
	case m.unfinished() && m.input.empty() && m.live.status.Model != "":
		return []string{"enter", "go on", "?", "help"}
	}
	return []string{"ctrl+t", "shell", "?", "help"}
}
