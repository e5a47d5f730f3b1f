package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"retake/harness"
	"retake/internal/view/paint"
	"retake/internal/workspace/checkpoint"
	"retake/internal/workspace/review"
	"retake/recordings"
)

// A hunk is one thing in the changes that can be selected.
type hunk struct {
	*review.File
	n int // counted from 0
}

func (h hunk) get() review.Hunk { return h.Hunks[h.n] }

// name is how a person or a model would cite it.
func (h hunk) name() string {
	if len(h.get().Edits) == 0 || h.New.Kind == 0 || h.Old.Kind == 0 {
		return h.Path
	}
	return fmt.Sprintf("%s:%d", h.Path, h.get().Line())
}

// An anchor is a place in the old text, which outlasts the reverts around it.
type anchor struct {
	path string
	line int
}

func (h hunk) anchor() anchor { return anchor{h.Path, h.get().Span.Start} }

// A scope is what the changes are of.
type scope struct {
	timeline *recordings.Timeline
	tree     string // the newest
	turn     int    // from which they count
	session  bool   // they count from the start instead
}

// The changes pane fills the screen with the net change of a turn or of the session.
type changes struct {
	panes
	wanted, shown scope
	loading       bool
	reverting     bool
	from          place // where the keys were
	task          string

	files    []*review.File
	hunks    []hunk
	failure  error // of the last load
	cursor   int
	comments map[anchor]string // which are in the draft too
	reverted []anchor          // where each undo returns to
	seek     anchor            // for the cursor after the next load, if it is not to stay

	top      scroller
	sidebar  list
	flipped  bool             // the person wants the other layout than the width suggests
	blocks   map[int][]string // the hunks as drawn; emptied whenever it may be stale
	drawnFor *paint.Theme     // a new size brings a new one
}

func newChanges(p panes) *changes {
	return &changes{panes: p, comments: map[anchor]string{}, blocks: map[int][]string{}}
}

// openers are the actions that lead here.
func (c *changes) openers() []action {
	return []action{
		{"changes", "D", onPanes, c.open, "review what the last turn, or the session, changed"},
		{"diff", "", 0, c.open, "the same as /changes"},
	}
}

func (c *changes) actions() []action {
	return slices.Concat(
		[]action{
			{"", "enter", onChanges, c.onHunk(c.jump), "go to the step that wrote this hunk"},
			{"", "tab", onChanges, do(c.switchScope), "show the whole session, or the last turn"},
		},
		only(c.session.live,
			action{"", "r", onChanges, c.onHunk(func(h hunk) { c.revert(h, h.n+1, h.name()) }), "revert this hunk, and tell the agent"},
			action{"", "R", onChanges, c.onHunk(func(h hunk) { c.revert(h, 0, h.Path) }), "revert this whole file"},
			action{"", "u", onChanges, do(c.undo), "undo the last revert"},
			action{"", "c", onChanges, c.onHunk(c.comment), "comment on this hunk, in your next message"},
			action{"", "s", onChanges, do(c.send), "send your comments"},
		),
		[]action{
			{"", "down j", onChanges, with(c.move, 1), "next hunk, or on through a long one"},
			{"", "up k", onChanges, with(c.move, -1), "previous hunk"},
			{"", "right l", onChanges, c.onHunk(c.nextFile), "next file"},
			{"", "left h", onChanges, c.onHunk(c.previousFile), "previous file"},
			{"", "f /", onChanges, do(c.pickFile), "go to a file by its name"},
			{"", "pgdown space ctrl+d", onChanges, with(c.turnPage, 1), "page down"},
			{"", "pgup ctrl+u", onChanges, with(c.turnPage, -1), "page up"},
			{"", "g home", onChanges, with(c.selectHunk, 0), "go to the start"},
			{"", "G end", onChanges, with(c.selectHunk, far), "go to the end"},
			{"", "v", onChanges, do(c.flip), "side by side, or in one column"},
			{"", "esc q", onChanges, do(c.leave), "leave the changes"},
		},
	)
}

// open starts at the last turn that changed anything, and where the person left off if that is the same.
func (c *changes) open(arg string) {
	if arg != "" && arg != "turn" && arg != "session" {
		c.fail(fmt.Errorf("%q is no scope; try /changes turn or /changes session", arg))
		return
	}
	turns, last := review.Turns(c.timeline.Timeline), 0
	for i, turn := range turns {
		if turn.Worked() {
			last = i
		}
	}
	if arg != "" || last != c.wanted.turn {
		c.wanted.turn, c.wanted.session = last, arg == "session"
	}
	c.from, c.task, c.timeline.playing = c.focus, turns[last].Task, false
	c.focusOn(onChanges)
}

func (c *changes) leave() {
	c.focusOn(c.from)
	if c.commented() > 0 {
		c.focusOn(onInput)
	}
}

func (c *changes) switchScope() { c.wanted.session = !c.wanted.session }

func (c *changes) flip() {
	c.flipped = !c.flipped
	clear(c.blocks)
	c.selectHunk(c.cursor)
}

// refresh loads the changes if they are out of date, one load at a time.
func (c *changes) refresh() {
	if c.focus != onChanges {
		return
	}
	if c.drawnFor != c.Theme {
		c.drawnFor = c.Theme
		clear(c.blocks)
		c.selectHunk(c.cursor)
	}
	c.wanted.timeline, c.wanted.tree = c.timeline.Timeline, cmp.Or(c.timeline.LastKnown(), &recordings.Checkpoint{}).Tree
	if c.loading || c.reverting || c.wanted == c.shown {
		return
	}
	s, turns, store := c.wanted, review.Turns(c.timeline.Timeline), checkpoint.Store{Dir: c.options.Store.Dir}
	if !s.session {
		turns = turns[clamp(s.turn, len(turns)-1):]
	}
	c.loading = true
	c.work(func() done {
		files, err := review.Files(store, turns)
		return func() {
			c.failure = err
			c.take(s, files)
		}
	})
}

