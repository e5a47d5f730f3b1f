package compress

import (
	"strings"

	"retake/internal/view/termtext"
	"retake/recordings"
)

// quoteSize is the most bytes that a digest keeps of a line for its news alone.
const quoteSize = 200

// A grain says how finely a digest is cut.
type grain struct {
	phrase int // the most bytes of a line that are taken or left as one
	detail int // the bytes that a phrase may take for each new name in it
}

// A digester writes what stands in for old parts: a mark, and those of their
// own lines that name what the model can see nowhere else.
type digester struct {
	grain
	known vocabulary
}

func (d digester) of(p proposal) string {
	switch p.kind {
	case recordings.PartResult:
		return p.withStatus(d.output(p))
	case recordings.PartArgs:
		return p.withArgs(func(value string) string { return d.words(value, 80, p.address()) })
	default:
		return d.words(p.text, 140, p.address())
	}
}

// words keeps the opening of something that the model wrote, and little else.
func (d digester) words(text string, opening int, at address) string {
	if len(text) < opening+3*markSize {
		d.known.learn(text)
		return text
	}
	head := firstPhrase(text, opening)
	d.known.learn(head)
	d.detail /= 5
	var kept strings.Builder
	for line := range strings.Lines(text[len(head):]) {
		kept.WriteString(d.excerpt(line))
	}
	return head + at.mark(max(1, len(text)-len(head)-kept.Len()), "byte", 0) + kept.String()
}

// output also keeps the findings that are open, each under its heading. Of a
// command it keeps the first errors and the last word in any case.
func (d digester) output(p proposal) string {
	text := strings.TrimSpace(markPattern().ReplaceAllString(p.action().Result.Body(), ""))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	kept := make([]string, len(lines))
	errors, heading := 4, 0
	for i, line := range lines {
		if line != "" && indent(line) == 0 {
			heading = i
		}
		switch {
		case p.open && isFinding(line, p.use.intent):
			kept[heading], kept[i] = d.quote(lines[heading]), d.quote(line)
		case p.use.intent != running:
		case i == len(lines)-1:
			kept[i] = d.quote(line)
		case errors > 0 && firstError(line) != "":
			kept[i], errors = d.quote(line), errors-1
		}
		if kept[i] == "" || len(line) > quoteSize {
			kept[i] += d.excerpt(line)
		}
	}
	digest := strings.Join(kept, "")
	return p.address().mark(max(1, len(text)-len(digest)), "byte", 0) + digest
}

// quote returns a line, or the start of a long one, after a newline.
func (d digester) quote(line string) string {
	line = unindented(line)
	if head := firstPhrase(line, quoteSize); head != line {
		line = head + "…"
	}
	d.known.learn(line)
	return "\n" + line
}

// excerpt returns the phrases of a line that are worth their size, after a
// newline; or "" if none is.
func (d digester) excerpt(line string) string {
	var kept strings.Builder
	gap := ""
	for line = unindented(line); line != ""; {
		phrase := firstPhrase(line, d.phrase)
		line = line[len(phrase):]
		if d.known.news(phrase)*d.detail < len(phrase) {
			gap = "…"
			continue
		}
		d.known.learn(phrase)
		kept.WriteString(gap + phrase)
		gap = ""
	}
	if kept.Len() == 0 {
		return ""
	}
	return "\n" + kept.String() + gap
}

// unindented returns a line without its indent, even one that follows its number.
func unindented(line string) string {
	line = strings.TrimSpace(line)
	rest := strings.TrimLeft(line, "0123456789")
	number := line[:len(line)-len(rest)]
	if number != "" && hasAnyPrefix(rest, "→", "\t") {
		return number + "\t" + strings.TrimLeft(rest, "→ \t")
	}
	return line
}

// firstPhrase returns the start of a text, up to a natural break within size bytes.
func firstPhrase(text string, size int) string {
	if len(text) <= size {
		return text
	}
	head := termtext.Head(text, size)
	for _, boundary := range []string{"\n", `\n`, ". ", ", ", " ", ",", "/"} {
		if end := strings.LastIndex(head, boundary); end > size/3 {
			return head[:end+len(boundary)]
		}
	}
	return head
}

// abridge keeps both ends of a text, in about size bytes.
func abridge(text string, size int, at address) string {
	if len(text) <= max(size, markSize) {
		return text
	}
	keep := max(0, size-markSize)
	head := termtext.Head(text, keep*2/3)
	tail := text[len(termtext.Head(text, len(text)-keep/3)):]
	return head + at.mark(len(text)-len(head)-len(tail), "byte", 0) + tail
}

// firstError returns the first line that tells of a failure, or "".
func firstError(text string) string {
	for line := range strings.Lines(text) {
		if severity, _ := severityOf(line); severity == failure {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
