package webtext

import (
	"strings"
	"testing"
)

// FuzzOf holds that what a command printed after a page is kept.
func FuzzOf(f *testing.F) {
	for _, body := range []string{"<p>a", "<table><tr><td colspan=3>a<td><pre>b\nc", "<ol start=x><li><a href='%'>\xff", strings.Repeat("<div>", 600)} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		text, ok := Of([]byte("<html>" + body + "</html>status 200"))
		if ok && !strings.HasSuffix(text, "status 200\n") {
			t.Errorf("%q became %q", body, text)
		}
	})
}
