package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// notUTF8 explains what the model sees of such a file.
const notUTF8 = "not UTF-8: \uFFFD stands for bytes that cannot be shown"

// A charset is what a file's byte order mark declares. Nothing is guessed:
// without a mark, the bytes are the text, whether or not they are UTF-8.
type charset struct {
	bom string
	encoding.Encoding
}

var unmarked = charset{"", encoding.Nop}

func declared(data []byte) charset {
	for _, c := range []charset{
		{"\xEF\xBB\xBF", encoding.Nop},
		{"\xFF\xFE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{"\xFE\xFF", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	} {
		if bytes.HasPrefix(data, []byte(c.bom)) {
			return c
		}
	}
	return unmarked
}

func (c charset) decode(data []byte) string {
	text, _ := c.NewDecoder().Bytes(data[len(c.bom):]) // these replace, and never fail
	return string(text)
}

func (c charset) encode(text string) []byte {
	data, _ := c.NewEncoder().Bytes([]byte(text)) // likewise
	return append([]byte(c.bom), data...)
}

// lineEnd returns the line end that most of a text's lines have.
func lineEnd(text string) string {
	lf := strings.Count(text, "\n")
	switch {
	case 2*strings.Count(text, "\r\n") > lf:
		return "\r\n"
	case lf == 0 && strings.Contains(text, "\r"):
		return "\r"
	}
	return "\n"
}

// Plain returns text with LF for every line end, as the model sees a file.
func Plain(text string) string {
	if lineEnd(text) == "\r" {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// withLineEnd gives text another line end. An LF file takes the text as it
// is, so a carriage return that the model spelled out is kept.
func withLineEnd(text, end string) string {
	if end == "\n" {
		return text
	}
	return strings.ReplaceAll(Plain(text), "\n", end)
}
