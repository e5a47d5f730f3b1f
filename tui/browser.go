package tui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"retake/internal/analysis"
	"retake/internal/paint"
	"retake/recordings"
)

// Browse lists the sessions in o.Store, to filter, preview, replay, tag, compare
// and delete them. It returns the id of one that the person wants to resume, or
// "" if they just left.
func Browse(ctx context.Context, o Options, filter string) (resume string, err error) {
	b, err := newBrowser(o, filter)
	for err == nil {
		if err = show(ctx, b); err != nil || b.replay == nil {
			break
		}
		o.Recording, o.Notices = b.replay, b.replay.Warnings
		b.replay, b.loading = nil, false
		err = Run(ctx, o)
	}
	return b.resume, err
}

// browserManners are the options that every screen heeds.
type browserManners struct{ options Options }

func (m browserManners) theme() string { return m.options.Theme }

func (m browserManners) dress(view *tea.View) {
	if !m.options.Mouse {
		view.MouseMode = tea.MouseModeNone
	}
}

// A browserPrompt is what the browser's last line is asking for.
type browserPrompt int

const (
	browserIdle browserPrompt = iota
	browserFiltering
	browserTagging
	browserDeleting
)

type browser struct {
	look
	browserManners
	store recordings.Store
	now   time.Time

	all, shown  []recordings.Info
	chosen, top int
	filter, tag string
	prompt      browserPrompt
	remark      string // about the last action
	marked      string // the id of one side of a comparison
	peek        bool   // a narrow screen shows the preview, not the list

	preview browserPreview
	loading bool
	compare *compare // on top, while it is open

	// One of these says why the screen was left, if it was for a session.
	replay *recordings.Recording
	resume string
}

// These messages bring back the work of a browser's commands.
type (
	browserPreview struct {
		id       string
		stats    analysis.Stats
		timeline *recordings.Timeline
		err      error
	}
	browserChanged struct {
		all    []recordings.Info
		remark string
		err    error
	}
	browserCompare struct{ *compare } // nil closes it
)

func newBrowser(o Options, filter string) (*browser, error) {
	all, err := o.Store.List()
	b := &browser{browserManners: browserManners{o}, store: o.Store, now: time.Now(), all: all, filter: filter}
	b.sift()
	return b, err
}

func (b *browser) update(msg tea.Msg) tea.Cmd {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case look:
		b.look = msg
	case *recordings.Recording:
		b.replay = msg
		return tea.Quit
	case browserPreview:
		b.preview, b.loading = msg, false
	case browserChanged:
		if b.remark = msg.remark; msg.err != nil {
			b.remark = b.Bad.Render(paint.OneLine(msg.err.Error()))
		} else {
			b.all = msg.all
			b.sift()
		}
	case browserCompare:
		if b.compare = msg.compare; b.compare != nil {
			return b.compare.update(b.look)
		}
	case tea.PasteMsg:
		b.write(paint.OneLine(msg.Content))
	case tea.MouseWheelMsg:
		if b.compare == nil && b.prompt <= browserFiltering {
			b.move(browserWheel(msg))
		}
	case tea.KeyPressMsg:
		if b.compare == nil {
			cmd = b.press(msg)
		}
	}
	if b.compare != nil {
		return b.compare.update(msg)
	}
	return tea.Batch(cmd, b.load())
}

func (b *browser) current() recordings.Info {
	if len(b.shown) == 0 {
		return recordings.Info{}
	}
	return b.shown[b.chosen]
}

func (b *browser) press(key tea.KeyPressMsg) tea.Cmd {
	b.remark = ""
	if key.String() == "ctrl+c" {
		return tea.Quit
	}
	if b.prompt != browserIdle {
		return b.answer(key)
	}
	if by, ok := browserMotion(key.String(), b.height/2); ok {
		b.move(by)
		return nil
	}
	switch key.String() {
	case "/":
		b.prompt = browserFiltering
	case "tab":
		b.peek = !b.peek
	case "q":
		return tea.Quit
	case "esc":
		if b.filter == "" && b.marked == "" && !b.peek {
			return tea.Quit
		}
		b.filter, b.marked, b.peek = "", "", false
		b.sift()
	default:
		if id := b.current().ID; id != "" {
			return b.act(key.String(), id)
		}
	}
	return nil
}

func (b *browser) act(key, id string) tea.Cmd {
	switch key {
	case "enter":
		return func() tea.Msg {
			rec, err := b.store.Read(id)
			if err != nil {
				return browserChanged{err: err}
			}
			return rec
		}
	case "r":
		b.resume = id
		return tea.Quit
	case "t":
		b.prompt, b.tag = browserTagging, ""
	case "x", "delete":
		b.prompt, b.tag = browserDeleting, ""
	case "d":
		first := b.marked
		if b.marked = ""; first == "" {
			b.marked = id
		} else if first != id {
			return b.openCompare(first, id)
		}
	}
	return nil
}

