package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"retake/internal/view/paint"
)

// splitWidth is the least width at which both panes show.
const splitWidth = 100

// A place is where the keys go. Places combine into sets.
type place int

const (
	onInput place = 1 << iota
	onTimeline
	onInspector
	onShell      // the person has taken over
	onChanges    // which fill the screen
	onEmptyInput // the part of onInput in which there is no draft

	onPanes  = onTimeline | onInspector
	anywhere = onInput | onPanes
)

// A rect is the part of the screen that a pane has, or would have if it showed.
type rect struct {
	x, y, width, height int
	hidden              bool
}

func (r rect) holds(x, y int) bool {
	return !r.hidden && r.x <= x && x < r.x+r.width && r.y <= y && y < r.y+r.height
}

// A layout is what a session's panes share: their room, the keys and the search.
type layout struct {
	*display
	focus  place
	zoomed bool   // the focused pane has the whole width
	foot   int    // the lines below the panes
	query  string // the last search, in lower case
}

// focusOn gives a pane the keys, and the other its room back.
func (l *layout) focusOn(p place) { l.focus, l.zoomed = p, false }

func (l *layout) areas() (timeline, inspector rect) {
	const margin, divider, shellColumns = 1, 2, 80
	header := l.headerHeight()
	height := max(1, l.height-header-l.foot)
	timeline = rect{y: header, width: l.width, height: height}
	inspector = rect{x: margin, y: header, width: max(1, l.width-2*margin), height: height}
	right := l.width / 2
	if l.width >= 150 {
		right = max(right, shellColumns+divider+margin)
	}
	// A person gets the whole width rather than a cramped terminal.
	if l.width < splitWidth || l.zoomed || l.focus == onShell && right < shellColumns {
		timeline.hidden = l.focus == onInspector || l.focus == onShell
		inspector.hidden = !timeline.hidden
		return timeline, inspector
	}
	timeline.width = l.width - right
	inspector.x, inspector.width = timeline.width+divider, right-divider-margin
	return timeline, inspector
}

// headerHeight allows a rule below the header where there are rows to spare.
func (l *layout) headerHeight() int {
	if l.height >= 30 {
		return 2
	}
	return 1
}

// joined connects a rule to the line between the panes.
func (l *layout) joined(rule, joint string) string {
	left, right := l.areas()
	if left.hidden || right.hidden || l.focus == onChanges {
		return rule
	}
	return l.joinedAt(rule, joint, left.width)
}

func (l *layout) joinedAt(rule, joint string, x int) string {
	if x < 0 || ansi.Strip(ansi.Cut(rule, x, x+1)) != "─" {
		return rule
	}
	return ansi.Truncate(rule, x, "") + l.Line.Render(joint) + ansi.TruncateLeft(rule, x+1, "")
}

func (l *layout) matches(text string) bool { return strings.Contains(strings.ToLower(text), l.query) }

// markMatch shows the query's first place in a styled line.
func (l *layout) markMatch(line string) string {
	if l.query == "" {
		return line
	}
	before, _, found := strings.Cut(strings.ToLower(ansi.Strip(line)), l.query)
	if !found {
		return line
	}
	from := paint.Width(before)
	to := from + paint.Width(l.query)
	return ansi.Truncate(line, from, "") + ansi.ResetStyle + (paint.Reverse + l.Warn).Render(ansi.Strip(ansi.Cut(line, from, to))) + ansi.TruncateLeft(line, to, "")
}
