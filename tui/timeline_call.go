package tui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"retake/internal/callargs"
	"retake/internal/paint"
	"retake/internal/termtext"
	"retake/recordings"
)

// Lines of an observation and of a diff that the timeline shows.
const (
	outputLines = 3
	diffLines   = 8
)

func (t *timeline) drawCall(step *recordings.Step, i, width int) []string {
	action := step.Actions[i]
	asked := t.session.asksAbout(action)
	tool := paint.OneLine(action.Call.Tool)
	if step.Event.Author == recordings.Human && step.Reply.Model == "" {
		tool = t.Accent.Render("you ") + tool
	}
	head := t.callMark(action, asked) + " " + paint.Bold.Render(tool) + "  "
	gist := t.callGist(action.Call)
	if asked {
		gist = cmp.Or(t.session.question.file, gist)
	}
	var body []string
	// Nobody should approve a call of which they saw only a part.
	builtIn := slices.Contains([]string{"shell", "keys", "read", "write", "edit"}, action.Call.Tool)
	cut := paint.Width(head+gist) > width || strings.Contains(strings.TrimSpace(callargs.Command(action.Call)), "\n")
	switch {
	case asked && cut && writesFile(action.Call):
		gist, body = "", paint.Fold(gist, width-2)
	case asked && (cut || !builtIn):
		gist, body = t.terminalTag(action.Call), t.drawSource(action.Call, width-2)
	}
	for _, e := range action.Gates {
		routine := e.Gate.Decision == recordings.Pass && e.Gate.Reason == "" && (e.Gate.Rule == "" || e.Author != recordings.Human)
		if !routine && (e.Gate.Decision != recordings.Ask || e.Gate.Name != approvalGate && !asked) {
			body = append(body, t.Warn.Lines(t.clip(paint.Wrap("◆ "+gateText(e), width-2), outputLines))...)
		}
	}
	switch {
	case asked:
		body = append(body, t.drawQuestion(width-2)...)
	case action.Result != nil:
		body = append(body, t.drawResult(action, width-2)...)
	}
	return append([]string{paint.Spread(head+gist, t.callFigures(action), width)}, paint.Indent(body, "  ", "  ")...)
}

func (t *timeline) callMark(action *recordings.Action, asked bool) string {
	switch r := action.Result; {
	case asked:
		return (paint.Bold + t.Warn).Render("?")
	case r == nil && action.Started != nil && t.session.live && !t.session.busy() && action.Started.Time.Before(t.session.opened):
		return t.Warn.Render("■") // a crash left it open
	case r == nil && action.Started != nil:
		return t.Accent.Render("●")
	case r == nil:
		return t.Faint.Render("○")
	case r.State == recordings.Refused:
		return t.Warn.Render("⊘")
	case r.State == recordings.Stopped:
		return t.Warn.Render("■")
	case r.State == recordings.Waiting || r.State == recordings.Running:
		return t.Accent.Render("…")
	case r.OK():
		return t.Good.Render("✓")
	}
	return t.Bad.Render("✗")
}

// callFigures is what stands at the right of a call: its diff, status and time.
func (p painter) callFigures(action *recordings.Action) string {
	r := action.Result
	if r == nil {
		return ""
	}
	var figures []string
	if r.Diff != "" {
		figures = append(figures, p.DiffStat(paint.ParseDiff(r.Diff)))
	}
	if r.ExitCode != nil && *r.ExitCode != 0 {
		figures = append(figures, p.Bad.Render("exit "+strconv.Itoa(*r.ExitCode)))
	}
	if r.Millis >= 100 {
		figures = append(figures, p.Faint.Render(paint.Duration(time.Duration(r.Millis)*time.Millisecond)))
	}
	return strings.Join(figures, " ")
}

// terminalTag names a call's terminal, if the call does.
func (p painter) terminalTag(call recordings.Call) string {
	if name := call.Arg("terminal"); name != "" {
		return p.Muted.Render("[" + paint.OneLine(name) + "] ")
	}
	return ""
}

// replyGist says on one line what a reply does.
func (p painter) replyGist(reply *recordings.Reply) string {
	var calls []string
	for _, call := range reply.Calls {
		calls = append(calls, paint.Bold.Render(paint.OneLine(call.Tool))+" "+p.callGist(call))
	}
	return cmp.Or(p.Join(calls...), paint.OneLine(reply.Text))
}

