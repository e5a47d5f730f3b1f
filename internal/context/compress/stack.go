package compress

import "strings"

// dropFrames thins long stack traces. Both ends stay, and so do the frames in
// the project's own code, unless they repeat.
func dropFrames(p *page) {
	if p.intent != running {
		return
	}
	ends := 2
	if p.failed {
		ends = 3
	}
	for i := 0; i < len(p.lines); i++ {
		var trace [][]line
		for n := frameAt(p.lines[i:]); n > 0; n = frameAt(p.lines[i:]) {
			trace, i = append(trace, p.lines[i:i+n]), i+n
		}
		for f, frame := range trace {
			inner := f >= ends && f < len(trace)-ends
			idle := inner && (frame[0].nth > 2 || inLibrary(frame[0].text) || inLibrary(frame[len(frame)-1].text))
			for j := range frame {
				if idle {
					p.drop(&frame[j])
				} else if len(trace) > 2*ends && !inner {
					frame[j].rank = max(frame[j].rank, contextRank)
				}
			}
		}
	}
}

// frameAt returns the length of the stack frame that lines start with, or 0.
func frameAt(lines []line) int {
	if len(lines) == 0 {
		return 0
	}
	depth := indent(lines[0].text)
	text := lines[0].text[depth:]
	switch {
	case depth > 0 && strings.HasPrefix(text, "at "): // Java, JavaScript
		return 1
	case strings.HasPrefix(text, `File "`), // Python
		depth > 0 && strings.HasPrefix(strings.TrimLeft(text, "0123456789"), ": "): // Rust
		n := 1
		for n < len(lines) && indent(lines[n].text) > depth+1 {
			n++
		}
		return n
	case len(lines) > 1 && strings.HasPrefix(lines[1].text, "\t") && strings.Contains(lines[1].text, ".go:"):
		return 2
	}
	return 0
}

func inLibrary(text string) bool {
	return containsAny(text, "site-packages/", "dist-packages/", "/lib/python", "<frozen ", "node_modules/", "node:",
		"/rustc/", "/.cargo/", "/pkg/mod/", "/src/runtime/", "/src/testing/", "/src/reflect/",
		"at java.", "at jdk.", "at sun.", "at org.junit.", "at org.apache.", "at org.springframework.", "at org.gradle.")
}
