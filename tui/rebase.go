package tui

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"retake/harness"
	"retake/internal/lab/todo"
	"retake/internal/view/paint"
	"retake/internal/view/words"
	"retake/recordings"
)

// A rebase is a sheet on which a branch's steps are edited, to be taken again.
type rebase struct {
	*rewinder
	list
	last  *recordings.Event // the branch's last step when it was listed
	steps []rebaseRow
	trim  bool
}

type rebaseRow struct {
	todo.Item
	dropped bool
}

func (r *rewinder) newRebase() *rebase {
	b := &rebase{rewinder: r, last: r.timeline.Last().Event}
	for _, item := range todo.Of(r.timeline.Timeline) {
		b.steps = append(b.steps, rebaseRow{Item: item})
	}
	r.rebase = b
	return b
}

// openRebase shows the list, as it was left if the branch has not moved.
func (r *rewinder) openRebase() {
	switch {
	case r.session.busy():
		r.tell("pause the agent first")
	case r.timeline.Last().N == 0:
		r.tell("there is no step to rebase")
	case r.rebase != nil && r.rebase.last == r.timeline.Last().Event:
		r.sheet = r.rebase
	default:
		b := r.newRebase()
		b.cursor = clamp(r.timeline.subject().lastStep()-1, len(b.steps)-1)
		r.sheet = b
	}
}

// offerToKeep asks whether the steps after an edited one are to be taken again,
// if they can be. Otherwise the edit is made alone.
func (r *rewinder) offerToKeep(edit harness.Edit, alone func()) {
	later := r.timeline.Last().N - edit.Step
	if r.options.Rebase == nil || later < 1 || r.session.busy() || edit.Part == harness.PartMessage || edit.Part == recordings.PartResult {
		alone()
		return
	}
	p := r.pick(fmt.Sprint("Edit step ", edit.Step))
	p.add("keep what followed", "run it and "+paint.Plural(later, "later step")+" in a scratch copy", func() {
		b := r.newRebase()
		b.cursor = edit.Step - 1
		row := b.row()
		switch edit.Part {
		case recordings.PartArgs:
			row.Calls[edit.Call-1] = recordings.NewCall(row.Calls[edit.Call-1].Tool, json.RawMessage(edit.Text))
		case recordings.PartThought:
			row.Thought = edit.Text
		default:
			row.Text = edit.Text
		}
		b.run()
	})
	p.add("go on from here", "the later steps stay on this branch", alone)
}

func (b *rebase) row() *rebaseRow { return &b.steps[b.cursor] }

func (b *rebase) update(msg tea.Msg) {
	switch name := keyName(msg); name {
	case "j":
		b.move(1, len(b.steps))
	case "k":
		b.move(-1, len(b.steps))
	case "J", "shift+down":
		b.carry(1)
	case "K", "shift+up":
		b.carry(-1)
	case "d":
		b.row().dropped = !b.row().dropped
	case "t":
		b.trim = !b.trim
	case "e":
		b.edit()
	case "#":
		b.ask("The thought", "", b.row().Thought, func(text string) { b.row().Thought, b.sheet = text, b })
	case "i":
		b.ask("A command to run before this step", "", "", b.insert)
	case "enter":
		b.run()
	default:
		b.move(arrows[name], len(b.steps))
	}
}

// carry moves the selected step up or down.
func (b *rebase) carry(by int) {
	from := b.cursor
	b.move(by, len(b.steps))
	b.steps[from], b.steps[b.cursor] = b.steps[b.cursor], b.steps[from]
}

func (b *rebase) insert(command string) {
	if strings.TrimSpace(command) != "" {
		b.steps = slices.Insert(b.steps, b.cursor, rebaseRow{Item: todo.Item{Calls: []recordings.Call{todo.Command(command)}}})
	}
	b.sheet = b
}

func (b *rebase) edit() {
	switch row := b.row(); len(row.Calls) {
	case 0:
		b.ask("The text", "", row.Text, func(text string) { row.Text, b.sheet = text, b })
	case 1:
		b.changeCall(0)
	default:
		p := b.pick("Which call of " + row.Name() + "?")
		for i, call := range row.Calls {
			p.add(paint.OneLine(call.Tool), b.callGist(call), func() { b.changeCall(i) })
		}
	}
}

func (b *rebase) changeCall(i int) {
	call := &b.row().Calls[i]
	b.editCall(*call, "", callSource(*call), func(args json.RawMessage) { *call, b.sheet = recordings.NewCall(call.Tool, args), b })
}

