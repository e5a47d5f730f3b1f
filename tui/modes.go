package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"retake/harness"
	"retake/internal/policy/guard"
	"retake/internal/view/paint"
	"retake/recordings"
)

// checklistLines is how many items show beneath the timeline. /tab has all.
const checklistLines = 6

// modes has the commands that choose which calls wait for the person.
type modes struct{ panes }

func (m modes) actions() []action {
	return []action{
		{"mode", "", 0, m.choose, "choose which calls wait for you: step, plan, ask, edits or auto"},
		{"", "shift+tab", anywhere, do(m.cycle), "next mode: ask, edits, plan"},
		{"plan", "", 0, m.plan, "only read, and propose a plan for a task"},
	}
}

func (m modes) choose(name string) {
	if slices.Contains(harness.Modes, harness.Mode(name)) {
		m.set(harness.Mode(name))
		return
	}
	p := m.pick("Mode")
	for _, mode := range harness.Modes {
		p.add(string(mode), mode.Help(), func() { m.set(mode) })
		p.prefer(mode == m.session.status.Mode)
	}
}

func (m modes) set(mode harness.Mode) {
	s := m.session
	s.nextMode = mode
	s.then(harness.SetMode{Mode: mode}, func(harness.Result) {
		if s.nextMode == mode {
			s.nextMode = ""
		}
	})
	m.tell(string(mode) + " mode: " + mode.Help())
}

// cycle never passes through auto, where a call could run between two keys.
func (m modes) cycle() {
	switch cmp.Or(m.session.nextMode, m.session.status.Mode) {
	case harness.ModeAsk:
		m.set(harness.ModeEdits)
	case harness.ModeEdits, harness.ModeAuto:
		m.set(harness.ModePlan)
	default:
		m.set(harness.ModeAsk)
	}
}

func (m modes) plan(task string) {
	m.set(harness.ModePlan)
	if task != "" {
		m.timeline.selectEntry(far)
		m.input.send(harness.Send{Text: task}, task)
	}
}

// answerPlan settles the question that offers a plan.
func (a approval) answerPlan(v verdict) {
	q := a.session.question
	answer := harness.Answer{Question: q.ID, Decision: recordings.Pass}
	typed := a.input.take()
	switch v {
	case verdictEdit:
		a.ask("Edit the plan", "The agent follows it as you leave it. ctrl+g opens your editor.", q.Plan, func(text string) {
			if strings.TrimSpace(text) == "" {
				a.tell("an empty plan approves nothing")
				return
			}
			answer.Plan = text
			a.session.try(answer, func() { a.input.giveBack(text) })
		})
		return
	case verdictAlways:
		answer.Mode = harness.ModeEdits
	case verdictNo:
		answer.Decision = recordings.Refuse
	case verdictWords, verdictSave:
		answer.Decision, answer.Reason = recordings.Refuse, typed
	case verdictYes:
	}
	a.input.send(answer, answer.Reason)
}

func (p painter) drawItem(item guard.Item) string {
	if item.Done {
		return p.Good.Render("✓ ") + p.Muted.Render(paint.OneLine(item.Text))
	}
	return p.Faint.Render("○ ") + paint.OneLine(item.Text)
}

// drawChecklist shows the plan's next steps while the agent works on them.
func (t *timeline) drawChecklist(width int) (lines []string) {
	items := t.required.Items
	next := slices.IndexFunc(items, func(item guard.Item) bool { return !item.Done })
	if t.Plan == nil || next < 0 || t.Planning || !t.session.busy() || t.session.question != nil {
		return nil
	}
	first := max(0, min(next-1, len(items)-checklistLines))
	for _, item := range items[first:min(len(items), first+checklistLines)] {
		lines = append(lines, paint.Cut(t.drawItem(item), width))
	}
	return append([]string{""}, t.labelled("", lines)...)
}

// withTicksNamed returns a step's text, with the plan's words for a line such as "[x] 2".
func (t *timeline) withTicksNamed(step *recordings.Step) string {
	if t.Plan == nil || step.Event.ID < t.Plan.ID {
		return step.Reply.Text
	}
	text := step.Reply.Text + "\n"
	for i, name := range t.Plan.Message.Plan.Steps {
		text = strings.ReplaceAll(text, fmt.Sprintf("[x] %d\n", i+1), "✓ "+name+"\n")
	}
	return text
}
