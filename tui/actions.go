package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/paint"
)

// An action is one thing that a person can do. Its row gives its keys, its
// command and its line of help, so these cannot fall out of step.
type action struct {
	name  string // the command, after its slash; moves have none
	keys  string // separated by spaces
	where place  // where the keys work
	needs func(*model) bool
	run   func(m *model, arg string) tea.Cmd
	help  string
}

// allActions lists the actions. Of those that share a key, the first that is possible wins.
func allActions() []action {
	var (
		live      = func(m *model) bool { return m.live != nil }
		replay    = func(m *model) bool { return m.live == nil }
		noDraft   = func(m *model) bool { return m.focus != onInput || m.input.empty() }
		recording = func(m *model) bool { return m.options.Record }
		switches  = func(m *model) bool { return m.options.Switch != nil }
	)
	return []action{
		{"play", "space p", onPanes, replay, (*model).togglePlay, "play or pause"},
		{"faster", "+ =", onPanes, replay, by((*model).changeSpeed, 1), "play faster"},
		{"slower", "- _", onPanes, replay, by((*model).changeSpeed, -1), "play slower"},
		{"", "s .", onPanes, replay, by((*model).moveCursor, 1), "go on one step"},

		{"help", "?", anywhere, noDraft, (*model).help, "list every key and command"},
		{"undo", "", 0, live, (*model).undo, "take back the last turn, files too"},
		{"rewind", "r", onPanes, live, (*model).rewind, "go back to a step, files too, after a preview"},
		{"redo", "", 0, live, (*model).redo, "return to the branch that you just left"},
		{"branches", "t", onPanes, nil, (*model).showBranches, "show the tree of branches, and move between them"},
		{"model", "", 0, live, (*model).pickModel, "change the model"},
		{"setup", "", 0, func(m *model) bool { return m.options.Setup != nil }, (*model).setUp, "choose a provider and a model, and save the choice"},
		{"mode", "", 0, live, (*model).setMode, "choose which calls wait for you: step, ask or auto"},
		{"new", "", 0, switches, func(m *model, _ string) tea.Cmd { return m.switchTo("") }, "start a new session"},
		{"resume", "", 0, switches, (*model).pickSession, "go on with an earlier session"},
		{"shell", "ctrl+t", anywhere, live, (*model).takeOver, "take over the shell"},
		{"", "ctrl+]", onShell, live, (*model).handBack, "hand the shell back"},

		{"step", "s", onPanes, live, by[harness.Verb]((*model).proceed, harness.Step{}), "take one step, then pause"},
		{"continue", "c", onPanes, live, by[harness.Verb]((*model).proceed, harness.Continue{}), "let the agent go on"},
		{"pause", "space", onPanes, live, (*model).pause, "pause before the next call"},
		{"break", "b", onPanes, live, (*model).breakpoints, "set or remove a breakpoint"},
		{"edit", "e", onPanes, live, (*model).editEntry, "edit a message, thought, call or observation"},
		{"retry", "R", onPanes, live, (*model).retry, "ask the model again for a step"},
		{"resample", "S", onPanes, live, (*model).resample, "ask several times, run nothing, and pick one"},
		{"fork", "F", onPanes, func(m *model) bool { return m.options.Fork != nil }, (*model).fork, "copy the session up to a step into a new folder"},

		{"compact", "", 0, live, func(m *model, _ string) tea.Cmd { return m.do(harness.Compact{}) }, "summarise the oldest steps now"},
		{"summary", "", 0, live, (*model).editSummary, "read or edit the summary"},
		{"expand", "u", onPanes, live, (*model).expand, "undo a summary, a shortening or a drop"},
		{"pin", "p", onPanes, live, (*model).pin, "keep a step whole in the context, or unpin it"},
		{"drop", "d", onPanes, live, (*model).drop, "take a step's output out of the context"},

		{"thought", "#", onPanes, live, (*model).noteThought, "add or change a step's thought, without branching"},
		{"mistake", "m", onPanes, live, (*model).markMistake, "mark a step as a mistake, not to be trained on"},
		{"tag", "", 0, live, (*model).tag, "add or remove a tag of this session"},
		{"draft", "", 0, recording, (*model).draftThoughts, "have a model draft the missing thoughts"},
		{"private", "f9", anywhere | onShell, recording, (*model).togglePrivate, "pause or resume the recording"},
		{"finish", "", 0, recording, (*model).finish, "end the demonstration"},

		{"inspect", "enter", onTimeline, nil, (*model).inspect, "look inside the selected step"},
		{"terminal", "1", onPanes, nil, by((*model).showTab, tabTerminal), "show the terminal"},
		{"details", "2", onPanes, nil, by((*model).showTab, tabStep), "show a step's whole thought, calls and cost"},
		{"sent", "3", onPanes, nil, by((*model).showTab, tabSent), "show the output as the model got it"},
		{"raw", "4", onPanes, nil, by((*model).showTab, tabRaw), "show all the output, dim where it was never sent"},
		{"diff", "5", onPanes, nil, by((*model).showTab, tabDiff), "show what a step did to the files"},
		{"context", "6", onPanes, nil, by((*model).showTab, tabContext), "show the request, and what fills it"},
		{"tab", "", 0, func(m *model) bool { return len(m.tab.Items) > 0 }, (*model).showRequirements, "show the running tab: what the task requires"},
		{"zoom", "z", onPanes, nil, (*model).zoom, "give one pane the whole width"},
		{"search", "/", onPanes, nil, (*model).search, "search the steps, or the page"},
		{"", "n", onPanes, nil, func(m *model, _ string) tea.Cmd { return m.findNext(1, false) }, "next match"},
		{"", "N", onPanes, nil, func(m *model, _ string) tea.Cmd { return m.findNext(-1, false) }, "previous match"},
		{"goto", "", 0, nil, (*model).goToStep, "go to a step by its number"},
		{"copy", "y ctrl+y", onPanes, nil, (*model).copyText, "copy the selected command, text or page"},
		{"mouse", "", 0, nil, (*model).toggleMouse, "release the mouse for selecting text, or take it"},

		{"", "enter", onInput, nil, (*model).submit, "send; queued if the agent is busy"},
		{"editor", "ctrl+g", onInput, live, func(m *model, _ string) tea.Cmd { return m.input.openEditor() }, "write the draft in $EDITOR"},
		{"", "tab", anywhere, nil, by((*model).nextPane, 1), "next pane"},
		{"", "shift+tab", anywhere, nil, by((*model).nextPane, -1), "previous pane"},
		{"", "up k", onPanes, nil, by((*model).move, -1), "move up"},
		{"", "down j", onPanes, nil, by((*model).move, 1), "move down"},
		{"", "left h", onPanes, nil, by((*model).sideways, -1), "previous tab, or step of a replay"},
		{"", "right l", onPanes, nil, by((*model).sideways, 1), "next tab, or step of a replay"},
		{"", "pgup", anywhere, nil, by((*model).turnPage, -1), "page up"},
		{"", "pgdown", anywhere, nil, by((*model).turnPage, 1), "page down"},
		{"", "ctrl+u", onPanes, nil, by((*model).turnPage, -1), "page up"},
		{"", "ctrl+d", onPanes, nil, by((*model).turnPage, 1), "page down"},
		{"", "g home", onPanes, nil, by((*model).jump, -1), "go to the start"},
		{"", "G end", onPanes, nil, by((*model).jump, 1), "go to the end"},
		{"follow", "ctrl+o ctrl+end", anywhere, nil, (*model).followNewest, "follow the newest step"},
		{"", ":", onPanes, nil, (*model).help, "run a command"},
		{"interrupt", "esc", anywhere, nil, (*model).escape, "interrupt the agent; if it is idle, go back a pane"},
		{"", "ctrl+l", anywhere, nil, constant(tea.ClearScreen), "draw the screen again"},
		{"", "ctrl+z", anywhere, nil, constant(tea.Suspend), "suspend"},
		{"", "ctrl+c", anywhere, nil, (*model).cancel, "clear the draft, or interrupt; twice quits"},
		{"", "q", onPanes, replay, constant(tea.Quit), "quit"},
		{"detach", "ctrl+d", onInput, func(m *model) bool { return m.options.Attached && live(m) && noDraft(m) }, constant(tea.Quit), "leave; the session goes on"},
		{"quit", "ctrl+d", onInput, noDraft, constant(tea.Quit), "quit; the session is saved"},
	}
}

