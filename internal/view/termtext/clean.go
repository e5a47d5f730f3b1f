// Package termtext turns what programs write to a terminal into plain text.
//
// It is no emulator. It follows only the moves that progress bars and line
// editors make, which lets it keep up with a flood of output.
package termtext

import (
	"strings"
	"unicode/utf8"
)

// Clean returns s as text that is safe to print: valid UTF-8 without escape
// sequences, and without control characters but newline and tab.
func Clean(s string) string {
	if isClean(s) {
		return s
	}
	var (
		out strings.Builder
		seq sequence
	)
	out.Grow(len(s))
	for _, r := range s {
		switch {
		case seq.open() && seq.take(r) != aborted:
		case r == esc:
			seq.begin()
		case !isControl(r):
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Reveal is like [Clean], but shows each control character as a symbol. It is
// for text of which nothing may be hidden, such as a command to approve.
func Reveal(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !isControl(r):
			return r
		case r < ' ':
			return '␀' + r
		}
		return utf8.RuneError
	}, s)
}

func isClean(s string) bool {
	for _, r := range s {
		if (r < ' ' || r > '~') && (r == utf8.RuneError || isControl(r)) {
			return false
		}
	}
	return true
}

// isControl includes the marks that reorder text, with which a line can read
// as another.
func isControl(r rune) bool {
	return r < ' ' && r != '\n' && r != '\t' || 0x7f <= r && r <= 0x9f ||
		0x202a <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069
}
