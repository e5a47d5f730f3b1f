package tui

import (
	"path"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/context/commands"
	"retake/internal/view/paint"
	"retake/internal/workspace/checkpoint"
)

const (
	suggestionRows = 8
	mostFiles      = 50_000
)

// The input pane holds the draft, what was sent before, and ways to complete a word.
type input struct {
	*layout
	*field
	session *session

	history []string
	whole   bool   // the history has the messages of other sessions too
	back    int    // how far into the history the draft is from
	stashed string // the draft from before that

	commands  func() []action // for /
	written   commands.Set    // those of them that are Markdown files
	files     []string        // of the workspace, for @
	listed    bool            // files is fresh, or on its way
	suggested list
	dismissed bool // suggestions stay shut until the next edit
}

func newInput(l *layout, s *session, history []string) *input {
	return &input{layout: l, field: newField(), session: s, history: history}
}

func (in *input) actions() []action {
	return []action{
		{"editor", "ctrl+g", onInput, with(in.openEditor, in.display), "write the draft in $EDITOR"},
		{"history", "ctrl+r", onInput, do(in.searchHistory), "search earlier messages"},
	}
}

// edit takes a key or a paste for the draft.
func (in *input) edit(msg tea.Msg) {
	name, row := keyName(msg), in.area.LineInfo()
	switch {
	case name == "up" && in.empty() && len(in.session.status.Queued) > 0:
		in.session.then(harness.Unqueue{}, func(r harness.Result) { in.giveBack(strings.Join(r.Messages, "\n")) })
	case name == "up" && in.area.Line() == 0 && row.RowOffset == 0:
		in.browse(1)
	case name == "down" && in.area.Line() == in.area.LineCount()-1 && row.RowOffset >= row.Height-1:
		in.browse(-1)
	default:
		in.update(msg)
		in.suggested, in.dismissed = list{}, false
	}
	if !in.listed && strings.HasPrefix(lastWord(in.area.Value()), "@") {
		in.listFiles()
	}
}

func (in *input) paste(text string) {
	in.focus = onInput
	in.edit(tea.PasteMsg{Content: text})
}

// take empties the draft into the history, and returns it.
func (in *input) take() string {
	text := in.text()
	if text != "" {
		in.history = slices.Compact(append(in.history, text))
	}
	in.set("")
	in.back, in.listed = 0, false
	return text
}

// send calls a verb that carries the person's words, which come back if it fails.
func (in *input) send(verb harness.Verb, words string) {
	in.session.try(verb, func() { in.giveBack(words) })
}

func (in *input) giveBack(words string) { in.set(strings.TrimSpace(words + "\n" + in.text())) }

func lastWord(text string) string { return text[strings.LastIndexAny(text, " \n")+1:] }

// suggestions returns ways to complete the draft's last word, as plain labels.
func (in *input) suggestions() (found []choice) {
	if in.focus != onInput || in.sheet != nil || in.dismissed {
		return nil
	}
	draft := in.area.Value()
	if part, ok := strings.CutPrefix(lastWord(draft), "@"); ok {
		return fileSuggestions(in.files, strings.ToLower(part))
	}
	prefix, _, isCommand := commands.Split(draft)
	if !isCommand || strings.ContainsAny(draft, " \n") {
		return nil
	}
	for _, a := range in.commands() {
		c := (choice{label: "/" + a.name, detail: a.help})
		switch {
		case a.name == "":
		case a.name == prefix:
			found = slices.Insert(found, 0, c)
		case strings.HasPrefix(a.name, prefix):
			found = append(found, c)
		}
	}
	return found
}

// fileSuggestions puts files whose own name matches before those whose folder does.
func fileSuggestions(files []string, part string) []choice {
	var byName, byFolder []choice
	for _, file := range files {
		lower := strings.ToLower(file)
		switch {
		case len(byName) == 4*suggestionRows:
			return byName
		case strings.Contains(path.Base(lower), part):
			byName = append(byName, choice{label: "@" + file})
		case len(byFolder) < 4*suggestionRows && strings.Contains(lower, part):
			byFolder = append(byFolder, choice{label: "@" + file})
		}
	}
	return append(byName, byFolder...)
}

// suggest lets open suggestions take a key, and reports whether they did.
func (in *input) suggest(key tea.KeyPressMsg) bool {
	name := key.String()
	if arrows[name] == 0 && name != "tab" && name != "enter" && name != "esc" {
		return false
	}
	found := in.suggestions()
	if len(found) == 0 {
		return false
	}
	in.suggested.move(arrows[name], len(found))
	if name != "tab" && name != "enter" {
		in.dismissed = name == "esc"
		return true
	}
	draft, word := in.area.Value(), found[in.suggested.cursor].label
	in.area.SetValue(strings.TrimSuffix(draft, lastWord(draft)) + word + " ")
	// Enter goes on to run a built-in command, or to send a name that was already whole.
	invitesMore := word[0] == '@' || in.written.Named(strings.TrimPrefix(word[1:], ownPrefix)) != nil
	return name == "tab" || invitesMore && word != lastWord(draft)
}

func (in *input) listFiles() {
	in.listed = true
	workspace := in.session.status.Workspace
	in.work(func() done {
		files := checkpoint.Unignored(workspace, mostFiles)
		return func() { in.files = files }
	})
}

func (in *input) view() ([]string, *tea.Cursor) {
	mark := "❯"
	if strings.HasPrefix(in.area.Value(), "!") {
		mark = "$"
	}
	if in.focus != onInput {
		lines, _ := in.field.view(in.Faint.Render(mark))
		return lines, nil
	}
	return in.field.view(in.Accent.Render(mark))
}

func (in *input) viewSuggestions() []string {
	found := in.suggestions()
	if len(found) == 0 {
		return nil
	}
	for i := range found {
		found[i].label = paint.OneLine(found[i].label)
	}
	return append([]string{in.viewTitle("")}, in.viewChoices(&in.suggested, found, min(suggestionRows, in.height/2))...)
}
