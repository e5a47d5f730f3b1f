package compress

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// notText heads output that a mark or a few stray letters would leave unexplained.
const notText = "[This output is not UTF-8. If it is text, as in UTF-16, convert it with iconv.]\n"

// isForeign reports whether raw output starts as no UTF-8 text does. Rendering
// hides that, since it drops the control bytes that are half of UTF-16.
func isForeign(head []byte) bool {
	odd := 0
	for _, r := range string(head) {
		if r < '\a' || r == utf8.RuneError {
			odd++
		}
	}
	return odd >= 4 && odd*4 > len(head) || bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// dropBinary drops data that is not text, with the scraps that lie within it.
func dropBinary(p *page) {
	const scrap = 16
	within := false
	for _, l := range p.left() {
		scrappy := len(l.text) < scrap || strings.ContainsAny(l.text, "\uFFFD␀")
		within = isBinary([]byte(l.text)) || within && scrappy && l.severity == routine
		if within {
			l.rank = filler
			p.drop(l)
		}
	}
}

// isBinary reports whether much of a line is unreadable. A little is only text
// in another encoding.
func isBinary(text []byte) bool {
	unreadable := 0
	for _, sign := range [...][3]byte{{0xef, 0xbf, 0xbd}, {0xe2, 0x90, 0x80}} { // U+FFFD and ␀
		// Counting single bytes is far faster, and no script is full of all three.
		if n := bytes.Count(text, sign[:1]); n > 0 {
			unreadable += min(n, bytes.Count(text, sign[1:2]), bytes.Count(text, sign[2:]))
		}
	}
	return unreadable >= 4 && unreadable*8 >= len(text)
}
