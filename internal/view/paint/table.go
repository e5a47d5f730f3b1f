package paint

import (
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Tables are found here, in paragraphs, because importing goldmark's
// extensions would slow the start of every command.

var cellParser = sync.OnceValue(func() parser.Parser {
	return newParser([]util.PrioritizedValue{util.Prioritized(parser.NewParagraphParser(), 0)})
})

// findTable returns the index of a table's header among a paragraph's lines, or -1.
func findTable(lines []string) int {
	notDashes := func(cell string) bool { return !strings.Contains(cell, "-") || strings.Trim(cell, ":-") != "" }
	for i := 1; i < len(lines); i++ {
		if !strings.Contains(lines[i], "|") {
			continue
		}
		rule := splitCells(lines[i])
		if !slices.ContainsFunc(rule, notDashes) && len(rule) == len(splitCells(lines[i-1])) {
			return i - 1
		}
	}
	return -1
}

func splitCells(row string) []string {
	const escaped = "\x00" // clean text has none
	row = strings.ReplaceAll(strings.TrimSpace(row), `\|`, escaped)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), escaped, "|")
	}
	return cells
}

// table takes a header, its rule and the rows. It narrows the widest column
// until all fit, and wraps within cells.
func (t *Theme) table(source []string, width int) (lines []string) {
	rule := splitCells(source[1])
	widths := make([]int, len(rule))
	var rows [][]string
	for _, row := range slices.Concat(source[:1], source[2:]) {
		cells := make([]string, len(rule))
		copy(cells, splitCells(row))
		for i, cell := range cells {
			m := markdown{t, []byte(cell)}
			cells[i] = m.inlines(cellParser().Parse(text.NewReader(m.source)))
			widths[i] = min(width, max(widths[i], Width(cells[i])))
		}
		rows = append(rows, cells)
	}
	total := shrink(widths, width)
	for r, cells := range rows {
		height, wrapped := 1, make([][]string, len(cells))
		for i, cell := range cells {
			if strings.HasPrefix(rule[i], "-") && strings.HasSuffix(rule[i], ":") {
				cell = strings.Repeat(" ", max(0, widths[i]-Width(cell))) + cell
			}
			wrapped[i] = Flow(cell, widths[i])
			height = max(height, len(wrapped[i]))
		}
		row := Block(wrapped[0], widths[0], height)
		for i := 1; i < len(cells); i++ {
			row = Beside(row, "  ", Block(wrapped[i], widths[i], height))
		}
		if r == 0 {
			row = append(Bold.Lines(row), t.Rule("", total))
		}
		lines = append(lines, row...)
	}
	return lines
}

// shrink fits columns and their gutters into width, and returns what they take.
func shrink(widths []int, width int) int {
	for {
		total, widest := 2*(len(widths)-1), 0
		for i, w := range widths {
			total += w
			if w > widths[widest] {
				widest = i
			}
		}
		if total <= width || widths[widest] <= 2 {
			return total
		}
		widths[widest]--
	}
}
