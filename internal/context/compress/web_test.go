package compress

import (
	"slices"
	"strings"
	"testing"
)

func webPage(body string) string {
	return "<!DOCTYPE html>\r\n<html><head><title>Fish &amp; chips</title><style>" + strings.Repeat("a{color:red}", 300) +
		"</style></head><body><nav>Menu</nav><script>track()</script>" + body + "</body></html>"
}

func TestAWebPageArrivesAsItsText(t *testing.T) {
	page := webPage(`<div>Menu</div><main><h1><a href="#u">Usage</a></h1><p>Call <a href="/f" title="Menu">my_f</a>.</p><pre>if a &lt; b:` + "\r\n" + `    go()</pre></main>`)
	result := send(Observation{Step: 3, Command: "cd /tmp && curl -si localhost; echo done"}, "HTTP/1.1 200 OK\r\n\r\n"+page+"done\r\n", 0)
	wantSent(t, result, 300, "its HTML: recall step=3]", "200 OK", "Title: Fish & chips", "# Usage", "[my_f](/f)", "if a < b:\n    go()", "done")
	if containsAny(result.Sent, "Menu", "track", "color") {
		t.Errorf("more than the text was sent: %s", result.Sent)
	}
	long := send(Observation{Step: 3, Command: "curl x"}, webPage(numbered(5000, "<p>paragraph %d</p>")), 0)
	wantSent(t, long, pageSize/2+200, "paragraph 100\n", "lines omitted: recall step=3 offset=", " text=true]")

	for command, output := range map[string]string{
		"cat index.html":      page,
		"curl x | grep title": page,
		"curl short":          "<html><p>hi</p></html>",
		"curl no-text":        webPage(`<div id="app"></div>`),
		"curl json":           `{"page":"` + strings.Repeat("<html> ", 500) + `"}`,
	} {
		if result := send(Observation{Step: 3, Command: command}, output, 0); slices.Contains(result.Reducers, "page") {
			t.Errorf("%s was taken for a page: %s", command, result.Sent)
		}
	}
}

func TestFailuresPassOverWhatWasExpected(t *testing.T) {
	for output, want := range map[string]string{
		"t.py::test_a XFAIL (fails on Windows) [ 10%]\n    with raises(KeyError):\nE   assert 1 == 2\nXFAIL t.py::test_a - error\nFAILED t.py::test_b": "FAILED t.py::test_b|E   assert 1 == 2",
		"--- PASS: TestErrors\n--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 1, want 2\nFAIL":                                                      "--- FAIL: TestSum (0.00s)|    sum_test.go:9: got 1, want 2",
		"test_a (T.test_a) ... expected failure\n✓ reports an error\nAssertionError: 1 != 2\n1 failed":                                                 "AssertionError: 1 != 2|1 failed",
	} {
		if got := strings.Join(Failures(strings.Split(output, "\n"))[:2], "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
