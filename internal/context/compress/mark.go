package compress

import (
	"fmt"
	"strings"

	"retake/internal/lazy"
)

// markSize is about the length of a mark. A smaller cut is not worth making.
const markSize = 56

// An address says where the recall tool finds a text.
type address struct {
	step, call int
	reply      bool // the model's own words and arguments, not an output
}

// mark stands in for count units, such as lines, that start in line offset.
// Offset 0 means all over the text.
func (a address) mark(count int, unit string, offset int) string {
	if count != 1 {
		unit += "s"
	}
	if a.step == 0 { // a filter's reader has no recall tool
		return fmt.Sprintf("[%d %s omitted from line %d]", count, unit, max(1, offset))
	}
	where := a.recall()
	if offset > 0 {
		where += fmt.Sprintf(" offset=%d", offset)
	}
	return fmt.Sprintf("[%d %s omitted: %s]", count, unit, where)
}

// recall spells the call that fetches the text.
func (a address) recall() string {
	call := fmt.Sprint("recall step=", a.step)
	switch {
	case a.reply:
		call += " reply=true"
	case a.call > 1:
		call += fmt.Sprint(" call=", a.call)
	}
	return call
}

var markPattern = lazy.Regexp(`\[\d+ (?:line|byte)s? omitted: recall step=\d+[^\]\n]*\]`)

// HasMark reports whether text holds a mark. A model that writes one into a
// file is imitating its aged calls, and the file would lack that part.
func HasMark(text string) bool {
	return strings.Contains(text, " omitted: recall ") && markPattern().MatchString(text)
}