// by fixes a method's argument.
func by[T any](method func(*model, T) tea.Cmd, arg T) func(*model, string) tea.Cmd {
	return func(m *model, _ string) tea.Cmd { return method(m, arg) }
}

func constant(cmd tea.Cmd) func(*model, string) tea.Cmd {
	return func(*model, string) tea.Cmd { return cmd }
}

func (a *action) possible(m *model) bool { return a.needs == nil || a.needs(m) }

func (m *model) actionFor(key string) *action {
	for i := range m.actions {
		if a := &m.actions[i]; a.where&m.focus != 0 && slices.Contains(strings.Fields(a.keys), key) && a.possible(m) {
			return a
		}
	}
	return nil
}

// commands returns the actions that would be possible once the draft, which names one, is gone.
func (m *model) commands() []action {
	rest := *m
	rest.focus = onTimeline
	return slices.DeleteFunc(slices.Clone(m.actions), func(a action) bool { return !a.possible(&rest) })
}

// command runs the draft, which is "/name arg".
func (m *model) command(name, arg string) tea.Cmd {
	if name == "exit" {
		name = "quit"
	}
	for _, a := range m.commands() {
		if a.name == name && name != "" {
			m.input.take()
			return a.run(m, arg)
		}
	}
	return m.fail(fmt.Errorf("/%s is no command just now; ? lists them. To send it as text, start with a space", name))
}

var keySymbols = map[string]string{"up": "↑", "down": "↓", "left": "←", "right": "→"}

// help lists what can be done now. Choosing a row does it.
func (m *model) help(string) tea.Cmd {
	p := &picker{title: "Keys and commands"}
	if m.live != nil {
		p.title += m.Muted.Render(" · tab leads to the timeline, where single letters work")
	}
	for _, a := range m.commands() {
		if a.name == "" && a.where == onInput && m.live == nil || a.name == "help" {
			continue
		}
		keys, name := strings.Fields(a.keys), ""
		for i, key := range keys {
			if symbol, ok := keySymbols[key]; ok {
				keys[i] = symbol
			}
		}
		if a.name != "" {
			name = "/" + a.name
		}
		p.choices = append(p.choices, choice{paint.Fit(name, 11) + m.Accent.Render(strings.Join(keys, " ")), a.help, func() tea.Cmd {
			if !a.possible(m) { // the session has moved on since the list opened
				return nil
			}
			return a.run(m, "")
		}})
	}
	m.sheet = p
	return nil
}
