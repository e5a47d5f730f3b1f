package tui

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/paint"
	"retake/internal/termtext"
	"retake/internal/textfile"
	"retake/recordings"
)

// approvalGate asks so routinely that the timeline keeps no trace of it.
const approvalGate = "approval"

// approval is the state of the open question.
type approval struct {
	id      recordings.ID
	seen    bool   // the draft was begun with the question in sight
	file    string // where the call's path leads; absolute if that is outside the workspace
	diff    string // what the call would change
	problem string // why it would fail
}

func (m *model) question() *harness.Question {
	if m.live == nil {
		return nil
	}
	return m.live.status.Question
}

func (m *model) asksAbout(action *recordings.Action) bool {
	q := m.question()
	return q != nil && action != nil && q.Call.ID == action.Call.ID
}

func (m *model) proposedDiff(action *recordings.Action) string {
	if !m.asksAbout(action) {
		return ""
	}
	return m.live.approval.diff
}

func (m *model) facingQuestion() bool {
	t := &m.timeline
	if m.layout().timeline.hidden && m.inspector.tab != tabDiff && m.inspector.tab != tabStep {
		return false
	}
	return m.question() != nil && (t.follow || m.asksAbout(t.action(t.selected())))
}

// followQuestion keeps the cursor on the waiting call, which need not be its step's last.
func (m *model) followQuestion() {
	t := &m.timeline
	for i := t.settled - 1; t.follow && m.question() != nil && i >= 0 && t.entries[i].n == t.Last().N; i-- {
		if m.asksAbout(t.action(t.entries[i])) {
			t.cursor = i
		}
	}
}

func (m *model) takeQuestion() tea.Cmd {
	q := m.question()
	if q == nil || q.ID == m.live.approval.id {
		return nil
	}
	m.live.approval = approval{id: q.ID}
	cmds := []tea.Cmd{m.ring("A call is waiting for you.")}
	if q.Phase == harness.BeforeCall && writesFile(q.Call) {
		workspace := textfile.Workspace{Root: m.workspace(), Dir: func() string { return q.Dir }}
		cmds = append(cmds, func() tea.Msg {
			msg := previewed{question: q.ID}
			if file, err := workspace.Open(q.Call.Arg("path"), true); err == nil {
				msg.file = file.Name
			}
			msg.diff, msg.err = workspace.Preview(q.Call)
			return msg
		})
	}
	return tea.Batch(cmds...)
}

type previewed struct {
	question   recordings.ID
	file, diff string
	err        error
}

func (msg previewed) apply(m *model) tea.Cmd {
	if m.live != nil && m.live.approval.id == msg.question {
		a := &m.live.approval
		a.file = paint.OneLine(termtext.Reveal(msg.file))
		if a.diff = termtext.Reveal(strings.ReplaceAll(msg.diff, "\r\n", "\n")); msg.err != nil {
			a.problem = "this would fail: " + msg.err.Error()
		}
		clear(m.timeline.drawn)
	}
	return nil
}

func (m *model) drawQuestion(width int) []string {
	q, a := m.question(), m.live.approval
	lines := m.drawChanges(a.diff, max(diffLines, m.layout().timeline.height/2), width)
	lines = append(lines, m.clip(m.Bad.Lines(paint.Wrap(a.problem, width)), outputLines)...)
	if m.runsElsewhere(q) {
		lines = append(lines, m.Muted.Lines(paint.Wrap("in "+q.Dir, width))...)
	}
	if q.Gate != approvalGate || a.diff == "" || filepath.IsAbs(a.file) {
		lines = append(lines, m.Warn.Lines(paint.Wrap(q.Reason, width))...)
	}
	keys := []string{"y", "go on", "n", "pause here"}
	if q.Phase == harness.BeforeCall {
		keys = []string{"y", "run", "n", "refuse", "e", "edit"}
	}
	if q.Rule != "" {
		keys = append(keys, "a", "always "+paint.OneLine(termtext.Reveal(q.Rule)))
	}
	for i := 0; i < len(keys); i += 2 {
		keys[i] = (paint.Bold + m.Warn).Render(keys[i])
	}
	return append(lines, paint.Flow(m.Hints(keys...), width)...)
}

