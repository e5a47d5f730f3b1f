package tui

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"retake/internal/view/paint"
	"retake/internal/view/words"
	"retake/internal/workspace/checkpoint"
	"retake/internal/workspace/review"
	"retake/recordings"
)

// besideWidth is the least room in which old and new stand side by side.
const besideWidth = 120

// area is the room of the hunks. The list of files is to its left.
func (c *changes) area() rect {
	const header = 2
	area := rect{y: header, width: c.width, height: max(1, c.height-header-c.thoughtLines()-2)}
	if c.width >= splitWidth && len(c.files) > 1 {
		area.x = min(max(26, c.width/5), 40)
		area.width -= area.x
	}
	return area
}

func (c *changes) thoughtLines() int { return min(3, c.height/12) }

func (c *changes) content() blocks {
	return blocks{len(c.hunks), func(i int) []string {
		if c.blocks[i] == nil {
			c.blocks[i] = c.drawHunk(c.hunks[i], c.area().width-2)
		}
		return c.blocks[i]
	}}
}

func (c *changes) view() []string {
	area := c.area()
	c.commented()
	lines, owners, _ := c.top.visible(c.content(), area.height)
	for i, line := range lines {
		h, bar := c.hunks[owners[i]], " "
		switch {
		case i == 0 || h.n == 0 && owners[i] != owners[i-1]: // the file's name stays in sight
			line = c.drawFileHeading(h.File, area.width-1)
		case owners[i] == c.cursor && line != "":
			bar = c.Accent.Render("▌")
		}
		lines[i] = bar + line
	}
	if len(c.hunks) == 0 {
		lines = append(make([]string, area.height/2), strings.Repeat(" ", max(1, (c.width-paint.Width(c.nothing()))/2))+c.nothing())
	}
	lines = paint.Block(lines, area.width, area.height)
	if area.x > 0 {
		lines = paint.Beside(c.viewFiles(area.x-1, area.height), c.Line.Render("│"), lines)
	}
	return append([]string{c.viewHeader(), c.joinedAt(c.Rule("", c.width), "┬", area.x-1)}, lines...)
}

func (c *changes) nothing() string {
	switch {
	case c.loading:
		return ""
	case c.failure != nil:
		return c.Bad.Render("Cannot read the changes: " + paint.OneLine(c.failure.Error()))
	case c.shown.tree == "" && c.timeline.Last().N > 0:
		return c.Muted.Render("This session has no checkpoints. Each step's Diff tab has its edits.")
	case c.shown.session || c.shown.turn <= 1:
		return c.Muted.Render("No file has changed.")
	}
	return c.Muted.Render("Nothing is left of this turn's changes; tab shows the session's.")
}

func (c *changes) viewHeader() string {
	turn, session, task := (paint.Bold + paint.Under).Render("turn"), c.Muted.Render("session"), c.task
	if c.wanted.session {
		turn, session, task = c.Muted.Render("turn"), (paint.Bold + paint.Under).Render("session"), c.timeline.Title
	}
	right := turn + "  " + session + " "
	if len(c.files) > 0 {
		sum := review.Sum(c.files)
		right = paint.Plural(sum.Files, "file") + " " + c.lineFigures(sum.Added, sum.Removed) + "   " + right
	}
	return paint.Spread(c.drawHeading("changes", c.Muted.Render(paint.OneLine(task))), right, c.width)
}

// A fileRow is a line of the list: a file, or with none, the heading of a folder.
type fileRow struct {
	*review.File
	folder string
}

func (c *changes) fileRows() (rows []fileRow) {
	folder := "."
	for _, f := range c.files {
		if dir := path.Dir(f.Path); dir != folder {
			folder, rows = dir, append(rows, fileRow{folder: dir})
		}
		rows = append(rows, fileRow{f, folder})
	}
	return rows
}

// fileAt returns the index of the file in a row of the screen, or -1.
func (c *changes) fileAt(row int) int {
	rows := c.fileRows()
	return slices.Index(c.files, rows[min(c.sidebar.top+row, len(rows)-1)].File)
}

func (c *changes) viewFiles(width, height int) []string {
	rows := c.fileRows()
	c.sidebar.cursor = slices.IndexFunc(rows, func(row fileRow) bool { return row.File == c.hunks[c.cursor].File })
	return paint.Block(c.sidebar.rows(c.Theme, len(rows), width, height, func(i int) string {
		f := rows[i].File
		folder := rows[i].folder
		if f == nil || i == c.sidebar.top && i != c.sidebar.cursor && folder != "." { // the folder stays in sight
			return c.Muted.Render(cutStart(paint.OneLine(folder)+"/", width-3))
		}
		return paint.Spread(c.fileMark(f)+" "+paint.OneLine(path.Base(f.Path)), c.lineFigures(f.Added, f.Removed), width-3)
	}), width, height)
}

