package tui

import (
	"cmp"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/internal/checkpoint"
	"retake/internal/paint"
	"retake/recordings"
)

// A tab is one way to look at the selected entry.
type tab int

const (
	tabTerminal tab = iota
	tabStep
	tabSent
	tabRaw
	tabDiff
	tabContext
)

var tabNames = [...]string{"Terminal", "Step", "Sent", "Raw", "Diff", "Context"}

// pairWidth is the least width at which sent text stands beside raw.
const pairWidth = 110

// The inspector pane shows a terminal, or pages about the selected entry.
type inspector struct {
	tab      tab
	terminal int // which one, on the terminal tab

	pages   []*page // one, or sent and raw
	tops    [2]scroller
	shown   pageKey
	loading bool
}

// A pageKey changes whenever the pages must be built again.
type pageKey struct {
	tab   tab
	entry entry
	pair  bool
	theme *paint.Theme
	stamp [3]any // what the pages are made of
}

type pagesBuilt struct {
	key   pageKey
	pages []*page
}

func (msg pagesBuilt) apply(m *model) tea.Cmd {
	in := &m.inspector
	if msg.key.tab != in.shown.tab || msg.key.entry != in.shown.entry || msg.key.pair != in.shown.pair {
		for i, p := range msg.pages {
			in.tops[i] = scroller{block: p.first}
		}
	}
	in.pages, in.shown, in.loading = msg.pages, msg.key, false
	m.scrollInspector(0)
	return nil
}

// refreshInspector builds the pages if they are out of date, one build at a time.
func (m *model) refreshInspector() tea.Cmd {
	in, area := &m.inspector, m.layout().inspector
	if in.tab == tabTerminal || in.loading || area.hidden {
		return nil
	}
	key := m.pageKey(area)
	if key == in.shown {
		return nil
	}
	in.loading = true
	tabs := []tab{key.tab}
	if key.pair {
		tabs = []tab{tabSent, tabRaw}
	}
	var pages []*page
	var builds []func(*page)
	for _, tab := range tabs {
		pages = append(pages, &page{Theme: m.Theme, heading: m.entryName(key.entry)})
		builds = append(builds, m.pageBuilder(tab, key.entry))
	}
	return func() tea.Msg {
		for i, build := range builds {
			build(pages[i])
		}
		return pagesBuilt{key, pages}
	}
}

func (m *model) pageKey(area rect) pageKey {
	t := &m.timeline
	key := pageKey{tab: m.inspector.tab, entry: t.subject(), theme: m.Theme}
	key.stamp[0] = t.Timeline
	if action := t.action(key.entry); action != nil {
		key.stamp[1] = action.Result
	}
	switch step := t.step(key.entry); key.tab {
	case tabRaw, tabSent:
		key.pair, key.stamp[2] = area.width >= pairWidth, len(t.Compactions)
	case tabContext:
		if key.stamp[2] = m.notes; t.follow {
			key.entry, key.stamp[1] = entry{n: len(t.Steps)}, t.Tip
		}
	case tabDiff:
		if step != nil {
			key.stamp[2] = [2]any{step.Checkpoint, m.proposedDiff(t.action(key.entry))}
		}
	default:
		key.stamp[2] = m.notes
	}
	return key
}

func (m *model) entryName(e entry) string {
	switch {
	case e.event != nil:
		return string(e.event.Type)
	case e.n == 0 || e.n >= len(m.timeline.Steps):
		return ""
	case len(m.timeline.Steps[e.n].Actions) > 1:
		return fmt.Sprintf("step %d, call %d", e.n, e.call+1)
	}
	return fmt.Sprint("step ", e.n)
}

// pageBuilder copies what a page needs, so that a command can build it.
func (m *model) pageBuilder(tab tab, e entry) func(*page) {
	t := &m.timeline
	switch tab {
	case tabContext:
		return m.contextBuilder(e)
	case tabDiff:
		return m.diffBuilder(e)
	}
	step, action := t.step(e), t.action(e)
	switch {
	case e.event != nil:
		return func(p *page) { p.source = eventText(e.event); p.say("", p.source) }
	case step == nil:
		return remark("Nothing has happened yet.")
	case tab == tabStep:
		var calls []recordings.Call
		for _, action := range step.Actions {
			calls = append(calls, action.Call)
		}
		copied := *step
		return func(p *page) { p.step(copied, calls) }
	case action == nil:
		return remark("This step made no call.")
	case action.Result == nil:
		return remark("This call has no result yet.")
	}
	result, open := action.Result, m.recording.Open
	if tab == tabRaw {
		return func(p *page) { p.raw(result, open) }
	}
	var mask string
	if len(t.Compactions) > 0 {
		m.window.Update(t.Timeline)
		mask, _ = m.window.Mask(e.n, e.call+1, recordings.PartResult)
	}
	return func(p *page) { p.sent(result, mask) }
}

