package tui

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"retake/harness"
	"retake/internal/view/paint"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// A question is the session's open one, and what the interface has found out about it.
type question struct {
	harness.Question
	seen bool // the draft was begun with the question in sight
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

var verdicts = map[string]verdict{"y": verdictYes, "yes": verdictYes, "n": verdictNo, "no": verdictNo, "e": verdictEdit, "a": verdictAlways}

func parseVerdict(line string) verdict { return verdicts[strings.ToLower(strings.TrimSpace(line))] }

// enterDoes says what enter would make of a draft.
func (q *question) enterDoes(draft string) string {
	meanings := [...]string{"refuse, with this as the reason", "run", "refuse", "edit", "allow without asking again"}
	if q.Phase != harness.BeforeCall {
		meanings = [...]string{"send", "go on", "pause here", "send", "send"}
	}
	return meanings[parseVerdict(draft)]
}

// view draws the question, with at most diffLines of what its call would change.
func (q *question) view(p painter, workspace string, diffLines, width int) []string {
	lines := append(p.drawChanges(q.Diff, diffLines, width), p.clip(p.Bad.Lines(paint.Wrap(q.Problem, width)), outputLines)...)
	e := q.Call.Effects()
	inMainShell := q.Phase == harness.BeforeCall && e.Kind == recordings.RunsCommand && cmp.Or(e.Terminal, "main") == "main"
	if inMainShell && q.Dir != workspace {
		lines = append(lines, p.Muted.Lines(paint.Wrap("in "+q.Dir, width))...)
	}
	if q.Gate != recordings.ApprovalGate || q.Diff == "" || filepath.IsAbs(q.File) {
		lines = append(lines, p.Warn.Lines(paint.Wrap(q.Reason, width))...)
	}
	key := (paint.Bold + p.Warn).Render
	keys := []string{key("y"), "go on", key("n"), "pause here"}
	if q.Phase == harness.BeforeCall {
		keys = []string{key("y"), "run", key("n"), "refuse", key("e"), "edit"}
	}
	if q.Rule != "" {
		keys = append(keys, key("a"), "always "+paint.OneLine(termtext.Reveal(q.Rule)))
	}
	return append(lines, paint.Flow(p.Hints(keys...), width)...)
}

// An approval puts the session's questions to the person, and sends their answers.
type approval struct{ panes }

// take follows the session's status.
func (a approval) take() {
	s, asked := a.session, a.session.status.Question
	switch {
	case asked == nil:
		s.question = nil
	case s.question == nil || s.question.ID != asked.ID:
		q := &question{Question: *asked}
		q.File, q.Diff = paint.OneLine(termtext.Reveal(q.File)), termtext.Reveal(strings.ReplaceAll(q.Diff, "\r\n", "\n"))
		if q.Problem != "" {
			q.Problem = "this would fail: " + q.Problem
		}
		s.question = q
		a.ring("A call is waiting for you.")
	}
}

// follow keeps the cursor on the waiting call, which need not be its step's last.
func (a approval) follow() {
	q, t := a.session.question, a.timeline
	if q == nil {
		return
	}
	q.seen = q.seen || a.input.empty()
	for i := t.settled - 1; t.follow && i >= 0 && t.entries[i].n == t.Last().N; i-- {
		if a.session.asksAbout(t.action(t.entries[i])) {
			t.cursor = i
		}
	}
}

// answer settles the question with the draft. Only a whole line does, so no stray key can.
func (a approval) answer(line string) {
	q, v := a.session.question, parseVerdict(line)
	inSight := q.seen && a.inspector.facesQuestion()
	a.timeline.selectEntry(far)
	refusal := harness.Answer{Question: q.ID, Decision: recordings.Refuse}
	switch {
	case strings.TrimSpace(line) == "":
		a.tell("type y or n, then enter")
	case v == verdictWords && q.Phase != harness.BeforeCall:
		a.input.send(harness.Send{Text: a.input.take()}, line)
	case v == verdictWords:
		refusal.Reason = strings.TrimPrefix(a.input.take(), "n ")
		a.input.send(refusal, refusal.Reason)
	case v == verdictNo:
		a.input.set("")
		a.session.do(refusal)
	case !inSight:
		q.seen = true
		a.tell("this is what waits; enter again answers it")
	case v == verdictAlways && q.Rule == "":
		a.tell("no rule can safely cover this call; y runs it once")
	case v == verdictEdit && q.Phase != harness.BeforeCall:
		a.tell("there is no call to edit; y goes on")
	case v == verdictEdit:
		a.input.set("")
		a.amend()
	default:
		a.input.set("")
		a.session.do(harness.Answer{Question: q.ID, Decision: recordings.Pass, Always: v == verdictAlways})
	}
}

func (a approval) amend() {
	q := a.session.question
	a.editCall(q.Call, "The call runs as you leave it.", callSource(q.Call), func(args json.RawMessage) {
		a.session.do(harness.Answer{Question: q.ID, Decision: recordings.Change, Args: args})
	})
}

// editCall edits a command as plain text, and any other call as JSON.
func (d *display) editCall(call recordings.Call, help, text string, accept func(json.RawMessage)) {
	d.ask("Edit the "+paint.OneLine(call.Tool)+" call", help, text, func(text string) {
		var args map[string]any
		if plainCommand(call) != "" {
			_ = json.Unmarshal(call.Args, &args)
			args["command"] = text
			accept(recordings.NewCall(call.Tool, args).Args)
			return
		}
		err := json.Unmarshal([]byte(text), &args)
		if err != nil || args == nil {
			d.fail(errors.Join(errors.New("the arguments must be one JSON object"), err))
			d.editCall(call, help, text, accept)
			return
		}
		accept(json.RawMessage(text))
	})
}