// cutStart shortens a path, of which the end says most.
func cutStart(s string, width int) string {
	if over := paint.Width(s) - width; over > 0 {
		return ansi.TruncateLeft(s, over+2, "…")
	}
	return s
}

func (p painter) fileMark(f *review.File) string {
	switch {
	case f.Old.Kind == 0:
		return p.Good.Render("A")
	case f.New.Kind == 0:
		return p.Bad.Render("D")
	case f.Was != f.Path:
		return p.Accent.Render("R")
	}
	return p.Faint.Render("M")
}

func (p painter) lineFigures(added, removed int) string {
	var figures []string
	if added > 0 {
		figures = append(figures, p.Good.Render(fmt.Sprint("+", added)))
	}
	if removed > 0 {
		figures = append(figures, p.Bad.Render(fmt.Sprint("−", removed)))
	}
	return strings.Join(figures, " ")
}

func (p painter) fileFigures(f *review.File) string {
	return cmp.Or(p.lineFigures(f.Added, f.Removed), f.Opaque)
}

// tallyLine ends a turn.
func (p painter) tallyLine(t *recordings.Tally, width int) string {
	names := paint.OneLine(strings.Join(t.Paths, ", "))
	if more := t.Files - len(t.Paths); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	figures := strings.TrimSpace(paint.Plural(t.Files, "file") + " changed " + p.lineFigures(t.Added, t.Removed))
	return paint.Spread(p.Join(figures, p.Muted.Render(names)), p.Accent.Render("/changes"), width)
}

func (c *changes) drawFileHeading(f *review.File, width int) string {
	var remarks []string
	note := func(applies bool, text string) {
		if applies {
			remarks = append(remarks, text)
		}
	}
	note(f.Old.Kind == 0, "new")
	note(f.New.Kind == 0, "deleted")
	note(f.Was != f.Path, "was "+paint.OneLine(f.Was))
	note(f.Old.Kind == checkpoint.Link || f.New.Kind == checkpoint.Link, "link")
	// Programs that rewrite a file often change its other permissions, which is no news.
	modes := f.Old.Mode ^ f.New.Mode
	note(f.Old.Kind == f.New.Kind && (modes&0o100 != 0 || modes != 0 && f.Old.Hash == f.New.Hash && f.Was == f.Path), fmt.Sprintf("mode %o → %o", f.Old.Mode, f.New.Mode))
	dir, name := path.Split(cutStart(paint.OneLine(f.Path), width-20))
	title := c.Join(c.Muted.Render(dir)+paint.Bold.Render(name), c.lineFigures(f.Added, f.Removed), c.Join(c.Muted.Lines(remarks)...))
	return c.Rule(title, width-1)
}

// drawHunk leaves its first line empty, for the name of the file.
func (c *changes) drawHunk(h hunk, width int) []string {
	lines := []string{"", paint.Spread(" "+c.Muted.Render(h.gist()), c.Muted.Render(stepNames(h.get().Steps)), width)}
	beside := (c.area().width >= besideWidth) != c.flipped && len(h.OldLines) > 0 && len(h.NewLines) > 0
	lines = append(lines, c.Hunk(paint.Hunk{Path: h.Path, Old: h.OldLines, New: h.NewLines, Span: h.get().Span, Edits: h.get().Edits}, width, beside)...)
	lines = append(lines, paint.Indent(paint.Bold.Lines(paint.Wrap(c.comments[h.anchor()], width-8)), c.Accent.Render("     ❯ "), "       ")...)
	if h.n == len(h.Hunks)-1 {
		lines = append(lines, "")
	}
	return lines
}

// gist says where a hunk is, or what there is in place of lines.
func (h hunk) gist() string {
	switch {
	case h.Old.Hash == h.New.Hash:
		return "the content is the same"
	case h.Opaque != "" && h.Old.Kind != 0 && h.New.Kind != 0:
		return fmt.Sprintf("%s, %s → %s bytes", h.Opaque, paint.Count(int(h.Old.Size)), paint.Count(int(h.New.Size)))
	case h.Opaque != "":
		return fmt.Sprintf("%s, %s bytes", h.Opaque, paint.Count(int(h.Old.Size+h.New.Size)))
	case len(h.get().Edits) == 0:
		return "no lines"
	case h.Old.Kind == 0 || h.New.Kind == 0:
		return paint.Plural(h.Added+h.Removed, "line")
	}
	e := h.get().Edits[0]
	changed := slices.Concat(h.NewLines[e.ReplStart:e.ReplEnd], h.OldLines[e.Start:e.End])
	return cmp.Or(enclosing(h.NewLines[:e.ReplStart], changed), fmt.Sprint("line ", h.get().Line()))
}

