package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/guard"
	"retake/internal/llm"
	"retake/internal/window"
	"retake/recordings"
)

// A place is where the keys go. Places combine into sets.
type place int

const (
	onInput place = 1 << iota
	onTimeline
	onInspector
	onShell // the person has taken over

	onPanes  = onTimeline | onInspector
	anywhere = onInput | onPanes
)

// The model is the state of the interface.
type model struct {
	look
	ctx     context.Context
	options Options
	actions []action

	recording *recordings.Recording
	window    window.Window // brought up to date by whoever reads it
	notes     int           // how many have arrived, since a note changes its step
	tab       guard.Tab     // what the model says the task requires
	totals    totals
	live      *live   // nil in a replay
	player    *player // nil in a live session

	timeline  timeline
	inspector inspector
	terminals terminals
	input     input
	sheet     sheet
	burst     *burst    // nil while no keys wait
	early     []tea.Msg // typed before the start, which decides where keys go

	focus    place
	foot     int    // the lines below the panes
	zoomed   bool   // the focused pane has the whole width
	query    string // the last search, in lower case
	hint     string // stands in the status line until the next key
	problem  string // stands above the input until the next key
	quitting bool   // the last key was ctrl+c
	away     bool   // another window has the keys
	started  bool
	idle     bool // the last message changed nothing on screen
}

// totals sums up a branch for the status line.
type totals struct {
	raw, sent int // tokens of observations
	cost      float64
	keepsTab  bool
}

func (t *totals) add(e *recordings.Event) {
	t.keepsTab = t.keepsTab || e.Call != nil && e.Call.Tool == "tab"
	if r := e.Result; r != nil && r.RawTokens > 0 {
		t.raw, t.sent = t.raw+r.RawTokens, t.sent+min(r.RawTokens, llm.Tokens(len(r.Sent)))
	}
	if usage := e.Usage(); usage != nil && usage.Cost != nil {
		t.cost += *usage.Cost
	}
}

// News is a message from one of the interface's own commands.
type news interface{ apply(*model) tea.Cmd }

// then is news that needs no type of its own.
type then func(*model) tea.Cmd

func (f then) apply(m *model) tea.Cmd { return f(m) }

// failure is news of an error, or no message at all for nil.
func failure(err error) tea.Msg {
	if err == nil {
		return nil
	}
	return then(func(m *model) tea.Cmd { return m.fail(err) })
}

func newModel(ctx context.Context, o Options) (*model, error) {
	m := &model{ctx: ctx, options: o, actions: allActions(), recording: o.Recording, focus: onTimeline, input: newInput()}
	m.terminals.named("")
	branch := ""
	if o.Session != nil {
		sub, err := o.Session.Subscribe(ctx)
		if err != nil {
			return nil, err
		}
		m.live = &live{ctx: ctx, client: o.Session, updates: sub, opened: time.Now(), status: sub.Status}
		m.recording, m.focus, branch = sub.Recording, onInput, sub.Status.Branch
	}
	m.showBranch(branch)
	m.input.history = messages(m.timeline.Timeline)
	return m, nil
}

func (m *model) theme() string { return m.options.Theme }

func (m *model) workspace() string {
	if m.live != nil {
		return m.live.status.Workspace
	}
	return m.recording.Session().Workspace
}

func (m *model) unchanged() bool { return m.idle }

func (m *model) showBranch(branch string) {
	m.timeline, m.totals = newTimeline(m.recording.Timeline(branch)), totals{}
	for _, e := range m.recording.Path(m.timeline.Tip) {
		m.totals.add(e)
	}
	m.tab = guard.Tab{}
	m.followTab()
}

// followTab parses every command of the branch, so it waits for a tab to exist.
func (m *model) followTab() {
	if m.totals.keepsTab {
		m.tab.Follow(m.timeline.Timeline)
	}
}

