package tui

import (
	"slices"
	"strconv"
	"strings"

	"retake/harness"
	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/internal/policy/guard"
	"retake/internal/view/paint"
	"retake/recordings"
)

// An entry is one thing in the timeline that can be selected: an event between
// steps, or one call of a step. The first call's entry shows the step's words.
type entry struct {
	n     int // the step that it is, or goes with
	call  int // counted from 0
	event *recordings.Event
}

// said returns the person's message, if that is what the entry is.
func (e entry) said() (string, bool) {
	if e.event == nil || e.event.Message == nil || e.event.Author != recordings.Human {
		return "", false
	}
	return e.event.Message.Text, true
}

// lastStep is the step that the entry is, or follows.
func (e entry) lastStep() int {
	if e.event != nil {
		return e.n - 1
	}
	return e.n
}

// totals sums up a branch.
type totals struct {
	raw, sent int // tokens of observations
	cost      float64
	keepsTab  bool
}

func (t *totals) add(e *recordings.Event) {
	t.keepsTab = t.keepsTab || e.Call != nil && recordings.KindOf(e.Call.Tool) == recordings.TakesNotes
	if r := e.Result; r != nil {
		t.raw, t.sent = t.raw+r.RawTokens, t.sent+min(r.RawTokens, llm.Tokens(len(r.Sent)))
	}
	usage := e.Usage()
	if usage != nil && usage.Cost != nil {
		t.cost += *usage.Cost
	}
}

// The timeline pane lists a branch's entries.
type timeline struct {
	*layout
	*recordings.Timeline
	session  *session
	totals   totals
	required guard.Tab     // what the model says the task requires
	window   window.Window // see context

	entries []entry
	// The entries before settled are those of the steps before next, and final.
	next, settled int

	cursor  int
	follow  bool // the cursor and the view keep to the newest entry
	playing bool // a player moves the cursor, until the person does
	top     scroller
	blocks  map[int][]string // the entries as drawn, by index; emptied whenever it may be stale
	drawnAt int              // their width
}

func newTimeline(l *layout, s *session) *timeline {
	t := &timeline{layout: l, session: s}
	t.open(s.status.Branch)
	return t
}

func (t *timeline) actions() []action {
	return append([]action{
		{"goto", "", 0, t.asking("Go to step", t.goToStep), "go to a step by its number"},
		{"follow", "ctrl+o ctrl+end", anywhere, do(t.followNewest), "follow the newest step"},
	}, only(len(t.required.Items) > 0, action{"tab", "", 0, do(t.showRequired), "show the running tab: what the task requires"})...)
}

func (t *timeline) open(branch string) {
	*t = timeline{layout: t.layout, session: t.session, Timeline: t.session.Timeline(branch), next: 1, follow: true, blocks: map[int][]string{}}
	for _, e := range t.session.Path(t.Tip) {
		t.totals.add(e)
	}
	t.sync()
}

// add takes an event of the branch. It shows after the next sync.
func (t *timeline) add(e *recordings.Event) {
	t.Apply(e)
	t.totals.add(e)
}

// context returns what the model would be sent next.
func (t *timeline) context() *window.Window {
	t.window.Update(t.Timeline)
	return &t.window
}

// unfinished reports whether going on, with no new message, would do anything.
func (t *timeline) unfinished() bool {
	status := t.session.status
	if t.Outcome != nil && len(status.Queued) == 0 {
		return slices.Contains([]recordings.Status{recordings.Limited, recordings.Interrupted, recordings.Errored}, t.Outcome.Status)
	}
	return status.Activity != harness.Idle || len(status.Queued) > 0
}

// sync brings the entries up to date, in time that grows only with what is new.
func (t *timeline) sync() {
	last := t.Last().N
	t.entries = t.entries[:t.settled]
	for _, step := range t.Steps[t.next:] {
		t.addEvents(step.Before, step.N)
		for call := range max(1, len(step.Actions)) {
			t.entries = append(t.entries, entry{n: step.N, call: call})
		}
	}
	t.next, t.settled = last+1, len(t.entries)
	t.addEvents(t.Pending, last+1)
	if t.follow {
		t.cursor = max(0, len(t.entries)-1)
	}
	if t.totals.keepsTab { // following it parses every command of the branch
		t.required.Follow(t.Timeline)
	}
	t.redraw()
}

func (t *timeline) addEvents(events []*recordings.Event, n int) {
	for _, e := range events {
		if t.worthShowing(e, n) {
			t.entries = append(t.entries, entry{n: n, event: e})
		}
	}
}

func (t *timeline) worthShowing(e *recordings.Event, n int) bool {
	switch {
	case e.Settings != nil:
		before := t.Steps[n-1].Settings
		return before != nil && before.Model != e.Settings.Model
	case e.Outcome != nil:
		return e.Outcome.Status != recordings.Done || e.Outcome.Reason != ""
	case e.Notice != nil:
		return e.Notice.Text != ""
	case e.Change != nil:
		return len(e.Change.Files) > 0
	}
	return e.Message != nil || e.Compaction != nil || e.Gate != nil
}

