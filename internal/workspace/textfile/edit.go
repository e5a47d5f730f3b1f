package textfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"retake/internal/view/termtext"
)

// Edit plans a call of the edit tool.
func (w Workspace) Edit(args json.RawMessage) (*Change, error) {
	var call struct {
		Path, Old string
		New       *string
		All       bool
	}
	err := Decode(args, &call)
	switch {
	case err != nil:
		return nil, err
	case call.Old == "":
		return nil, errors.New(`"old" is missing or empty; to make a file, use write`)
	case call.New == nil:
		return nil, errors.New(`"new" is missing; to delete the old text, give ""`)
	case call.Old == *call.New:
		return nil, errors.New(`"old" and "new" are the same`)
	}
	f, err := w.Open(call.Path, true)
	switch {
	case err != nil:
		return nil, err
	case f.Info == nil:
		return nil, f.missing()
	case f.huge():
		return nil, fmt.Errorf("%s is over %d MiB; change it in the shell", f.Name, maxSize>>20)
	case f.Binary || !f.lossless():
		return nil, fmt.Errorf("%s is not text; change it in the shell", f.Name)
	case f.text == "":
		return nil, fmt.Errorf("%s is empty; use write to fill it", f.Name)
	}
	if err := f.checkStandIns(call.Old + *call.New); err != nil {
		return nil, err
	}
	return f.replace(call.Old, *call.New, call.All)
}

func (f *File) replace(old, replacement string, all bool) (*Change, error) {
	text := f.Text()
	old = strings.ReplaceAll(old, "\r\n", "\n")
	at := strings.Index(text, old)
	if at < 0 {
		return nil, fmt.Errorf("%s does not hold the old text. %s", f.Name, cmp.Or(lookalike(text, old), nearest(text, old)))
	}
	if !all && strings.Contains(text[at+1:], old) {
		return nil, fmt.Errorf("%s holds the old text more than once; add lines around it to single one out.\n%s",
			f.Name, matches(text, old))
	}

	// Only the matches are rewritten, so a file with mixed line ends keeps them.
	var edited strings.Builder
	var lines []int
	own, line, usual := f.text, 1, lineEnd(f.text)
	for ; at >= 0; at = strings.Index(text, old) {
		start := offset(own, at)
		end := start + offset(own[start:], len(old))
		ending := usual
		rest := strings.IndexByte(own[start:], '\n')
		if rest >= 0 && strings.Contains(replacement, "\n") {
			ending = lineEnd(own[start : start+rest+1])
		}
		edited.WriteString(own[:start] + withLineEnd(replacement, ending))
		if edited.Len() > maxSize {
			return nil, fmt.Errorf("%s would be over %d MiB; change it in the shell", f.Name, maxSize>>20)
		}
		line += strings.Count(text[:at], "\n")
		lines = append(lines, line)
		line += strings.Count(old, "\n")
		text, own = text[at+len(old):], own[end:]
	}
	change := f.change(edited.String() + own)
	change.Lines = lines
	return change, nil
}

// offset turns an offset in the plain text into one in a file's own.
func offset(text string, plain int) int {
	own := 0
	for range plain {
		if strings.HasPrefix(text[own:], "\r\n") {
			own++
		}
		own++
	}
	return own
}

// matches lists the first few places where old is found.
func matches(text, old string) string {
	const shown = 5
	var list []string
	lines := strings.Split(text, "\n")
	for from := 0; ; {
		at := strings.Index(text[from:], old)
		if at < 0 {
			return strings.Join(list, "\n")
		} else if len(list) == shown {
			return strings.Join(append(list, "and more"), "\n")
		}
		n := strings.Count(text[:from+at], "\n")
		place := fmt.Sprintf("line %d: %s", n+1, clip(lines[n]))
		if n > 0 && strings.TrimSpace(lines[n-1]) != "" {
			place += "   (after: " + clip(strings.TrimSpace(lines[n-1])) + ")"
		}
		list, from = append(list, place), from+at+1
	}
}

// nearest quotes the lines that are most like old.
func nearest(text, old string) string {
	const compared, shown = 8, 30
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	wanted := strings.Split(strings.Trim(old, "\n"), "\n")
	var want []pairSet
	for _, line := range wanted[:min(len(wanted), compared)] {
		want = append(want, pairs(line))
	}
	scores := make([]float64, len(lines)) // of a match that starts at each line
	for n, line := range lines {
		have := pairs(line)
		for i := range want[:min(len(want), n+1)] {
			scores[n-i] += likeness(want[i], have)
		}
	}
	best := 0
	for n, score := range scores {
		if score > scores[best] {
			best = n
		}
	}
	if scores[best] < 0.4*float64(len(want)) {
		return "Nothing in it is close; read it again."
	}
	found := lines[best:min(best+len(wanted), len(lines))]
	lead := "The nearest text is"
	if squeeze(found) == squeeze(wanted) {
		lead = "It differs only in white space from the text"
	}
	found = found[:min(len(found), shown)]
	for i, line := range found {
		found[i] = clip(line)
	}
	return fmt.Sprintf("%s at line %d:\n%s", lead, best+1, strings.Join(found, "\n"))
}

func squeeze(lines []string) string {
	return strings.Join(strings.Fields(strings.Join(lines, " ")), "")
}

func clip(line string) string {
	const width = 200
	if len(line) <= width {
		return strings.ToValidUTF8(line, "\uFFFD")
	}
	return strings.ToValidUTF8(termtext.Head(line, width), "\uFFFD") + "…"
}