func (m *model) start() tea.Cmd {
	m.started = true
	if m.live == nil {
		return m.startReplay(true)
	}
	m.live.since = time.Now()
	if m.options.Attached {
		m.tell("attached; ctrl+d leaves the session running")
	}
	cmds := []tea.Cmd{m.live.listen(0), m.fitShell(), m.showEarlierOutput(), m.takeQuestion(), m.tick()}
	switch o := m.options; {
	case o.Record:
		cmds = append(cmds, m.enterShell(harness.Demonstrate{Task: o.Task}))
	case m.needsSetup():
		m.input.set(o.Task)
		cmds = append(cmds, m.setUp(""))
	case o.Task != "":
		m.input.history = append(m.input.history, o.Task)
		cmds = append(cmds, m.send(o.Task))
	}
	return tea.Batch(cmds...)
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		if !m.started {
			m.early = append(m.early, msg)
			return nil
		}
	}
	if m.idle = m.joinBurst(msg); m.idle {
		return nil
	}
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case look:
		cmd = m.restyle(msg)
	case news:
		cmd = msg.apply(m)
	case tea.KeyPressMsg:
		cmd = m.takeKey(msg)
	case tea.PasteMsg:
		cmd = tea.Batch(m.endBurst(), m.paste(msg))
	case tea.MouseMsg:
		cmd = tea.Batch(m.endBurst(), m.point(msg))
	case tea.FocusMsg:
		m.away = false
	case tea.BlurMsg:
		m.away = true
	}
	if !m.started || m.idle {
		return cmd
	}
	m.seek()
	m.followQuestion()
	if m.question() != nil && m.input.empty() {
		m.live.approval.seen = true
	}
	m.timeline.fit(m.textWidth())
	m.fitFoot()
	return tea.Batch(cmd, m.fitShell(), m.terminals.draw(), m.refreshInspector())
}

func (m *model) restyle(l look) tea.Cmd {
	m.look = l
	m.input.fit(m.Theme, m.width-4, m.height/3)
	clear(m.timeline.drawn)
	if m.started || m.width == 0 {
		return nil
	}
	cmds := []tea.Cmd{m.start()}
	for _, msg := range m.early {
		cmds = append(cmds, m.update(msg))
	}
	m.early, m.idle = nil, false
	return tea.Batch(cmds...)
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	m.hint, m.problem, m.options.Notices, m.quitting = "", "", nil, m.quitting && name == "ctrl+c"
	switch {
	case m.sheet != nil && (name == "esc" || name == "ctrl+c"):
		m.quitting = name == "ctrl+c"
		return m.closeSheet()
	case m.sheet != nil:
		return m.sheet.update(m, key)
	case m.focus == onInput && m.suggest(name):
		return nil
	}
	a := m.actionFor(name)
	// An answer, or words meant for the input, go there from any pane.
	if m.focus&onPanes != 0 && m.facingQuestion() && key.Text != "" && (a == nil || parseVerdict(key.Text) != verdictWords) {
		m.focus, m.zoomed, a = onInput, false, nil
	}
	if a != nil {
		return a.run(m, "")
	}
	return m.enter(key)
}

func (m *model) paste(msg tea.PasteMsg) tea.Cmd {
	if m.sheet != nil {
		return m.sheet.update(m, msg)
	}
	if m.live != nil && m.focus != onShell {
		m.focus = onInput
	}
	return m.enter(msg)
}

// enter takes a key that is no action's, or a paste.
func (m *model) enter(msg tea.Msg) tea.Cmd {
	switch m.focus {
	case onShell:
		return m.typeInShell(msg)
	case onInput:
		return m.edit(msg)
	}
	return nil
}

// tell leaves a short remark in the status line.
func (m *model) tell(hint string) tea.Cmd {
	m.hint = hint
	return nil
}

// fail shows an error, if there is one.
func (m *model) fail(err error) tea.Cmd {
	if err != nil {
		m.problem = err.Error()
	}
	return nil
}
