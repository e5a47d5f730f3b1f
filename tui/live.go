package tui

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/paint"
	"retake/recordings"
)

// live is the link to a running session, and what is known of it beyond its log.
type live struct {
	ctx     context.Context
	client  harness.Client
	updates *harness.Subscription
	opened  time.Time

	lastVerb  chan struct{} // closed when the newest verb has returned
	status    harness.Status
	reply     arrivingReply
	approval  approval
	commands  []string // the person's, given with ! while the agent worked, and not yet steps
	size      [2]int   // of the shells, as last set
	handBacks int      // asked for, and not yet confirmed by the status
	left      string   // the branch that the last rewind left
	answer    string   // a demonstrator's final one, kept in case they back out of the verdict

	since   time.Time // when the activity began
	elapsed time.Duration
	ticking bool
}

// An arrivingReply is what the model has said of its next step so far.
type arrivingReply struct{ thought, text, tool, retry string }

// listen waits for updates. The pause gathers a fast stream into frames.
func (l *live) listen(pause time.Duration) tea.Cmd {
	return func() tea.Msg {
		time.Sleep(pause)
		if !l.updates.Wait() {
			return then((*model).becomeReplay)
		}
		return then(func(m *model) tea.Cmd {
			next := frameTime
			if m.focus == onShell {
				next = 0 // a typist is waiting for an echo
			}
			return tea.Batch(m.takeUpdates(), l.listen(next))
		})
	}
}

// becomeReplay stays on a session that has ended, at its last step.
func (m *model) becomeReplay() tea.Cmd {
	m.sheet = nil
	m.options.Notices = []string{"The session has ended. This is its replay."}
	if draft := m.input.take(); draft != "" {
		m.options.Notices = append(m.options.Notices, "Not sent: "+draft)
	}
	m.live, m.focus, m.options.Record, m.options.Setup = nil, onTimeline, false, nil
	m.showBranch(m.timeline.Branch)
	m.terminals.clear()
	cmd := m.startReplay(false)
	m.selectEntry(far)
	return cmd
}

// takeUpdates takes in all that the session has reported, to be drawn at once.
func (m *model) takeUpdates() tea.Cmd {
	var cmds []tea.Cmd
	stale := false
	for _, u := range m.live.updates.Take() {
		switch {
		case u.Frame != nil:
			known := len(m.terminals)
			if m.terminals.add(*u.Frame); len(m.terminals) > known && m.focus == onInput {
				m.watchTerminal(u.Frame.Terminal)
			}
		case u.Delta != nil:
			m.live.reply.add(*u.Delta)
			delete(m.timeline.drawn, len(m.timeline.entries))
		case u.Event != nil:
			stale = true
			m.takeEvent(u.Event)
		case u.Status != nil:
			stale = true
			cmds = append(cmds, m.takeStatus(*u.Status))
		}
	}
	if stale {
		m.timeline.sync()
		m.followTab()
	}
	return tea.Batch(cmds...)
}

func (r *arrivingReply) add(d harness.Delta) {
	if d.Retry != "" {
		*r = arrivingReply{retry: d.Retry}
		return
	}
	r.thought, r.text, r.retry = r.thought+d.Thought, r.text+d.Text, ""
	if d.Tool != "" {
		r.tool = d.Tool
	}
}

func (m *model) takeEvent(e *recordings.Event) {
	m.recording.Add(e)
	if e.On != "" && e.On != m.timeline.Branch {
		return
	}
	m.timeline.Apply(e)
	m.totals.add(e)
	switch {
	case e.Step != nil:
		if m.live.reply = (arrivingReply{}); e.Author == recordings.Human && len(m.live.commands) > 0 {
			m.live.commands = m.live.commands[1:]
		}
	case e.Note != nil:
		m.notes++
	case e.Call != nil && m.focus == onInput && (e.Call.Tool == "shell" || e.Call.Tool == "keys"):
		m.watchTerminal(e.Call.Arg("terminal"))
	}
}

// watchTerminal keeps the terminal tab on the shell that is in use.
func (m *model) watchTerminal(name string) {
	m.inspector.terminal = 0
	for i, t := range m.terminals {
		if t.name == name {
			m.inspector.terminal = i
		}
	}
}

func (m *model) takeStatus(status harness.Status) tea.Cmd {
	l, before := m.live, m.live.status
	l.status = status
	if status.Branch != m.timeline.Branch {
		m.showBranch(status.Branch)
		m.watchTerminal("") // a rewind closes the others
		m.terminals[0].remark(m.Faint.Render("── now at step " + strconv.Itoa(m.timeline.Last().N) + " ──"))
	}
	if status.Unsaved != before.Unsaved && status.Unsaved != "" {
		m.fail(errors.New(status.Unsaved))
	}
	if !m.busy() {
		l.commands = nil
	}
	cmds := []tea.Cmd{m.takeQuestion(), m.takePerson(before)}
	if status.Activity != before.Activity {
		l.since, l.elapsed, l.reply = time.Now(), 0, arrivingReply{}
		if m.focus == onInput && (status.Activity == harness.Checking || before.Activity == harness.Checking) {
			m.watchTerminal(map[bool]string{true: checkTerminal}[status.Activity == harness.Checking])
		}
		if status.Activity == harness.Idle && before.Activity != harness.Paused && m.focus != onShell {
			cmds = append(cmds, m.notify("The turn has ended."))
		}
	}
	return tea.Batch(append(cmds, m.tick())...)
}