// runsElsewhere reports whether a command waits to run in a main shell that has left the workspace's root.
func (m *model) runsElsewhere(q *harness.Question) bool {
	return q.Phase == harness.BeforeCall && q.Call.Tool == "shell" && cmp.Or(q.Call.Arg("terminal"), "main") == "main" &&
		q.Dir != m.workspace()
}

// A verdict is what a line says to a question.
type verdict int

const (
	verdictWords verdict = iota // refuses a call, and is the reason
	verdictYes
	verdictNo
	verdictEdit
	verdictAlways
)

func parseVerdict(line string) verdict {
	return map[string]verdict{
		"y": verdictYes, "yes": verdictYes, "n": verdictNo, "no": verdictNo, "e": verdictEdit, "a": verdictAlways,
	}[strings.ToLower(strings.TrimSpace(line))]
}

// answerLine settles the question with the draft. Only a whole line does, so no stray key can.
func (m *model) answerLine(line string) tea.Cmd {
	q, v := m.question(), parseVerdict(line)
	inSight := m.live.approval.seen && m.facingQuestion()
	m.selectEntry(far)
	switch {
	case strings.TrimSpace(line) == "":
		return m.tell("type y or n, then enter")
	case v != verdictWords && v != verdictNo && !inSight:
		m.live.approval.seen = true
		return m.tell("this is what waits; enter again answers it")
	case v == verdictAlways && q.Rule == "":
		return m.tell("no rule can safely cover this call; y runs it once")
	case v == verdictEdit && q.Phase != harness.BeforeCall:
		return m.tell("there is no call to edit; y goes on")
	}
	if v == verdictWords {
		m.input.take()
	}
	m.input.set("")
	switch v {
	case verdictYes, verdictAlways:
		return m.do(harness.Answer{Question: q.ID, Decision: recordings.Pass, Always: v == verdictAlways})
	case verdictEdit:
		return m.amend("")
	case verdictNo:
		return m.refuse("")
	}
	if q.Phase != harness.BeforeCall {
		return m.send(line)
	}
	return m.refuse(strings.TrimPrefix(line, "n "))
}

// enterDoes says what enter would make of the draft.
func (m *model) enterDoes() string {
	v := parseVerdict(m.input.text())
	if m.question().Phase != harness.BeforeCall {
		return cmp.Or(map[verdict]string{verdictYes: "go on", verdictNo: "pause here"}[v], "send")
	}
	return [...]string{"refuse, with this as the reason", "run", "refuse", "edit", "allow without asking again"}[v]
}

func (m *model) refuse(reason string) tea.Cmd {
	q := m.question()
	return m.say(harness.Answer{Question: q.ID, Decision: recordings.Refuse, Reason: reason}, reason)
}

func (m *model) amend(string) tea.Cmd {
	q := m.question()
	return m.editCall(q.Call, "The call runs as you leave it.", func(args json.RawMessage) tea.Cmd {
		return m.do(harness.Answer{Question: q.ID, Decision: recordings.Change, Args: args})
	})
}

// editCall edits a command as plain text, and any other call as JSON.
func (m *model) editCall(call recordings.Call, help string, done func(json.RawMessage) tea.Cmd) tea.Cmd {
	var edit func(string) tea.Cmd
	edit = func(text string) tea.Cmd {
		return m.ask("Edit the "+paint.OneLine(call.Tool)+" call", help, text, func(text string) tea.Cmd {
			var args map[string]any
			if plainCommand(call) != "" {
				_ = json.Unmarshal(call.Args, &args)
				args["command"] = text
				return done(recordings.NewCall(call.Tool, args).Args)
			}
			if err := json.Unmarshal([]byte(text), &args); err != nil || args == nil {
				m.fail(errors.Join(errors.New("the arguments must be one JSON object"), err))
				return edit(text)
			}
			return done(json.RawMessage(text))
		})
	}
	return edit(callSource(call))
}
