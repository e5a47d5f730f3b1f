package textfile

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzEdit holds that, whatever a file's bytes, an edit leaves the rest of it alone.
func FuzzEdit(f *testing.F) {
	for _, data := range []string{"a\r\nb\n", "a\rb\r", "\uFEFFa", "a\xE9\x81", "\xFF\xFEa\x00b\x00", "e\u0301\u200b", "a\r\r\nb"} {
		f.Add([]byte(data), "a")
	}
	f.Fuzz(func(t *testing.T, data []byte, old string) {
		file := &File{data: data}
		file.decode()
		if file.Binary || !file.lossless() || old == "" {
			return
		}
		change, err := file.replace(old, old, true)
		if err == nil && !strings.ContainsAny(old, "\r\n") && !bytes.Equal(change.data, data) {
			t.Errorf("%q became %q", data, change.data)
		}
	})
}

// FuzzLookalike holds that a text with something invisible in it is explained.
func FuzzLookalike(f *testing.F) {
	f.Add("e\u0301\n", "é", "\u200b\xFF")
	f.Add("", "\u200b", "")
	f.Fuzz(func(t *testing.T, before, start, end string) {
		lookalike(before, start)
		text, old := before+start+"\u2060"+end, start+end
		if utf8.ValidString(start) && utf8.ValidString(text) && !strings.Contains(text, old) && lookalike(text, old) == "" {
			t.Errorf("%+q is not found in %+q", old, text)
		}
	})
}
