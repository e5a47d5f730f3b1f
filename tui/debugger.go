package tui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/paint"
	"retake/recordings"
)

// proceed calls Step or Continue. Neither approves a call.
func (m *model) proceed(verb harness.Verb) tea.Cmd {
	if q := m.question(); q != nil && !q.Resumable {
		m.tell("this call needs an answer first: y and enter run it")
	}
	m.selectEntry(far)
	return m.do(verb)
}

func (m *model) pause(string) tea.Cmd {
	return m.do(harness.Pause{})
}

const breakpointForms = "tool:NAME, command:REGEX, path:GLOB, step:N, fail or output:REGEX"

// breakpoints adds the one named, or lists those set and some that suit the selected call.
func (m *model) breakpoints(point string) tea.Cmd {
	add := func(point string) tea.Cmd {
		return m.do(harness.Break{Point: strings.TrimSpace(point)})
	}
	if point != "" {
		return add(point)
	}
	p, set := &picker{title: "Breakpoints: " + breakpointForms, other: add}, m.live.status.Breakpoints
	for _, point := range set {
		p.choices = append(p.choices, choice{m.Bad.Render("● ") + paint.OneLine(point), "remove", func() tea.Cmd {
			return m.do(harness.Unbreak{Point: point})
		}})
	}
	offers := [][2]string{{"fail", "stop after a call that fails"}, {fmt.Sprint("step:", len(m.timeline.Steps)), "stop at the next step"}}
	if action := m.timeline.action(m.timeline.subject()); action != nil {
		offers = append(offers, [2]string{"tool:" + action.Call.Tool, "stop before this tool"})
		if path := action.Call.Arg("path"); path != "" {
			offers = append(offers, [2]string{"path:" + path, "stop before a call that names this file"})
		}
	}
	for _, offer := range offers {
		if !slices.Contains(set, offer[0]) {
			p.choices = append(p.choices, choice{m.Faint.Render("○ ") + paint.OneLine(offer[0]), offer[1], func() tea.Cmd { return add(offer[0]) }})
		}
	}
	m.sheet = p
	return nil
}

const editHelp = "This starts a branch. The original stays in the log."

// editEntry edits the selected message or summary, or asks which part of a step.
func (m *model) editEntry(string) tea.Cmd {
	t := &m.timeline
	e := t.selected()
	if m.focus == onInput {
		e = t.subject()
	}
	step, action := t.step(e), t.action(e)
	switch {
	case m.asksAbout(action) && m.question().Phase == harness.BeforeCall:
		return m.amend("")
	case e.event != nil && e.event.Compaction != nil && e.event.Compaction.Summary != nil:
		return m.editSummary("")
	case e.event != nil && e.event.Message != nil && e.event.Author == recordings.Human:
		return m.editMessage(e)
	case step == nil:
		return m.tell("select a message, a step or a summary to edit")
	}
	p := &picker{title: fmt.Sprint("Edit step ", e.n)}
	offer := func(label string, part recordings.Part, text string) {
		p.choices = append(p.choices, choice{label, paint.OneLine(text), func() tea.Cmd {
			return m.ask("Edit "+label, editHelp, text, func(text string) tea.Cmd { return m.applyEdit(e, part, text) })
		}})
	}
	if action != nil {
		p.choices = append(p.choices, choice{"the call", m.callGist(action.Call), func() tea.Cmd {
			return m.editCall(action.Call, "The step runs again. "+editHelp, func(args json.RawMessage) tea.Cmd {
				return m.applyEdit(e, recordings.PartArgs, string(args))
			})
		}})
		if action.Result != nil {
			offer("the observation", recordings.PartResult, action.Result.Sent)
		}
	}
	offer("the thought", recordings.PartThought, step.Thought)
	offer("the text", recordings.PartText, step.Reply.Text)
	m.sheet = p
	return nil
}

func (m *model) editMessage(e entry) tea.Cmd {
	for _, later := range m.timeline.entries[m.timeline.cursor+1:] {
		if later.n == e.n && later.event != nil && later.event.Message != nil && later.event.Author == recordings.Human {
			return m.tell("only the last message before a step can be edited; r rewinds to before this one")
		}
	}
	return m.ask("Edit the message", editHelp, e.event.Message.Text, func(text string) tea.Cmd {
		return m.applyEdit(e, harness.PartMessage, text)
	})
}

func (m *model) applyEdit(e entry, part recordings.Part, text string) tea.Cmd {
	edit := harness.Edit{Step: e.n, Call: e.call + 1, Part: part, Text: text}
	return m.setOut(journey{title: fmt.Sprint("Edit step ", e.n), target: edit.Target(), travel: func(scope harness.Scope) harness.Verb {
		edit.KeepFiles = scope == harness.ConversationOnly
		return edit
	}})
}

// withStep runs do on the selected step, if a step is selected.
func (m *model) withStep(do func(*recordings.Step) tea.Cmd) tea.Cmd {
	step := m.timeline.step(m.timeline.subject())
	if step == nil {
		return m.tell("select a step first")
	}
	return do(step)
}

func (m *model) retry(string) tea.Cmd {
	return m.withStep(func(step *recordings.Step) tea.Cmd {
		n := step.N
		return m.setOut(journey{title: fmt.Sprint("Ask again for step ", n), target: harness.Target{Step: n, Before: true},
			travel: func(scope harness.Scope) harness.Verb { return harness.Retry{Step: n, Scope: scope} }})
	})
}

func (m *model) resample(arg string) tea.Cmd {
	samples, err := strconv.Atoi(cmp.Or(arg, "5"))
	if err != nil {
		return m.fail(fmt.Errorf("%q is no number of samples; try /resample 5", arg))
	}
	return m.withStep(func(step *recordings.Step) tea.Cmd {
		n := step.N
		title := fmt.Sprintf("Asking the model %s for step %d; nothing runs", paint.Plural(samples, "time"), n)
		return m.await(title, harness.Resample{Step: n, N: samples}, func(r harness.Result) tea.Cmd {
			return m.pickProposal(n, samples, r.Proposals)
		})
	})
}

func (m *model) pickProposal(n, samples int, proposals []harness.Proposal) tea.Cmd {
	p := &picker{title: fmt.Sprintf("Proposals for step %d, with %s", n, proposals[0].Prompt)}
	for _, proposal := range proposals {
		reply := proposal.Event.Proposal
		share := m.Bar(float64(proposal.Count)/float64(samples), 5, m.Accent) + fmt.Sprintf(" %2d×  ", proposal.Count)
		p.choices = append(p.choices, choice{share + m.replyGist(reply), paint.OneLine(reply.Thought), func() tea.Cmd {
			return m.setOut(journey{title: fmt.Sprint("Take this in place of step ", n), target: harness.Target{Step: n, Before: true},
				travel: func(scope harness.Scope) harness.Verb { return harness.Pick{Proposal: proposal.Event.ID, Scope: scope} }})
		}})
	}
	m.sheet = p
	return nil
}
