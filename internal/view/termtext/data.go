package termtext

import "unicode/utf8"

// A standIn is what shows for a byte that is no part of a longer character.
type standIn struct {
	text [3]byte
	size uint8
}

// standIns is a table because on random bytes half of all branches are mispredicted.
var standIns = func() (table [256]standIn) {
	for c := range table {
		var text string
		switch {
		case c == 0:
			text = "␀" // it separates the names of find -print0
		case c >= utf8.RuneSelf:
			text = "\uFFFD"
		case !isControl(rune(c)):
			text = string(rune(c))
		}
		table[c].size = uint8(copy(table[c].text[:], text))
	}
	return table
}()

var moves = [256]bool{'\n': true, '\r': true, '\b': true, esc: true}

// printData prints what is not text, up to the next move of the cursor, and
// returns how much of p that took. Other controls are dropped.
func (r *Renderer) printData(p []byte) (n int) {
	if r.scratch == nil {
		r.scratch = make([]byte, Width+utf8.UTFMax)
	}
	shown, end := r.scratch, 0
	for n < len(p) && end < Width && !moves[p[n]] {
		if len(p)-n < utf8.UTFMax && !utf8.FullRune(p[n:]) {
			break
		}
		// Only 11xxxxxx 10xxxxxx can start a longer character.
		if n+1 < len(p) && p[n]>>6<<2|p[n+1]>>6 == 0b1110 {
			if char, size := utf8.DecodeRune(p[n:]); size > 1 {
				if !isControl(char) {
					end += copy(shown[end:], p[n:n+size])
				}
				n += size
				continue
			}
		}
		s := &standIns[p[n]]
		*(*[3]byte)(shown[end:]) = s.text
		end, n = end+int(s.size), n+1
	}
	if end > 0 {
		r.print(shown[:end])
	}
	return n
}
