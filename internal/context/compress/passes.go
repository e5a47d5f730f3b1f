package compress

import "strings"

// dropPasses drops the lines of tests that started, passed, or failed as expected.
func dropPasses(p *page) {
	if p.intent == running {
		p.dropIfMany(isPass)
	}
}

// dropIfMany drops the lines that match, unless they are too few to be noise.
func (p *page) dropIfMany(matches func(trimmed string) bool) {
	const many = 10
	var found []*line
	for _, l := range p.left() {
		if l.severity == routine && matches(strings.TrimSpace(l.text)) {
			found = append(found, l)
		}
	}
	if len(found) >= many {
		for _, l := range found {
			p.drop(l)
		}
	}
}

func isPass(text string) bool {
	switch {
	case hasAnyPrefix(text, "--- PASS", "=== RUN", "=== PAUSE", "=== CONT", "ok ", "ok\t", "PASS ", "PASS:", "PASSED ",
		"✓", "✔", "√", "[ RUN ", "[       OK ]", "# Subtest:", "[INFO] Running "):
		return true
	case hasAnyPrefix(text, "XFAIL ", "XFAIL:"), strings.Contains(text, "::") && strings.Contains(text, " XFAIL"),
		strings.HasSuffix(text, "... expected failure"):
		return true
	case strings.HasPrefix(text, "Running "):
		return strings.Count(text, " ") == 1 && strings.HasSuffix(text, "Test")
	case strings.HasPrefix(text, "?"):
		return strings.HasSuffix(text, "[no test files]")
	case hasAnyPrefix(text, "[INFO] Tests run:", "Tests run:"):
		return strings.Contains(text, "Failures: 0, Errors: 0") && strings.Contains(text, "Time elapsed")
	case strings.HasSuffix(text, "%]"): // pytest's progress
		results := strings.Fields(text[:max(0, strings.LastIndexByte(text, '['))])
		return len(results) > 0 && (results[len(results)-1] == "PASSED" || strings.Trim(results[len(results)-1], ".") == "")
	}
	return strings.HasSuffix(text, "... ok") || strings.HasSuffix(text, " PASSED")
}
