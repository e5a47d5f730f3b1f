package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/paint"
	"retake/recordings"
)

// A journey is anything that goes back, and may take the files along.
type journey struct {
	title  string
	target harness.Target
	travel func(harness.Scope) harness.Verb
	// A plain rewind always shows its preview, and may move the files alone.
	// Edits and retries ask only if files would change.
	plain bool
	draft string // words to put back in the input
}

// setOut shows what a journey would do to the files, and then makes it.
func (m *model) setOut(j journey) tea.Cmd {
	return m.call(harness.PreviewRewind{Target: j.target}, func(r harness.Result, err error) tea.Cmd {
		if !j.plain && err == nil && len(r.Preview.Changes) == 0 {
			return m.travel(j, harness.Both)
		}
		m.sheet = m.confirmJourney(j, r.Preview, err)
		return nil
	})
}

func (m *model) confirmJourney(j journey, preview harness.Preview, err error) *confirmation {
	with := func(scope harness.Scope) func() tea.Cmd { return func() tea.Cmd { return m.travel(j, scope) } }
	talkOnly := choice{"c", "conversation only", with(harness.ConversationOnly)}
	if err != nil {
		return &confirmation{title: j.title, body: m.Bad.Lines(paint.Lines(err.Error())), answers: []choice{talkOnly}}
	}
	c := &confirmation{title: j.title, answers: []choice{{"y", "go back", with(harness.Both)}}}
	if !j.plain {
		c.answers[0].detail = "go back and do it"
	}
	if len(preview.Changes) == 0 {
		c.body = []string{"No file changes."}
	} else {
		c.body = []string{paint.Plural(len(preview.Changes), "file") + " will change:"}
		if c.answers = append(c.answers, talkOnly); j.plain {
			c.answers = append(c.answers, choice{"f", "files only", with(harness.FilesOnly)})
		}
	}
	// Warnings come before the list, which may be long.
	for _, warning := range slices.Backward(preview.Warnings) {
		c.body = append([]string{m.Warn.Render("! " + paint.OneLine(warning))}, c.body...)
	}
	verbs := map[string]string{"added": m.Good.Render("bring back"), "deleted": m.Bad.Render("remove    ")}
	for _, change := range preview.Changes[:min(len(preview.Changes), 500)] {
		c.body = append(c.body, "  "+cmp.Or(verbs[change.Kind], m.Warn.Render("restore   "))+"  "+paint.OneLine(change.Path))
	}
	c.body = append(c.body, "",
		m.Muted.Render("This branch keeps the present, and /redo returns to it."),
		m.Muted.Render("Running jobs stop. What was done outside the workspace stays done."))
	return c
}

func (m *model) travel(j journey, scope harness.Scope) tea.Cmd {
	from := m.timeline.Branch
	// At once, or words typed during a slow restore would be the timeline's keys.
	m.focus, m.zoomed = onInput, false
	return m.call(j.travel(scope), func(_ harness.Result, err error) tea.Cmd {
		if err != nil {
			return m.fail(err)
		}
		if scope == harness.FilesOnly {
			return m.tell("the files are back; the conversation goes on")
		}
		m.live.left = from
		if m.input.empty() {
			m.input.set(j.draft)
		}
		return nil
	})
}

func (m *model) rewindTo(title string, target harness.Target, draft string) tea.Cmd {
	return m.setOut(journey{title: title, target: target, plain: true, draft: draft, travel: func(scope harness.Scope) harness.Verb {
		target.Scope = scope
		return harness.Rewind{Target: target}
	}})
}

// rewind goes to just after the selected step, or to just before the selected message.
func (m *model) rewind(arg string) tea.Cmd {
	e := m.timeline.selected()
	n, draft := e.n, ""
	if e.event != nil {
		if n--; e.event.Message != nil && e.event.Author == recordings.Human {
			draft = e.event.Message.Text
		}
	}
	switch number, err := strconv.Atoi(arg); {
	case arg == "" && m.focus == onInput && m.timeline.follow:
		return m.pickRewind()
	case arg == "":
	case err != nil || number < 0 || number > m.timeline.Last().N:
		return m.fail(fmt.Errorf("there is no step %s; rewind to one from 0 to %d", arg, m.timeline.Last().N))
	default:
		n, draft = number, ""
	}
	return m.rewindTo(rewindTitle(n), harness.Target{Step: n}, draft)
}

func rewindTitle(n int) string {
	if n == 0 {
		return "Rewind to the start"
	}
	return fmt.Sprint("Rewind to just after step ", n)
}

func (m *model) pickRewind() tea.Cmd {
	const most = 200 // /rewind N reaches any
	p := &picker{title: "Rewind to just after"}
	for _, step := range slices.Backward(m.timeline.Steps[max(0, len(m.timeline.Steps)-most):]) {
		gist := "the start"
		if step.N > 0 {
			gist = m.replyGist(step.Reply)
		}
		p.choices = append(p.choices, choice{
			label: m.Muted.Render(fmt.Sprintf("%3d  ", step.N)) + gist,
			run:   func() tea.Cmd { return m.rewind(strconv.Itoa(step.N)) },
		})
	}
	m.sheet = p
	return nil
}

// undo takes back the last turn, and returns its message to the input. What the
// person changed before sending it is no part of the turn.
func (m *model) undo(string) tea.Cmd {
	for _, e := range slices.Backward(m.timeline.entries) {
		if e.event != nil && e.event.Message != nil && e.event.Author == recordings.Human {
			return m.rewindTo("Undo the last turn", harness.Edit{Step: e.n, Part: harness.PartMessage}.Target(), e.event.Message.Text)
		}
	}
	return m.tell("there is no turn to undo")
}

func (m *model) redo(string) tea.Cmd {
	if m.live.left == "" {
		return m.showBranches("")
	}
	return m.takeBranch(m.live.left)
}

func (m *model) fork(dir string) tea.Cmd {
	fork, branch, n := m.options.Fork, m.timeline.Branch, m.timeline.subject().n
	if m.timeline.subject().event != nil {
		n--
	}
	into := func(dir string) tea.Cmd {
		ctx, end := m.openWait("Forking")
		return func() tea.Msg {
			id, err := fork(ctx, branch, n, strings.TrimSpace(dir))
			return then(func(m *model) tea.Cmd {
				if !end(err) {
					return nil
				}
				return m.tell("forked; go on there with: retake resume " + id)
			})
		}
	}
	if dir != "" {
		return into(dir)
	}
	const help = "Name a new folder. It gets the files of that step, and a session of its own."
	return m.ask(fmt.Sprint("Fork after step ", n), help, m.workspace()+"-fork", into)
}
