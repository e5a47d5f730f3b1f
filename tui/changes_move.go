package tui

import (
	"slices"

	"retake/internal/view/paint"
)

func (c *changes) selectHunk(i int) {
	c.cursor = clamp(i, len(c.hunks)-1)
	if len(c.hunks) > 0 {
		c.top.reveal(c.content(), c.cursor, c.area().height)
		c.top.by(c.content(), 0, c.area().height)
	}
}

// move passes no line unseen: it scrolls through a hunk that does not fit.
func (c *changes) move(by int) {
	if len(c.hunks) == 0 {
		return
	}
	all, height := c.content(), c.area().height
	start, end := scroller{block: c.cursor}, scroller{block: c.cursor + 1}.move(all, -height)
	switch {
	case by > 0 && c.top.before(end):
		c.top = c.top.move(all, height/2)
		if end.before(c.top) {
			c.top = end
		}
	case by < 0 && start.before(c.top):
		c.top = c.top.move(all, -height/2)
		if c.top.before(start) {
			c.top = start
		}
	default:
		c.selectHunk(c.cursor + by)
	}
}

func (c *changes) turnPage(by int) { c.scroll(by * max(1, c.area().height-3)) }

// scroll takes the cursor along, so that no key acts on a hunk that is out of sight.
func (c *changes) scroll(lines int) {
	c.top.by(c.content(), lines, c.area().height)
	_, owners, _ := c.top.visible(c.content(), c.area().height)
	const inside = 3 // a hunk of which only the edge shows is out of sight
	if len(owners) > 2*inside {
		c.cursor = min(max(c.cursor, owners[inside]), owners[len(owners)-1-inside])
	}
}

// showFile puts the first hunk of a file at the top.
func (c *changes) showFile(file int) {
	if 0 <= file && file < len(c.files) {
		c.top = scroller{block: slices.Index(c.hunks, hunk{File: c.files[file]})}
		c.selectHunk(c.top.block)
	}
}

func (c *changes) nextFile(h hunk) { c.showFile(slices.Index(c.files, h.File) + 1) }

func (c *changes) previousFile(h hunk) { c.showFile(max(0, slices.Index(c.files, h.File)-1)) }

func (c *changes) pickFile() {
	p := c.pick("Files")
	for i, f := range c.files {
		p.add(c.fileMark(f)+" "+paint.OneLine(f.Path), c.fileFigures(f), func() { c.showFile(i) })
		p.prefer(f == c.hunks[c.cursor].File)
	}
}

func (c *changes) click(x, y int) {
	area := c.area()
	_, owners, _ := c.top.visible(c.content(), area.height)
	row := y - area.y
	switch {
	case row < 0 || row >= area.height:
	case x < area.x:
		c.showFile(c.fileAt(row))
	case row < len(owners):
		c.cursor = owners[row]
	}
}
