package paint

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// A DiffLine is one line of a unified diff.
type DiffLine struct {
	// Mark is +, - or a space; @ for a gap between hunks; F for a file's
	// heading; or ! for a remark, such as that a file is binary.
	Mark   byte
	Number int // in the new file, or in the old one for a removed line; 0 if that is not known
	Path   string
	Text   string
}

// ParseDiff reads a unified diff, with or without git's headers.
func ParseDiff(unified string) []DiffLine {
	var (
		lines         []DiffLine
		path, oldPath string
		before, after hunkSide
	)
	heading := func(name string) {
		if name != path {
			path = name
			lines = append(lines, DiffLine{Mark: 'F', Path: path, Text: path})
		}
	}
	for _, line := range Lines(unified) {
		inHunk := before.left > 0 || after.left > 0
		mark := cmp.Or(line, " ")[0]
		switch {
		case inHunk && mark == '-':
			lines = append(lines, DiffLine{mark, before.next(), path, line[1:]})
		case inHunk && mark == '+':
			lines = append(lines, DiffLine{mark, after.next(), path, line[1:]})
		case inHunk && mark == ' ':
			before.next()
			lines = append(lines, DiffLine{mark, after.next(), path, strings.TrimPrefix(line, " ")})
		case strings.HasPrefix(line, "@@ "):
			fields := append(strings.Fields(line), "", "")
			before, after = parseSide(fields[1]), parseSide(fields[2])
			if len(lines) > 0 && strings.IndexByte(" +-", lines[len(lines)-1].Mark) >= 0 {
				lines = append(lines, DiffLine{Mark: '@', Path: path})
			}
		case strings.HasPrefix(line, "diff --git "):
			heading(gitName(line))
		case strings.HasPrefix(line, "--- "):
			oldPath = fileName(line, "a/")
		case strings.HasPrefix(line, "+++ "):
			heading(cmp.Or(fileName(line, "b/"), oldPath))
		case line == "GIT binary patch" || strings.HasPrefix(line, "Binary files"):
			lines = append(lines, DiffLine{Mark: '!', Path: path, Text: "binary file"})
		case strings.HasPrefix(line, "new mode"), strings.HasPrefix(line, "deleted file"), strings.HasPrefix(line, "new file"), strings.HasPrefix(line, "rename from"):
			remark, _, _ := strings.Cut(line, " mode 100")
			lines = append(lines, DiffLine{Mark: '!', Path: path, Text: remark})
		}
	}
	return lines
}

// gitName returns the second name of git's header, which repeats the first.
func gitName(header string) string {
	names := strings.TrimPrefix(header, "diff --git ")
	return fileName("+++ "+names[len(names)/2:], "b/")
}

func fileName(header, prefix string) string {
	name := strings.TrimSpace(header[len("+++ "):])
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = OneLine(unquoted)
	}
	if name == "/dev/null" {
		return ""
	}
	return strings.TrimPrefix(name, prefix)
}

type hunkSide struct{ line, left int }

// parseSide reads a range such as -12,7.
func parseSide(s string) hunkSide {
	start, count, _ := strings.Cut(strings.TrimLeft(s, "+-"), ",")
	line, _ := strconv.Atoi(start)
	left, _ := strconv.Atoi(cmp.Or(count, "1"))
	return hunkSide{line, left}
}

func (s *hunkSide) next() int {
	s.left--
	if s.line == 0 {
		return 0
	}
	s.line++
	return s.line - 1
}

// DiffLine draws one line of a diff, wrapped to width.
func (t *Theme) DiffLine(line DiffLine, width int) []string {
	mark, background := " ", Ink("")
	switch line.Mark {
	case 'F':
		return []string{t.Rule(Bold.Render(line.Text), width)}
	case '@':
		return []string{t.Faint.Render("   ⋮")}
	case '!':
		return []string{t.Muted.Render("     " + line.Text)}
	case '+':
		mark, background = t.Good.Render("+"), t.added
	case '-':
		mark, background = t.Bad.Render("-"), t.removed
	}
	text := t.lexer(line.Path).line(line.Text)
	if background == "" && line.Mark != ' ' {
		text = map[byte]Ink{'+': t.Good, '-': t.Bad}[line.Mark].Render(line.Text)
	}
	gutter := t.Faint.Render(fmt.Sprintf("%4.d ", line.Number)) + mark + " " // %.d leaves a 0 blank
	rows := Indent(Flow(text, width-Width(gutter)), gutter, strings.Repeat(" ", Width(gutter)))
	for i, row := range rows {
		rows[i] = background.Render(Fit(row, width))
	}
	return rows
}

// DiffStat counts a diff's added and removed lines, as in +3 −1.
func (t *Theme) DiffStat(lines []DiffLine) string {
	var added, removed int
	for _, line := range lines {
		switch line.Mark {
		case '+':
			added++
		case '-':
			removed++
		}
	}
	return t.Good.Render(fmt.Sprintf("+%d", added)) + " " + t.Bad.Render(fmt.Sprintf("−%d", removed))
}