// selected returns the entry under the cursor, or the start if there is none.
func (t *timeline) selected() entry {
	if t.cursor >= len(t.entries) {
		return entry{}
	}
	return t.entries[t.cursor]
}

// subject is the entry that inspecting and editing act on. While the pane
// follows, that is the last step, whatever remarks came after it.
func (t *timeline) subject() entry {
	if t.follow && t.settled > 0 {
		return t.entries[min(t.cursor, t.settled-1)]
	}
	return t.selected()
}

// step returns the step that an entry is, or nil if it is an event.
func (t *timeline) step(e entry) *recordings.Step {
	if e.event != nil || e.n == 0 {
		return nil
	}
	return t.Steps[e.n]
}

// action returns an entry's call, or nil.
func (t *timeline) action(e entry) *recordings.Action {
	step := t.step(e)
	if step != nil && len(step.Actions) > 0 {
		return step.Actions[e.call]
	}
	return nil
}

// onStep makes an action of a command that needs a step selected.
func (t *timeline) onStep(run func(step *recordings.Step, arg string)) func(string) {
	return func(arg string) {
		if step := t.step(t.subject()); step != nil {
			run(step, arg)
		} else {
			t.tell("select a step first")
		}
	}
}

// source is an entry's text as it was written, for copying.
func (t *timeline) source(e entry) string {
	if action := t.action(e); action != nil {
		return callSource(action.Call)
	}
	if step := t.step(e); step != nil {
		return step.Reply.Text
	}
	if e.event != nil {
		return eventText(e.event)
	}
	return ""
}

func (t *timeline) selection() string { return t.source(t.subject()) }

// searchable reaches all that an entry holds, shown or not.
func (t *timeline) searchable() searchable {
	return searchable{t.cursor, len(t.entries), func(i int) bool {
		e := t.entries[i]
		step, action := t.step(e), t.action(e)
		return t.matches(t.source(e)) ||
			step != nil && e.call == 0 && (t.matches(step.Thought) || t.matches(step.Reply.Text)) ||
			action != nil && action.Result != nil && t.matches(action.Result.Sent)
	}, t.moveTo}
}

// selectEntry moves the cursor, and the view with it.
func (t *timeline) selectEntry(i int) {
	if len(t.entries) == 0 {
		return
	}
	t.top = t.firstLine()
	t.cursor, t.follow = clamp(i, len(t.entries)-1), t.session.live && i >= len(t.entries)
	t.top.reveal(t.content(), t.cursor, t.area().height)
}

// moveTo is selectEntry by the person's hand.
func (t *timeline) moveTo(i int) {
	t.playing = false
	t.selectEntry(i)
}

func (t *timeline) move(by int) { t.moveTo(t.cursor + by) }

func (t *timeline) scroll(lines int) {
	t.playing, t.top = false, t.firstLine()
	atEnd := t.top.by(t.content(), lines, t.area().height)
	t.follow = atEnd && t.session.live
	if t.follow {
		t.cursor = max(0, len(t.entries)-1)
	}
}

func (t *timeline) turnPage(by int) {
	t.scroll(by * max(1, t.area().height-3))
	// The cursor comes along, so that the next key does not jump back.
	_, owners, _ := t.visible()
	if t.focus == onTimeline && len(owners) > 0 {
		t.cursor = clamp(max(t.cursor, owners[0]), min(owners[len(owners)-1], len(t.entries)-1))
	}
}

// click takes the keys from the input only on a second click, since a first
// may be meant for the window, and typing would then run commands.
func (t *timeline) click(row int) {
	_, owners, _ := t.visible()
	if row >= len(owners) {
		return
	}
	if t.focus != onInput || !t.follow && owners[row] == t.cursor {
		t.focus = onTimeline
	}
	t.moveTo(owners[row])
}

func (t *timeline) followNewest() {
	if t.area().hidden {
		t.focus = onTimeline
	}
	t.moveTo(far)
}

func (t *timeline) goToStep(text string) {
	n, _ := strconv.Atoi(strings.TrimSpace(text))
	i := slices.Index(t.entries, entry{n: n})
	if i < 0 {
		t.tell("the steps are 1 to " + strconv.Itoa(t.Last().N))
		return
	}
	t.focus = onTimeline
	t.moveTo(i)
}

func (t *timeline) showRequired() {
	c := &confirmation{display: t.display, title: "What the model says the task requires"}
	for _, item := range t.required.Items {
		mark := t.Faint.Render("○ ")
		if item.Done {
			mark = t.Good.Render("✓ ")
		}
		c.body = append(c.body, mark+paint.OneLine(item.Text))
	}
	t.sheet = c
}
