package compress

import (
	"slices"
	"strings"
)

// Failures returns the lines of a failed command's output that say what went wrong, the most telling first.
func Failures(lines []string) []string {
	var verdicts, reasons, others []string
	for _, line := range lines {
		severity, _ := severityOf(line)
		trimmed := strings.TrimSpace(line)
		switch {
		case hasAnyPrefix(line, "FAILED ", "ERROR ", "FAIL: ", "ERROR: "): // pytest and unittest name the test so
			verdicts = append(verdicts, line)
		case strings.HasPrefix(line, "E  "):
			reasons = append(reasons, line)
		case severity == failure, !isPass(trimmed) && containsAny(strings.ToLower(line), "expected", "want"):
			others = append(others, line)
		}
	}
	first := min(1, len(verdicts))
	return slices.Concat(verdicts[:first], reasons, verdicts[first:], others)
}
