package export

import (
	"bytes"
	"strings"
	"testing"
)

func TestExcerptsShrinkOnceAPageIsFull(t *testing.T) {
	t.Parallel()
	p, output := &page{room: pageRoom}, bytes.Repeat([]byte("x"), 100<<10)
	var total int
	var last string
	for range 300 {
		e := p.excerpt()
		_, _ = e.Write(output)
		last = p.keep(e, func(text []byte) string { return string(text) })
		total += len(last)
	}
	if total < 24<<20 || total > 24<<20+100<<10 || strings.Count(last, "x") != 2<<10 || !strings.Contains(last, "not in this page") {
		t.Errorf("the page has %d bytes, and its last excerpt %d", total, len(last))
	}
}