// tick counts the seconds of an activity. With none, no timer runs.
func (m *model) tick() tea.Cmd {
	l := m.live
	if !m.busy() || l.ticking || m.question() != nil || m.focus == onShell {
		return nil
	}
	l.ticking = true
	return tea.Tick(time.Second, func(now time.Time) tea.Msg {
		return then(func(m *model) tea.Cmd {
			l.ticking, l.elapsed = false, now.Sub(l.since)
			return m.tick()
		})
	})
}

// notify calls a person who has turned to another window.
func (m *model) notify(text string) tea.Cmd {
	if !m.options.Bell || !m.away {
		return nil
	}
	return tea.Notify("retake", text)
}

// ring is for what cannot go on without the person.
func (m *model) ring(text string) tea.Cmd {
	if !m.options.Bell {
		return nil
	}
	return tea.Batch(tea.Raw("\a"), m.notify(text))
}

func (m *model) busy() bool {
	return m.live != nil && m.live.status.Activity != harness.Idle && m.live.status.Activity != harness.Paused
}

// unfinished reports whether going on, with no new message, would do anything.
func (m *model) unfinished() bool {
	if outcome := m.timeline.Outcome; outcome != nil && len(m.live.status.Queued) == 0 {
		return outcome.Status == recordings.Limited || outcome.Status == recordings.Interrupted || outcome.Status == recordings.Errored
	}
	return m.live.status.Activity != harness.Idle || len(m.live.status.Queued) > 0
}

// do calls a verb, and shows its failure.
func (m *model) do(verb harness.Verb) tea.Cmd {
	return m.call(verb, func(_ harness.Result, err error) tea.Cmd { return m.fail(err) })
}

// call calls a verb, and hands its result to done.
func (m *model) call(verb harness.Verb, done func(harness.Result, error) tea.Cmd) tea.Cmd {
	l := m.live
	return l.inTurn(func() tea.Msg { return l.do(l.ctx, verb, done) })
}

func (l *live) do(ctx context.Context, verb harness.Verb, done func(harness.Result, error) tea.Cmd) tea.Msg {
	result, err := l.client.Do(ctx, verb)
	return then(func(m *model) tea.Cmd {
		if m.live == nil {
			return nil
		}
		// What the verb did must be on screen before what follows from it.
		return tea.Batch(m.takeUpdates(), done(result, err))
	})
}

// inTurn runs a command after those before it, which commands alone would not ensure.
func (l *live) inTurn(cmd tea.Cmd) tea.Cmd {
	previous, done := l.lastVerb, make(chan struct{})
	l.lastVerb = done
	return func() tea.Msg {
		defer close(done)
		if previous != nil {
			<-previous
		}
		return cmd()
	}
}

// drawTail draws what is not in the log yet: the reply as it arrives, and what is queued.
func (m *model) drawTail() (lines []string) {
	if m.live == nil {
		return nil
	}
	r, width := m.live.reply, m.textWidth()
	// The end of a thought is the part that is news.
	words := m.drawWords("", r.text, width)
	thought := paint.Wrap(strings.Join(strings.Fields(r.thought[max(0, len(r.thought)-4096):]), " "), width)
	words = append((m.Muted + paint.Italic).Lines(thought[max(0, len(thought)-thoughtLines):]), words...)
	if r.tool != "" {
		words = append(words, m.Faint.Render("○ ")+paint.Bold.Render(paint.OneLine(r.tool))+m.Faint.Render("  …"))
	}
	words = append(words, m.Warn.Lines(paint.Wrap(r.retry, width))...)
	if len(words) == 0 && m.live.status.Activity == harness.Thinking {
		words = []string{m.Faint.Render("…")}
	}
	if len(words) > 0 {
		lines = append([]string{""}, m.labelled(m.Faint.Render(strconv.Itoa(len(m.timeline.Steps))), words)...)
	}
	if q := m.question(); q != nil && q.Call.ID == "" {
		lines = append(append(lines, ""), m.labelled(m.Warn.Render("?"), m.drawQuestion(width))...)
	}
	queue := func(mark, text, remark string) {
		queued := append(m.clip(paint.Wrap(text, width), outputLines), m.Faint.Render("queued · "+remark))
		lines = append(append(lines, ""), m.labelled(m.Muted.Render(mark), m.Muted.Lines(queued))...)
	}
	for _, command := range m.live.commands {
		queue("$", command, "runs after this step")
	}
	for _, text := range m.live.status.Queued {
		queue("❯", text, "↑ takes it back")
	}
	return lines
}
