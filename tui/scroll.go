package tui

import (
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/internal/view/paint"
)

// far is a move that reaches either end of anything.
const far = math.MaxInt32

// How many rows a key moves in a list. The arrows work even while it is being typed into.
var (
	arrows  = map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1, "pgup": -10, "pgdown": 10}
	letters = map[string]int{"k": -1, "j": 1, "home": -far, "g": -far, "end": far, "G": far}
)

// motion returns how many rows a key or the wheel moves in a list that takes no typing.
func motion(msg tea.Msg) int { return arrows[keyName(msg)] + letters[keyName(msg)] + wheel(msg) }

func wheel(msg tea.Msg) int {
	turn, _ := msg.(tea.MouseWheelMsg)
	return map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[turn.Button]
}

// clamp keeps n from 0 to most. If it cannot have both, it is 0.
func clamp(n, most int) int { return max(0, min(n, most)) }

// hasWords reports whether a text has every word of a filter, in any case.
func hasWords(text, filter string) bool {
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(filter)), func(word string) bool { return !strings.Contains(strings.ToLower(text), word) })
}

// A list is a cursor over rows of one line each, and the first of them in sight.
type list struct{ cursor, top int }

func (l *list) move(by, rows int) { l.cursor = clamp(l.cursor+by, rows-1) }

// rows scrolls as little as keeps the cursor and its neighbours in sight, and draws what shows.
func (l *list) rows(theme *paint.Theme, rows, width, height int, draw func(row int) string) (lines []string) {
	margin := min(2, (height-1)/2)
	l.top = clamp(max(min(l.top, l.cursor-margin), l.cursor+margin+1-height), rows-height)
	for i := l.top; i < min(l.top+height, rows); i++ {
		lines = append(lines, theme.Row(draw(i), width, i == l.cursor))
	}
	return lines
}

// blocks is a long list whose members are drawn only when asked for, so the
// cost of a frame depends on the screen and not on the session.
type blocks struct {
	n  int
	at func(int) []string
}

// A scroller is the first visible line of some blocks. It names a block, not
// a line count, so it stays put when the list grows or the width changes.
type scroller struct{ block, line int }

func (s scroller) before(other scroller) bool {
	return s.block < other.block || s.block == other.block && s.line < other.line
}

// move goes down by delta lines, or up if it is negative.
func (s scroller) move(b blocks, delta int) scroller {
	if delta == far || delta == -far { // without drawing all that lies between
		return scroller{block: clamp(delta, b.n)}
	}
	s.block = min(s.block, b.n)
	s.line += delta
	for s.line < 0 && s.block > 0 {
		s.block--
		s.line += len(b.at(s.block))
	}
	for s.block < b.n && s.line >= len(b.at(s.block)) {
		s.line -= len(b.at(s.block))
		s.block++
	}
	s.line = max(0, s.line)
	return s
}

// end is the position that shows the last line at the bottom.
func (b blocks) end(height int) scroller { return scroller{block: b.n}.move(b, -height) }

// by scrolls, but never past the end. It reports whether the end shows.
func (s *scroller) by(b blocks, delta, height int) (atEnd bool) {
	*s = s.move(b, delta)
	if end := b.end(height); !s.before(end) {
		*s = end
		return true
	}
	return false
}

// reveal scrolls as little as it can to show block i, or at least its start.
func (s *scroller) reveal(b blocks, i, height int) {
	lowest := scroller{block: i + 1}.move(b, -height)
	if s.before(lowest) {
		*s = lowest
	}
	if start := (scroller{block: i}); start.before(*s) {
		*s = start
	}
}

// visible returns the lines that show, the block of each, and whether more follow.
func (s scroller) visible(b blocks, height int) (lines []string, owners []int, more bool) {
	for i, skip := s.block, s.line; i < b.n; i, skip = i+1, 0 {
		block := b.at(i)
		for _, line := range block[min(skip, max(0, len(block)-1)):] {
			if len(lines) >= height {
				return lines, owners, true
			}
			lines, owners = append(lines, line), append(owners, i)
		}
	}
	return lines, owners, false
}
