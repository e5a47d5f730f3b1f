package textfile

import (
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"retake/internal/view/termtext"
)

// The limits of one page.
const (
	pageLines = 2000
	pageBytes = 40_000
)

// Paging asks for up to Limit lines from line Offset on. Lines count from 1, and zeros ask for the defaults.
type Paging struct {
	Offset, Limit int
	Numbers       bool // before each line, as grep -n has them
}

// Page returns some lines, and a remark that says how to get the rest.
func (f *File) Page(p Paging) (text, remark string, err error) {
	offset, limit := p.Offset, p.Limit
	switch {
	case f.Info == nil:
		return "", "", f.missing()
	case f.Binary:
		return "", "", fmt.Errorf("%s is binary (%s, %d bytes); look at it in the shell, with file, xxd or strings",
			f.Name, http.DetectContentType(f.data), f.Info.Size())
	case offset < 0 || limit < 0:
		return "", "", fmt.Errorf("offset and limit cannot be negative; for the end of %s, use tail in the shell", f.Name)
	case f.text == "":
		return "", "empty file", nil
	}
	if limit == 0 || limit > pageLines {
		limit = pageLines
	}
	first := max(offset, 1)
	var page strings.Builder
	last, total, full, cut := 0, 0, false, 0
	for line := range strings.Lines(f.Text()) {
		total++
		if total < first || full {
			continue
		}
		if total == first && len(line) > pageBytes {
			cut, line = len(line), termtext.Head(line, pageBytes)
		}
		full = total-first == limit || page.Len()+len(line) > pageBytes
		if !full {
			if p.Numbers {
				fmt.Fprintf(&page, "%d:", total)
			}
			page.WriteString(line)
			last, full = total, cut > 0
		}
	}

	extent := fmt.Sprint(total)
	if f.huge() {
		extent = fmt.Sprintf("a file of %d MiB, of which read reaches the first %d: use grep, sed or tail for the rest",
			f.Info.Size()>>20, maxSize>>20)
	}
	switch {
	case last == 0:
		return "", "", fmt.Errorf("%s: no line %d of %s", f.Name, first, extent)
	case cut > 0:
		remark = fmt.Sprintf("line %d of %s; only %d of its %d bytes, see the rest with cut -b", first, extent, page.Len(), cut)
	case first > 1 || last < total || f.huge():
		remark = fmt.Sprintf("lines %d-%d of %s", first, last, extent)
	}
	if last < total {
		remark += fmt.Sprintf("; go on with offset %d", last+1)
	}
	if !utf8.ValidString(page.String()) {
		remark = strings.TrimSuffix(notUTF8+"; "+remark, "; ")
	}
	return strings.ToValidUTF8(page.String(), "\uFFFD"), remark, nil
}