// answer takes a key while the last line is asking for something.
func (b *browser) answer(key tea.KeyPressMsg) tea.Cmd {
	prompt, name, session := b.prompt, key.String(), b.current()
	switch {
	case name == "enter":
		b.prompt = browserIdle
		if prompt == browserDeleting && parseVerdict(b.tag) == verdictYes {
			return b.change("deleted "+session.ID, func() error { return b.store.Remove(session.ID) })
		}
		if tag := strings.TrimSpace(b.tag); prompt == browserTagging && tag != "" {
			return b.toggleTag(session, tag)
		}
	case name == "esc":
		b.edit(func(string) string { return "" })
		b.prompt = browserIdle
	case name == "ctrl+u":
		b.edit(func(string) string { return "" })
	case name == "backspace":
		b.edit(func(text string) string { return string([]rune(text)[:max(0, len([]rune(text))-1)]) })
	case key.Text != "":
		b.write(key.Text)
	case prompt == browserFiltering:
		by, _ := browserMotion(name, b.height/2)
		b.move(by)
	}
	return nil
}

func (b *browser) write(more string) { b.edit(func(text string) string { return text + more }) }

func (b *browser) edit(change func(string) string) {
	switch b.prompt {
	case browserTagging, browserDeleting:
		b.tag = change(b.tag)
	case browserFiltering:
		b.filter = change(b.filter)
		b.sift()
	}
}

func (b *browser) move(by int) { b.chosen = max(0, min(b.chosen+by, len(b.shown)-1)) }

// sift shows the sessions that have every word of the filter, and stays on the
// chosen one if it is among them.
func (b *browser) sift() {
	id, words := b.current().ID, strings.Fields(strings.ToLower(b.filter))
	b.shown = slices.DeleteFunc(slices.Clone(b.all), func(s recordings.Info) bool {
		if len(words) == 0 {
			return false
		}
		about := strings.ToLower(strings.Join([]string{s.ID, s.Task, s.Model, s.Workspace, string(s.Outcome), browserTags(s)}, " "))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(about, word) })
	})
	if i := slices.IndexFunc(b.shown, func(s recordings.Info) bool { return s.ID == id }); i >= 0 {
		b.chosen = i
	}
	b.move(0)
}

// load reads the chosen session for the preview. Only one read runs at a time,
// so a held key does not read every session that it passes.
func (b *browser) load() tea.Cmd {
	id := b.current().ID
	if b.loading || id == "" || id == b.preview.id {
		return nil
	}
	b.loading = true
	return func() tea.Msg {
		rec, err := b.store.Read(id)
		if err != nil {
			return browserPreview{id: id, err: err}
		}
		return browserPreview{id: id, stats: analysis.Measure(rec, ""), timeline: rec.Timeline("")}
	}
}

// change does something to the store, and lists it again.
func (b *browser) change(remark string, do func() error) tea.Cmd {
	return func() tea.Msg {
		if err := do(); err != nil {
			return browserChanged{err: err}
		}
		all, err := b.store.List()
		return browserChanged{all, remark, err}
	}
}

func (b *browser) toggleTag(session recordings.Info, tag string) tea.Cmd {
	tag = strings.TrimPrefix(tag, "#")
	note, remark := recordings.Note{Tag: tag}, "tagged #"
	if slices.Contains(session.Tags, tag) {
		note, remark = recordings.Note{Untag: tag}, "removed #"
	}
	return b.change(remark+tag, func() error {
		log, err := b.store.Resume(session.ID)
		if err != nil {
			return err
		}
		_, err = log.Append(recordings.Event{Author: recordings.Human, Note: &note})
		return errors.Join(err, log.Close())
	})
}

func (b *browser) openCompare(first, second string) tea.Cmd {
	return func() tea.Msg {
		var sides [2]analysis.Side
		for i, id := range [...]string{first, second} {
			var err error
			if sides[i].Recording, err = b.store.Read(id); err != nil {
				return browserChanged{err: err}
			}
		}
		return browserCompare{newCompare(b.options, sides[0], sides[1], func() tea.Msg { return browserCompare{} })}
	}
}

// browserMotion returns how many rows a key moves in a list.
func browserMotion(key string, page int) (int, bool) {
	const far = 1 << 30
	by, ok := map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "pgdown": page, "home": -far, "g": -far, "end": far, "G": far,
	}[key]
	return by, ok
}

func browserWheel(msg tea.MouseWheelMsg) int {
	return map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[msg.Button]
}

// browserScroll returns a list's first visible row, moved as little as keeps
// the chosen row and its neighbours in sight.
func browserScroll(top, chosen, rows, height int) int {
	margin := min(2, (height-1)/2)
	top = max(min(top, chosen-margin), chosen+margin+1-height)
	return max(0, min(top, rows-height))
}
