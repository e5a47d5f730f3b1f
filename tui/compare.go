package tui

import (
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"retake/internal/lab/analysis"
	"retake/internal/view/paint"
	"retake/internal/view/report"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// Compare shows two branches side by side, with their steps aligned, until the
// person leaves. An empty branch is the current one. Their checkpoints, if they
// have any, are in o.Store.
func Compare(ctx context.Context, o Options, a *recordings.Recording, branchA string, b *recordings.Recording, branchB string) error {
	d := newDisplay(ctx, o)
	return d.show(newCompare(d, analysis.Side{Recording: a, Branch: branchA}, analysis.Side{Recording: b, Branch: branchB}, d.quit))
}

// A compare is the screen of two aligned branches: the pairs above, and the
// chosen pair's steps, or the two sides' figures, below.
type compare struct {
	*display
	*analysis.Comparison
	list
	leave func()

	scroll int      // of the lower part
	detail []string // the chosen pair at this width; nil until drawn
	whole  bool     // the lower part fills the screen
	totals bool
}

func newCompare(d *display, a, b analysis.Side, leave func()) *compare {
	c := analysis.Compare(a, b, checkpoint.Store{Dir: d.options.Store.Dir}.Changes)
	return &compare{display: d, Comparison: c, list: list{cursor: max(0, c.Divergence)}, leave: leave}
}

func (c *compare) update(msg tea.Msg) {
	_, restyle := msg.(restyled)
	key, by := keyName(msg), motion(msg)
	switch {
	case by != 0 && c.whole:
		c.scroll = max(0, c.scroll+by)
	case by != 0 || restyle:
		c.move(by, len(c.Pairs))
		c.detail = nil
	case key == "n":
		c.seek(1)
	case key == "N" || key == "p":
		c.seek(-1)
	case key == "enter" || key == "esc" && c.whole:
		c.whole = !c.whole
	case key == "tab":
		c.totals, c.detail = !c.totals, nil
	case key == "esc" || key == "q":
		c.leave()
	case key == "ctrl+c":
		c.quit()
	}
}

// seek goes to the nearest pair in a direction that is not the same.
func (c *compare) seek(direction int) {
	for i := c.cursor + direction; i >= 0 && i < len(c.Pairs); i += direction {
		if c.Pairs[i].Relation != analysis.Same {
			c.cursor, c.detail = i, nil
			return
		}
	}
}

// half is the width of one side, which a mark precedes and a sign parts from the other.
func (c *compare) half() int { return max(1, (c.width-6)/2) }

func (c *compare) view() ([]string, *tea.Cursor) {
	page := report.Page{Theme: c.Theme, Width: c.width - 3}
	head := []string{
		c.drawHeading("diff", report.Verdict(c.Comparison)),
		"",
		"  " + c.heading(page, "A", c.A) + "   " + c.heading(page, "B", c.B),
	}
	hints := c.Hints("↑↓", "step", "n p", "next, previous difference", "enter", "open", "tab", "totals", "q", "leave")
	var pairs []string
	if c.whole {
		hints = c.Hints("↑↓", "scroll", "n p", "next, previous difference", "tab", "totals", "esc", "back")
	} else {
		pairs = c.pairs(page, max(1, min(len(c.Pairs), (c.height-6)/2)))
	}
	title, lower := c.lower(page, max(0, c.height-len(head)-len(pairs)-3))
	return slices.Concat(head, pairs, []string{c.Rule(title, c.width)}, lower, []string{c.Rule("", c.width), " " + hints}), nil
}

func (c *compare) heading(page report.Page, letter string, s analysis.Stats) string {
	name := paint.Bold.Render(letter) + " " + c.Join(paint.OneLine(s.ID+":"+s.Branch), c.Muted.Render(paint.OneLine(s.Model)))
	return paint.Spread(name, page.Outcome(s.Outcome), c.half())
}

func (c *compare) pairs(page report.Page, height int) []string {
	cell := func(step *recordings.Step) string {
		if step == nil {
			return paint.Fit("", c.half())
		}
		return paint.Fit(c.Muted.Render(fmt.Sprintf("%3d ", step.N))+page.Headline(step), c.half())
	}
	return paint.Block(c.rows(c.Theme, len(c.Pairs), c.width, height, func(i int) string {
		pair := c.Pairs[i]
		sign := page.Sign(pair.Relation)
		if pair.Relation == analysis.Same {
			sign = c.Faint.Render("│")
		}
		return cell(pair.A) + " " + sign + " " + cell(pair.B)
	}), c.width, height)
}

func (c *compare) lower(page report.Page, height int) (title string, lines []string) {
	totals := c.totals || len(c.Pairs) == 0
	switch {
	case c.detail != nil:
	case totals:
		c.detail, c.scroll = paint.Indent(page.Balance(c.Comparison), "  ", "  "), 0
	default:
		var first int
		c.detail, first = page.Beside(c.Pairs[c.cursor], c.half())
		c.scroll = 0
		if first >= height-2 {
			c.scroll = first - height/3
		}
		paint.Indent(c.detail, "  ", "  ")
	}
	title = "totals"
	if !totals {
		title = report.Meaning(c.Pairs[c.cursor].Relation)
	}
	c.scroll = clamp(c.scroll, len(c.detail)-height)
	if len(c.detail) > height {
		title += fmt.Sprintf(" · lines %d-%d of %d", c.scroll+1, c.scroll+height, len(c.detail))
	}
	return title, paint.Block(c.detail[c.scroll:], c.width, height)
}
