package termtext

import "unicode/utf8"

// move carries out the control sequence that ends in action. Each character
// counts as one column.
func (r *Renderer) move(action rune, param int) {
	n := max(1, param)
	switch action {
	case 'A':
		r.moveTo(r.y-n, r.column())
	case 'B':
		r.moveTo(r.y+n, r.column())
	case 'C':
		r.seek(r.column() + n)
	case 'D':
		r.seek(r.column() - n)
	case 'E':
		r.moveTo(r.y+n, 0)
	case 'F':
		r.moveTo(r.y-n, 0)
	case 'G':
		r.seek(n - 1)
	case 'H', 'f', 'd':
		// Where the screen's top lies is unknown. A new line loses nothing.
		r.moveTo(r.bottom, 0)
		if len(r.row().text) > 0 {
			r.newline()
		}
	case 'J':
		if param == 0 {
			r.eraseLine(0)
			for ; r.bottom > r.y; r.bottom-- {
				r.rows[uint(r.bottom)%height] = row{}
			}
		}
	case 'K':
		r.eraseLine(param)
	case 'h', 'l':
		if param == 47 || param == 1047 || param == 1049 {
			r.switchScreen(action == 'h')
		}
	}
}

// switchScreen enters or leaves a full-screen program. As on a terminal, what
// it drew goes with it; if it never leaves, its last lines stay.
func (r *Renderer) switchScreen(full bool) {
	if full == r.fullScreen {
		return
	}
	r.moveTo(r.bottom, 0)
	if len(r.row().text) > 0 {
		r.newline()
	}
	for r.top < r.bottom {
		r.emitTop(Newline)
	}
	r.fullScreen = full
}

func (r *Renderer) moveTo(y, column int) {
	r.y = min(max(y, r.top), r.bottom)
	r.seek(column)
}

func (r *Renderer) column() int {
	text := r.row().text
	within := min(r.x, len(text))
	return utf8.RuneCount(text[:within]) + r.x - within
}

func (r *Renderer) seek(column int) {
	text := r.row().text
	for r.x = 0; column > 0 && r.x < len(text); column-- {
		_, size := utf8.DecodeRune(text[r.x:])
		r.x += size
	}
	r.x, r.returned = min(Width, r.x+max(0, column)), false
}

// eraseLine erases after the cursor (0), or the whole line.
func (r *Renderer) eraseLine(mode int) {
	row := r.row()
	if mode == 0 {
		row.text = row.text[:min(r.x, len(row.text))]
		return
	}
	r.x, row.text = r.column(), row.text[:0]
}
