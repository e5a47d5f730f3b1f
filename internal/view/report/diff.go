package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"retake/internal/lab/analysis"
	"retake/internal/view/paint"
	"retake/internal/view/words"
	"retake/recordings"
)

// Sign marks a relation in one cell that needs no colour.
func (p Page) Sign(r analysis.Relation) string {
	switch r {
	case analysis.OnlyA:
		return p.Bad.Render("-")
	case analysis.OnlyB:
		return p.Good.Render("+")
	case analysis.Changed:
		return p.Warn.Render("≠")
	case analysis.OtherResult:
		return p.Warn.Render("~")
	}
	return " "
}

// Headline says on one line what a step did.
func (p Page) Headline(step *recordings.Step) string {
	if len(step.Actions) == 0 {
		return p.Muted.Render("  says  ") + paint.OneLine(step.Reply.Text)
	}
	call := step.Actions[0].Call
	line := p.Muted.Render(paint.OneLine(call.Tool)+"  ") + paint.OneLine(words.Subject(call))
	if more := len(step.Actions) - 1; more > 0 {
		line = p.Muted.Render(fmt.Sprintf("(%d) ", more+1)) + line
	}
	if slices.ContainsFunc(step.Actions, func(a *recordings.Action) bool { return a.Result != nil && !a.Result.OK() }) {
		return p.Bad.Render("✗ ") + line
	}
	return "  " + line
}

// transcript returns all of a step as plain lines, to compare with another's.
// Only what an alignment goes by is there, unless words is set.
func transcript(step *recordings.Step, words bool) []string {
	if step == nil {
		return nil
	}
	var lines []string
	add := func(first, rest, text string) { lines = append(lines, paint.Indent(paint.Lines(text), first, rest)...) }
	for _, message := range step.Messages() {
		add("❯ ", "  ", message)
	}
	if words {
		add("# ", "# ", step.Thought)
	}
	if words || len(step.Actions) == 0 {
		add("", "", step.Reply.Text)
	}
	for _, a := range step.Actions {
		add(paint.OneLine(a.Call.Tool)+"  ", "  ", cmp.Or(analysis.Arguments(a.Call), " "))
		if r := a.Result; r != nil {
			add("  │ ", "  │ ", r.Body())
			add("  │ ", "  │ ", status(r))
		}
	}
	return lines
}

func status(r *recordings.Result) string {
	switch {
	case r.State != recordings.Finished:
		return "[" + string(r.State) + "]"
	case !r.OK():
		return fmt.Sprintf("[exit %d]", *r.ExitCode)
	}
	return ""
}

// Verdict says where two branches first part.
func Verdict(c *analysis.Comparison) string {
	if c.Divergence < 0 {
		return "the same " + paint.Plural(len(c.Pairs), "step")
	}
	switch pair := c.Pairs[c.Divergence]; pair.Relation {
	case analysis.OnlyA:
		return fmt.Sprintf("first divergence: only A has its step %d", pair.A.N)
	case analysis.OnlyB:
		return fmt.Sprintf("first divergence: only B has its step %d", pair.B.N)
	case analysis.OtherResult:
		return fmt.Sprintf("first divergence: step %d has the same calls, with other results", pair.A.N)
	default:
		return fmt.Sprintf("first divergence: step %d", pair.A.N)
	}
}

// Diff draws a comparison from top to bottom. Unless all is set, it folds long
// runs of the same steps.
func (p Page) Diff(c *analysis.Comparison, nameA, nameB string, all bool) []string {
	lines := []string{
		paint.Cut(p.Bad.Render("A")+"  "+p.Join(p.Accent.Render(paint.OneLine(nameA)), paint.OneLine(c.A.Task)), p.Width),
		paint.Cut(p.Good.Render("B")+"  "+p.Join(p.Accent.Render(paint.OneLine(nameB)), paint.OneLine(c.B.Task)), p.Width),
		"",
	}
	for i := 0; i < len(c.Pairs); i++ {
		run := 0
		for !all && i+run < len(c.Pairs) && c.Pairs[i+run].Relation == analysis.Same {
			run++
		}
		if run > 3 {
			lines = append(lines, p.Muted.Render(fmt.Sprintf("%13s… %d steps are the same", "", run-1)))
			i += run - 1
		}
		lines = append(lines, p.pair(c.Pairs[i])...)
	}
	return slices.Concat(lines, []string{"", paint.Bold.Render(Verdict(c)), ""}, p.Balance(c))
}