// enclosing returns the last of the lines above that declares what the changed ones are in.
func enclosing(above, changed []string) string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	depth := indent(changed[max(0, slices.IndexFunc(changed, func(line string) bool { return strings.TrimSpace(line) != "" }))])
	for _, line := range slices.Backward(above) {
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if word == "" || indent(line) >= depth || strings.ContainsAny(word[:1], ")]}#/") {
			continue
		}
		depth = indent(line)
		if depth == 0 || slices.Contains([]string{"def", "async", "class", "fn", "pub", "function", "public", "private"}, word) {
			return strings.TrimRight(paint.OneLine(line), " {:(,")
		}
	}
	return ""
}

func stepNames(steps []int) string {
	const most = 4
	var names []string
	for _, n := range slices.Sorted(slices.Values(steps[:min(len(steps), most)])) {
		if n > 0 {
			names = append(names, fmt.Sprint(n))
		}
	}
	if len(steps) > most {
		names = append(names, "…")
	}
	text := "step " + strings.Join(names, ", ")
	switch {
	case len(names) == 0:
		return "outside any step"
	case len(names) > 1:
		text = "steps " + strings.Join(names, ", ")
	}
	if slices.Contains(steps, 0) {
		text += " and outside"
	}
	return text
}

// viewFoot says why the selected hunk was written, and what the keys do.
func (c *changes) viewFoot() []string {
	var title string
	var why []string
	if len(c.hunks) > 0 {
		title, why = c.viewWhy(c.hunks[c.cursor])
	}
	why = paint.Block(paint.Indent(why, "  ", "  "), c.width, c.thoughtLines())
	return slices.Concat([]string{c.joinedAt(c.Rule(title, c.width), "┴", c.area().x-1)}, why, []string{c.viewHints()})
}

func (c *changes) viewWhy(h hunk) (title string, why []string) {
	step, e := c.author(h)
	if step == nil {
		return c.Muted.Render("changed outside any step"), nil
	}
	title = paint.Bold.Render(fmt.Sprint("step ", step.N))
	if step.Event.Author == recordings.Human && step.Reply.Model == "" {
		title = c.Join(title, c.Accent.Render("you"))
	}
	reason, action := cmp.Or(step.Thought, step.Reply.Text), c.timeline.action(e)
	if action != nil && action.Child() > 0 && action.Result != nil { // the child's account is nearer to the hunk
		reason = cmp.Or(action.Result.Body(), reason)
	}
	if action != nil {
		title = c.Join(title, c.Muted.Render(paint.Cut(words.Call(action.Call, c.width), c.width*2/3-10)))
	}
	why = excerpt(reason, c.width-4, max(1, c.thoughtLines()))
	if len(why) == 0 {
		return title, []string{c.Faint.Render("This step gave no reason.")}
	}
	return title, paint.Italic.Lines(why)
}

// viewHints gives up the least needed hints to fit.
func (c *changes) viewHints() string {
	if c.hint != "" {
		return " " + c.Accent.Render(paint.OneLine(c.hint))
	}
	var state string
	switch {
	case c.session.question != nil:
		state = (paint.Bold + c.Warn).Render("? the agent waits for you")
	case c.session.busy():
		state = c.Accent.Render("● " + string(c.session.status.Activity))
	case len(c.hunks) > 0:
		state = c.Muted.Render(fmt.Sprintf("%d/%d", c.cursor+1, len(c.hunks)))
	}
	hints := []string{"enter", "its step", "↑↓", "hunk", "←→", "file", "tab", "turn or session"}
	if len(c.hunks) == 0 {
		hints = []string{"tab", "turn or session"}
	} else if c.session.live {
		hints = append([]string{"r", "revert", "c", "comment"}, hints...)
	}
	if n := len(c.comments); n > 0 {
		hints = append([]string{"s", "send " + paint.Plural(n, "comment")}, hints...)
	}
	draw := func() string { return c.Hints(append(slices.Clip(hints), "esc", "back", "?", "help")...) + " " }
	for len(hints) > 0 && paint.Width(state+draw())+3 > c.width {
		hints = hints[:len(hints)-2]
	}
	return paint.Spread(" "+state, draw(), c.width)
}