// callGist says on one line what a call does.
func (p painter) callGist(call recordings.Call) string {
	where := p.terminalTag(call)
	if command := callargs.Command(call); command != "" {
		first, _, more := strings.Cut(strings.TrimSpace(command), "\n")
		first = termtext.Reveal(first[:min(len(first), 2000)])
		if more {
			first += " …"
		}
		return where + strings.Join(p.Highlight(first, "sh"), "")
	}
	if call.Tool == "keys" {
		var args struct{ Keys []string }
		_ = json.Unmarshal(call.Args, &args)
		typed := strings.TrimSpace(termtext.Reveal(strings.ReplaceAll(call.Arg("text"), "\n", "⏎")))
		if typed == "" && call.Arg("text") != "" {
			typed = strconv.Quote(call.Arg("text")) // spaces, which are no wait
		}
		pressed := p.Muted.Render(paint.OneLine(strings.Join(args.Keys, " ")))
		return where + cmp.Or(strings.TrimSpace(paint.Plain(typed)+" "+pressed), p.Muted.Render("wait"))
	}
	named := strings.TrimSpace(call.Arg("pattern") + " " + callargs.Path(call))
	return paint.OneLine(termtext.Reveal(cmp.Or(named, call.Broken, string(call.Args))))
}

func writesFile(call recordings.Call) bool { return call.Tool == "write" || call.Tool == "edit" }

// plainCommand returns a command that can be copied and edited as text, or "".
func plainCommand(call recordings.Call) string {
	if command := call.Arg("command"); command == callargs.Command(call) {
		return command
	}
	return ""
}

// callSource is a call as one would copy or edit it: a command, or JSON.
func callSource(call recordings.Call) string { return cmp.Or(plainCommand(call), callJSON(call)) }

func callJSON(call recordings.Call) string {
	var indented bytes.Buffer
	if call.Broken != "" || json.Indent(&indented, call.Args, "", "  ") != nil {
		return call.Broken
	}
	return indented.String()
}

func (p painter) drawSource(call recordings.Call, width int) (lines []string) {
	source, language := callJSON(call), "json"
	if call.Tool == "shell" {
		source, language = callSource(call), "sh"
	}
	for _, line := range p.Highlight(termtext.Reveal(source), language) {
		lines = append(lines, paint.Fold(line, width)...)
	}
	return lines
}

func (p painter) drawResult(action *recordings.Action, width int) (lines []string) {
	r := action.Result
	switch {
	case r.Diff != "":
		lines = p.drawChanges(r.Diff, diffLines, width)
	case slices.ContainsFunc(action.Gates, func(e *recordings.Event) bool { return e.Gate.Decision == recordings.Refuse }) && action.Started == nil:
		return nil // the gate has said why
	case !strings.EqualFold(action.Call.Tool, "read") || !r.OK():
		lines = p.Muted.Lines(telling(r.Body(), !r.OK(), width))
	}
	var remarks []string
	if r.State != recordings.Finished && r.Remark != "" {
		remarks = append(remarks, p.Warn.Render(paint.OneLine(r.Remark)))
	}
	if r.State == recordings.Finished && strings.Contains(r.Remark, "was not recorded") {
		remarks = append(remarks, p.Muted.Render("the text was not recorded"))
	}
	if len(r.Reducers) > 0 {
		remarks = append(remarks, p.tokenFigures(r))
	}
	if action.Ended.Replaces != 0 {
		remarks = append(remarks, p.Accent.Render("edited"))
	}
	if remark := p.Join(remarks...); remark != "" {
		lines = append(lines, paint.Flow(remark, width)...)
	}
	return lines
}

// drawChanges draws the first changed lines of a diff.
func (p painter) drawChanges(diff string, most, width int) (lines []string) {
	changes := slices.DeleteFunc(paint.ParseDiff(diff), func(l paint.DiffLine) bool { return l.Mark != '+' && l.Mark != '-' })
	for i, change := range changes {
		if len(lines) >= most {
			return append(lines, p.Faint.Render("… "+paint.Plural(len(changes)-i, "more line")+" in the Diff tab"))
		}
		change.Text = paint.Cut(change.Text, 2*width)
		lines = append(lines, p.DiffLine(change, width)...)
	}
	return lines
}

// telling picks the few lines of some output that say the most: its errors if
// it failed, or else its end.
func telling(output string, failed bool, width int) []string {
	const most = 32 << 10
	lines := slices.DeleteFunc(paint.Lines(output[max(0, len(output)-most):]), func(line string) bool {
		return strings.TrimSpace(line) == ""
	})
	if failed {
		if errors := slices.DeleteFunc(slices.Clone(lines), soundsFine); len(errors) > 0 {
			lines = errors[:min(len(errors), outputLines)]
		}
	}
	lines = lines[max(0, len(lines)-outputLines):]
	for i, line := range lines {
		lines[i] = paint.Cut(line, width)
	}
	return lines
}

func soundsFine(line string) bool {
	line = strings.ToLower(line)
	return !slices.ContainsFunc([]string{"error", "fail", "panic", "fatal", "not ok", "expected", "want"},
		func(word string) bool { return strings.Contains(line, word) })
}