func remark(text string) func(*page) { return func(p *page) { p.say(p.Muted, text) } }

func (m *model) contextBuilder(e entry) func(*page) {
	path, pinned := m.recording.Path(m.timeline.Tip), map[int]bool{}
	for _, step := range m.timeline.Steps {
		if step.Pinned {
			pinned[step.N] = true
		}
	}
	return func(p *page) { p.context(rebuildRequest(path, max(1, e.n)), pinned) }
}

func (m *model) diffBuilder(e entry) func(*page) {
	t := &m.timeline
	var after *recordings.Checkpoint
	recorded := m.proposedDiff(t.action(e)) // all that there is without checkpoints
	if step := t.step(e); step != nil {
		after = step.Checkpoint
		for _, action := range step.Actions {
			if action.Result != nil {
				recorded += action.Result.Diff
			}
		}
	} else if e.event != nil {
		after = e.event.Change
	}
	before, store := t.checkpointBefore(e), checkpoint.Store{Dir: m.options.Store.Dir}
	return func(p *page) {
		var patch strings.Builder
		if before != nil && after != nil {
			differences, err := store.Compare(before, after)
			if err := cmp.Or(err, store.Patch(&patch, differences)); err != nil {
				p.say(p.Bad, err.Error())
			}
		}
		p.diff(cmp.Or(patch.String(), recorded))
	}
}

// pageWidth is the room for each page.
func (m *model) pageWidth() int {
	if width := m.layout().inspector.width; len(m.inspector.pages) < 2 {
		return width
	}
	return (m.layout().inspector.width - 3) / 2
}

func (m *model) scrollInspector(delta int) {
	in := &m.inspector
	if in.tab == tabTerminal {
		m.terminal().scroll(delta)
		return
	}
	for i, p := range in.pages {
		in.tops[i].by(p.blocks(m.pageWidth()), delta, m.layout().inspector.height-2)
	}
}

// terminal returns the terminal that the first tab shows.
func (m *model) terminal() *terminal { return m.terminals[m.inspector.terminal] }

// tabLabels names each terminal, and then each kind of page.
func (m *model) tabLabels() (labels []string, current int) {
	for _, t := range m.terminals {
		labels = append(labels, cmp.Or(paint.Cut(paint.OneLine(t.name), 12), tabNames[tabTerminal]))
	}
	if current = m.inspector.terminal; m.inspector.tab != tabTerminal {
		current = len(labels) + int(m.inspector.tab) - 1
	}
	return append(labels, tabNames[1:]...), current
}

// openTab takes an index of tabLabels, and wraps around.
func (m *model) openTab(i int) {
	labels, _ := m.tabLabels()
	if i = (i + len(labels)) % len(labels); i < len(m.terminals) {
		m.inspector.tab, m.inspector.terminal = tabTerminal, i
	} else {
		m.inspector.tab = tab(i - len(m.terminals) + 1)
	}
}

func (m *model) viewTabs() string {
	labels, current := m.tabLabels()
	for i, label := range labels {
		switch {
		case i != current:
			labels[i] = m.Muted.Render(label)
		case m.focus == onInspector || m.focus == onShell:
			labels[i] = (paint.Bold + paint.Under + m.Accent).Render(label)
		default:
			labels[i] = paint.Bold.Render(label)
		}
	}
	return strings.Join(labels, "  ")
}

func (m *model) viewInspector(area rect) []string {
	in := &m.inspector
	if in.tab == tabTerminal {
		return m.viewTerminal(area)
	}
	var body []string
	for i, p := range in.pages {
		lines, _, _ := in.tops[i].visible(p.blocks(m.pageWidth()), area.height-2)
		for n, line := range lines {
			lines[n] = m.markMatches(line)
		}
		column := paint.Block(append([]string{p.heading}, lines...), m.pageWidth(), area.height-1)
		if i > 0 {
			column = paint.Beside(body, m.Line.Render(" │ "), column)
		}
		body = column
	}
	return append([]string{m.viewTabs()}, body...)
}

func (m *model) viewTerminal(area rect) []string {
	t, tabs := m.terminal(), m.viewTabs()
	if t.back > 0 {
		tabs = paint.Spread(tabs, m.Accent.Render(fmt.Sprint("↓ ", t.back)), area.width)
	}
	if t.shot.blank() && m.focus != onShell {
		return []string{tabs, "", m.Faint.Render("Commands show here as they run.")}
	}
	return append([]string{tabs}, t.view(area.width, area.height-1, m.focus == onShell)...)
}
