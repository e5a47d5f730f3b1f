package tui

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/view/paint"
	"retake/recordings"
)

const (
	historySessions = 20 // how many of a folder's other sessions the history reaches
	suggestionRows  = 8
	mostFiles       = 50_000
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
	files     []string        // of the workspace, for @
	listed    bool            // files is fresh, or on its way
	suggested list
	dismissed bool // suggestions stay shut until the next edit
}

func newInput(l *layout, s *session, history []string) *input {
	return &input{layout: l, field: newField(), session: s, history: history}
}

func (in *input) actions() []action {
	return []action{{"editor", "ctrl+g", onInput, with(in.openEditor, in.display), "write the draft in $EDITOR"}}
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

// browse moves through the history, further back if by is positive.
func (in *input) browse(by int) {
	back := in.back + by
	if back > len(in.history) && !in.whole {
		in.browseEarlier()
	}
	if back < 0 || back > len(in.history) {
		return
	}
	if in.back == 0 {
		in.stashed = in.text()
	}
	in.back, in.dismissed = back, true
	if back == 0 {
		in.set(in.stashed)
	} else {
		in.set(in.history[len(in.history)-back])
	}
}

// browseEarlier goes on from the start of the history, into the folder's other
// sessions. Their logs are the only copy, so removing one removes its messages.
func (in *input) browseEarlier() {
	in.whole = true
	store, draft := in.options.Store, in.text()
	neighbours := in.session.neighbours(store)
	in.work(func() done {
		infos, _ := neighbours() // a history is not worth an error
		var said []string
		for _, info := range slices.Backward(infos[:min(len(infos), historySessions)]) {
			if rec, err := store.Read(info.ID); err == nil {
				said = append(said, messages(rec.Timeline(""))...)
			}
		}
		return func() {
			in.history = append(slices.Compact(said), in.history...)
			if in.text() == draft {
				in.browse(1)
			}
		}
	})
}

// messages lists what the person has said on a branch, the oldest first.
func messages(t *recordings.Timeline) (said []string) {
	for _, step := range t.Steps {
		said = append(said, step.Messages()...)
	}
	return append(said, (&recordings.Step{Before: t.Pending}).Messages()...)
}

// splitCommand takes "/name arg" apart. A path such as /usr/bin is no command.
func splitCommand(text string) (name, arg string, ok bool) {
	rest, ok := strings.CutPrefix(text, "/")
	name, arg, _ = strings.Cut(rest, " ")
	return name, strings.TrimSpace(arg), ok && !strings.ContainsAny(name, "/.\n")
}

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
	prefix, _, isCommand := splitCommand(draft)
	if !isCommand || strings.Contains(draft, " ") {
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
	// Enter goes on to run a command, or to send a name that was already whole.
	return name == "tab" || word[0] == '@' && word != lastWord(draft)
}

func (in *input) listFiles() {
	in.listed = true
	workspace := in.session.status.Workspace
	in.work(func() done {
		files := workspaceFiles(os.DirFS(workspace))
		return func() { in.files = files }
	})
}

// workspaceFiles lists shallow files first, and leaves out what tools generate.
func workspaceFiles(root fs.FS) (files []string) {
	generated := []string{"node_modules", "__pycache__", "target", "dist", "venv"}
	_ = fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case len(files) == mostFiles:
			return fs.SkipAll
		case !d.IsDir():
			files = append(files, name)
		case d.Name()[0] == '.' && d.Name() != ".github" || slices.Contains(generated, d.Name()):
			return fs.SkipDir
		}
		return nil
	})
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	return files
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
