package termtext

import (
	"fmt"
	"unicode/utf8"

	"retake/recordings"
)

// JSONLine encodes a value as one line of JSON that is safe to print.
func JSONLine(value any) ([]byte, error) {
	line, err := recordings.Encode(value)
	return EscapeJSON(string(line) + "\n"), err
}

// EscapeJSON escapes the controls that JSON lets through and a terminal obeys.
func EscapeJSON(text string) []byte {
	escaped := make([]byte, 0, len(text))
	for _, r := range text {
		if r >= 0x7f && r <= 0x9f {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