func (p Page) pair(pair analysis.Pair) []string {
	row := func(relation analysis.Relation, a, b *recordings.Step) string {
		return paint.Cut(fmt.Sprintf("%s %s %s", p.Sign(relation), p.Muted.Render(number(a)+number(b)), p.Headline(cmp.Or(a, b))), p.Width)
	}
	switch {
	case pair.A == nil || pair.B == nil || pair.Relation == analysis.Same:
		return []string{row(pair.Relation, pair.A, pair.B)}
	case p.Headline(pair.A) != p.Headline(pair.B) && pair.Relation == analysis.Changed:
		return []string{row(analysis.OnlyA, pair.A, nil), row(analysis.OnlyB, nil, pair.B)}
	}
	// The headlines hide the difference, so show the first line that has it.
	lines := []string{row(pair.Relation, pair.A, pair.B)}
	a, b := transcript(pair.A, false), transcript(pair.B, false)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) > 0 {
		lines = append(lines, paint.Cut(fmt.Sprintf("%13s%s %s", "", p.Bad.Render("A"), strings.TrimLeft(a[0], " ")), p.Width))
	}
	if len(b) > 0 {
		lines = append(lines, paint.Cut(fmt.Sprintf("%13s%s %s", "", p.Good.Render("B"), strings.TrimLeft(b[0], " ")), p.Width))
	}
	return lines
}

func number(step *recordings.Step) string {
	if step == nil {
		return "    "
	}
	return fmt.Sprintf("%4d", step.N)
}

// Balance sets two branches' figures side by side, and names the files that differ.
func (p Page) Balance(c *analysis.Comparison) []string {
	a, b := c.A, c.B
	rows := [][]string{{" ", p.Bad.Render("A"), p.Good.Render("B"), p.Muted.Render("B − A")}}
	row := func(label, a, b, change string) {
		if a+b != "" {
			rows = append(rows, []string{paint.Fit(p.Muted.Render(label), labelWidth-2), a, b, cmp.Or(change, " ")})
		}
	}
	count := func(label string, a, b int, word func(int) string) {
		row(label, word(a), word(b), signed(b-a, word(max(a-b, b-a))))
	}
	row("outcome", p.Outcome(a.Outcome), p.Outcome(b.Outcome), "")
	count("steps", a.Steps, b.Steps, strconv.Itoa)
	count("failed", a.FailedCalls, b.FailedCalls, strconv.Itoa)
	count("time", int(a.Millis), int(b.Millis), func(n int) string { return duration(int64(n)) })
	count("tokens", a.Input+a.Output, b.Input+b.Output, paint.Count)
	var change string
	if a.Cost != nil && b.Cost != nil {
		change = signed(cmp.Compare(*b.Cost, *a.Cost), dollars(new(max(*a.Cost-*b.Cost, *b.Cost-*a.Cost))))
	}
	row("cost", dollars(a.Cost), dollars(b.Cost), change)
	return append(p.columns(rows, 1), p.changedFiles(c)...)
}

func signed(sign int, size string) string {
	switch {
	case sign > 0:
		return "+" + size
	case sign < 0:
		return "−" + size
	}
	return ""
}

func (p Page) changedFiles(c *analysis.Comparison) []string {
	if c.Workspace == nil {
		return append(p.field("A edited", p.files(c.ChangedByA)), p.field("B edited", p.files(c.ChangedByB))...)
	}
	paths := map[recordings.ChangeKind][]string{}
	for _, file := range c.Workspace {
		paths[file.Kind] = append(paths[file.Kind], file.Path)
	}
	if len(paths) == 0 {
		return p.field("files", "the same at the end")
	}
	return slices.Concat(
		p.field("differ", p.files(paths[recordings.FileChanged])),
		p.field("only in A", p.files(paths[recordings.FileDeleted])),
		p.field("only in B", p.files(paths[recordings.FileAdded])))
}
