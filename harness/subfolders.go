package harness

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/context/instructions"
	"retake/internal/llm"
	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// mostPaths bounds how many words of a command are tried as paths.
const mostPaths = 32

// subfolders is the gate that gives the model a folder's instructions when a
// call first works there. It stops nothing.
type subfolders struct {
	options  *Options
	journal  *journal
	reader   *instructions.Reader
	unusable map[string]bool // so that each is warned of once
}

func newSubfolders(o *Options, j *journal) *subfolders {
	return &subfolders{o, j, instructions.NewReader(o.Workspace, j.warnLater), map[string]bool{}}
}

func (*subfolders) Name() string { return "instructions" }

func (g *subfolders) Judge(_ context.Context, m *Moment) Verdict {
	if m.Phase != AfterCall || m.Result == nil || m.Result.State == recordings.Refused {
		return Verdict{}
	}
	for _, dir := range g.visited(m) {
		name := g.reader.NameIn(dir)
		if name != "" && !g.unusable[name] {
			_ = g.tell(name) // a failing log shows at the next event
		}
	}
	return Verdict{}
}

// visited lists the folders that lead to the shell's, and to each path that a call names.
func (g *subfolders) visited(m *Moment) (dirs []string) {
	effects := m.Call.Effects()
	words := strings.FieldsFunc(effects.Runs, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"=:", r) })
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, "/") })
	for _, path := range slices.Concat([]string{"."}, effects.Paths(), words[:min(len(words), mostPaths)]) {
		root := m.Workspace
		if filepath.IsAbs(path) {
			root = cmp.Or(g.options.KnownAs, root)
		}
		relative, _ := filepath.Rel(root, realpath.Abs(m.Dir, path))
		dirs = append(dirs, g.reader.Towards(relative)...)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (g *subfolders) tell(name string) error {
	told, room := g.told(name)
	if told {
		return nil
	}
	files := g.reader.Read(name)
	if len(files) == 0 {
		g.unusable[name] = true
		return g.journal.logWarnings()
	}
	text := fmt.Sprintf("[For work in %s, follow these too.]", strings.TrimSuffix(filepath.Dir(name), "/.claude"))
	for _, file := range files {
		text += "\n\n" + file.String()
	}
	if llm.Tokens(len(text)) > room {
		text = fmt.Sprintf("[Read %s before you change anything in its folder.]", name)
	}
	if err := g.journal.logWarnings(); err != nil {
		return err
	}
	return g.journal.record(recordings.Event{Message: &recordings.Message{Text: text, Source: g.Name(), Instructions: name}})
}

// told reports whether the branch has a file already, and how many tokens are
// left for more. No summary removes instructions, so they get a quarter of the window.
func (g *subfolders) told(name string) (told bool, room int) {
	t, room := g.journal.timeline, g.journal.status.get().Window/4
	count := func(events []*recordings.Event) {
		for _, e := range events {
			if e.Message != nil && e.Message.Instructions != "" {
				told, room = told || e.Message.Instructions == name, room-llm.Tokens(len(e.Message.Text))
			}
		}
	}
	for _, step := range t.Steps {
		count(step.Before)
	}
	count(t.Pending)
	return told, room
}