// take shows new changes, with the cursor as near as can be to where it was.
func (c *changes) take(s scope, files []*review.File) {
	var was anchor
	if len(c.hunks) > 0 && s.turn == c.shown.turn {
		was = c.hunks[c.cursor].anchor()
	}
	was, c.seek = cmp.Or(c.seek, was), anchor{}
	c.loading, c.shown, c.files, c.hunks = false, s, files, nil
	for _, f := range files {
		for n := range f.Hunks {
			c.hunks = append(c.hunks, hunk{f, n})
		}
	}
	i, _ := slices.BinarySearchFunc(c.hunks, was, func(h hunk, a anchor) int {
		return cmp.Or(review.Order(h.Path, a.path), h.anchor().line-a.line)
	})
	clear(c.blocks)
	c.top.block = clamp(c.top.block+i-c.cursor, len(c.hunks)-1)
	c.selectHunk(i)
}

func (c *changes) onHunk(run func(hunk)) func(string) {
	return func(string) {
		if len(c.hunks) > 0 {
			run(c.hunks[c.cursor])
		}
	}
}

// author returns the step that made most of a hunk, and which of its calls did. The step is nil if none did.
func (c *changes) author(h hunk) (*recordings.Step, entry) {
	n := h.get().Steps[0]
	if n == 0 || n > c.timeline.Last().N {
		return nil, entry{}
	}
	step := c.timeline.Steps[n]
	names := func(path string) bool { return strings.HasSuffix("/"+path, "/"+h.Path) }
	for _, likely := range []func(recordings.Effects) bool{
		func(e recordings.Effects) bool { return slices.ContainsFunc(e.Writes, names) },
		func(e recordings.Effects) bool { return e.Kind == recordings.Delegates },
		func(e recordings.Effects) bool { return e.Kind.OnTerminal() },
	} {
		if call := slices.IndexFunc(step.Actions, func(a *recordings.Action) bool { return likely(a.Call.Effects()) }); call >= 0 {
			return step, entry{n: n, call: call}
		}
	}
	return step, entry{n: n}
}

func (c *changes) jump(h hunk) {
	step, e := c.author(h)
	if step == nil {
		c.tell("no step wrote this: it was changed outside the session")
		return
	}
	c.focusOn(onTimeline)
	c.inspector.tab = tabStep
	c.timeline.moveTo(slices.Index(c.timeline.entries, e))
	c.tell(fmt.Sprintf("step %d wrote %s · enter opens it · D returns to the changes", step.N, h.name()))
}

func (c *changes) revert(h hunk, part int, name string) {
	c.carryOut(harness.Revert{Part: h.Part(part)}, func() {
		c.reverted = append(c.reverted, h.anchor())
		c.tell("reverted " + name + " · u undoes that")
	})
}

func (c *changes) undo() {
	part, found := review.LastRevert(c.timeline.Timeline)
	if !found {
		c.tell("there is no revert to undo")
		return
	}
	c.carryOut(harness.Revert{Part: part, Undo: true}, func() {
		if last := len(c.reverted) - 1; last >= 0 {
			c.seek, c.reverted = c.reverted[last], c.reverted[:last]
		}
		c.tell("undid the revert of " + string(part.Was))
	})
}

// carryOut ignores a key that was meant for what is no longer on the screen.
func (c *changes) carryOut(verb harness.Revert, next func()) {
	if c.reverting || c.loading {
		return
	}
	c.reverting = true
	before := c.timeline.LastKnown()
	c.session.call(c.ctx, verb, func(_ harness.Result, err error) {
		c.reverting = false
		switch {
		case err != nil:
			c.fail(err)
		case c.timeline.LastKnown() == before:
			c.tell("that will be done when the step under way has ended")
		default:
			next()
		}
	})
}

// comment adds to the draft, so that it is sent, kept and edited like any other words.
func (c *changes) comment(h hunk) {
	c.ask("Comment on "+paint.OneLine(h.name()), "It joins your next message, with the hunk.", "", func(text string) {
		if strings.TrimSpace(text) == "" {
			return
		}
		c.input.set(strings.TrimLeft(c.input.text()+"\n\n", "\n") + "On " + h.name() + ": " + text + quote(h))
		c.comments[h.anchor()] = text
		clear(c.blocks)
		c.selectHunk(c.cursor)
	})
}

// quote gives the start of a hunk, by which the model can tell it from its neighbours.
func quote(h hunk) (quoted string) {
	const most = 12
	var lines []string
	for _, e := range h.get().Edits {
		lines = append(lines, paint.Indent(slices.Clone(h.OldLines[e.Start:e.End]), "-", "-")...)
		lines = append(lines, paint.Indent(slices.Clone(h.NewLines[e.ReplStart:e.ReplEnd]), "+", "+")...)
	}
	if len(lines) > most {
		lines = append(lines[:most], "…")
	}
	for _, line := range lines {
		quoted += "\n> " + paint.Cut(paint.Plain(strings.TrimSuffix(line, "\n")), 200)
	}
	return quoted
}

// commented forgets the comments that have left the draft, and counts the rest.
func (c *changes) commented() int {
	for at, text := range c.comments {
		if !strings.Contains(c.input.text(), text) {
			delete(c.comments, at)
			clear(c.blocks)
		}
	}
	return len(c.comments)
}

func (c *changes) send() {
	if c.commented() == 0 {
		c.tell("there is no comment to send; c writes one")
		return
	}
	text := c.input.take()
	c.focusOn(onInput)
	c.timeline.selectEntry(far)
	c.input.send(harness.Send{Text: text}, text)
}