func (b *rebase) view(height int) ([]string, *tea.Cursor) {
	note := "From the first change on, the steps run again in a scratch copy."
	if b.trim {
		note = "The steps run again in scratch copies, and those that the check does not need go."
	}
	rows := max(1, min(len(b.steps), height-4))
	lines := slices.Concat([]string{b.viewTitle("Rebase"), "   " + b.Muted.Render(note)}, b.rows(b.Theme, len(b.steps), b.width, rows, b.viewRow))
	return append(lines,
		" "+b.Hints("d", "drop", "J K", "reorder", "e", "edit", "#", "thought", "i", "insert", "t", "trim"),
		" "+b.Hints("↑↓", "move", "enter", "run", "esc", "close")), nil
}

func (b *rebase) viewRow(i int) string {
	row := b.steps[i]
	number, state := "+", b.Good.Render("new   ")
	if row.Step > 0 {
		number, state = fmt.Sprint(row.Step), "      "
	}
	gist := b.replyGist(&recordings.Reply{Calls: row.Calls, Text: row.Text})
	switch {
	case row.dropped:
		state, gist = b.Bad.Render("drop  "), b.Faint.Render(ansi.Strip(gist))
	case row.Step > 0 && row.Step < len(b.timeline.Steps) && !row.Is(b.timeline.Steps[row.Step]):
		state = b.Warn.Render("edited")
	}
	if row.Thought != "" {
		gist += b.Faint.Render("  # " + paint.OneLine(row.Thought))
	}
	return b.Muted.Render(fmt.Sprintf("%3s ", number)) + state + " " + gist
}

func (b *rebase) run() {
	var items todo.List
	var rows []int // of each item
	for i, row := range b.steps {
		if !row.dropped {
			row.Calls = slices.Clone(row.Calls) // the work outlasts a cancelled wait
			items, rows = append(items, row.Item), append(rows, i)
		}
	}
	if len(items) == 0 {
		b.tell("keep at least one step; r rewinds to the start")
		return
	}
	take, branch, trim := b.options.Rebase, b.timeline.Branch, b.trim
	ctx, end := b.openWait("Taking the steps again in a scratch copy")
	b.work(func() done {
		result, err := take(ctx, branch, items, trim)
		return func() {
			end(err, func() {
				switch {
				case result.Stop != nil:
					b.cursor = rows[result.Stop.Index]
					b.stopped(result.Stop)
				case result.Branch == "":
					b.tell("there is nothing to change")
				default:
					b.adopt(result)
				}
			})
		}
	})
}

func (b *rebase) stopped(stop *todo.Stop) {
	row := b.row()
	mend := func() {
		b.changeCall(max(0, slices.IndexFunc(row.Calls, func(c recordings.Call) bool { return c.ID == stop.Call.ID })))
	}
	b.sheet = &confirmation{
		display: b.display, title: "The rebase stopped: " + row.Name() + " does not work", other: b.input.paste,
		body: append([]string{b.callGist(stop.Call), ""}, b.Bad.Lines(paint.Lines(strings.TrimSpace(stop.Output)))...),
		answers: []choice{
			{"m", "mend", mend},
			{"s", "skip", func() { row.dropped = true; b.run() }},
			{"k", "keep as it is", func() { row.MayFail = true; b.run() }},
			{"g", "give up", func() { b.rebase = nil }},
		},
	}
}

// adopt makes the new branch the current one, and offers its files.
func (b *rebase) adopt(result todo.Result) {
	from, tip := b.timeline.Branch, harness.Target{Branch: result.Branch, Step: harness.Tip}
	apart := tip
	apart.Scope = harness.ConversationOnly
	b.session.then(harness.Rewind{Target: apart}, func(harness.Result) {
		b.left, b.rebase = from, nil
		body := result.Notes()
		if result.Outcome != nil {
			phrase := words.Outcome(result.Outcome)
			body = append(body, b.ink(phrase.Tone).Render(phrase.Mark+" "+paint.OneLine(phrase.String())))
		}
		files := func() { b.propose(rewind{title: "Give the workspace the files of " + result.Branch, target: tip}) }
		b.sheet = &confirmation{
			display: b.display, title: fmt.Sprintf("Rebased: branch %s has %s", result.Branch, paint.Plural(result.Steps, "step")), other: b.input.paste,
			body:    append(body, "", b.Muted.Render("The workspace is as it was.")),
			answers: []choice{{"f", "preview its files there", files}, {"n", "leave the workspace", func() {}}},
		}
	})
}
