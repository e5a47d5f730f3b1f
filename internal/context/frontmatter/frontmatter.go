// Package frontmatter reads Markdown that starts with YAML between two lines
// of ---. It is lenient, since such files are written for many harnesses.
package frontmatter

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"retake/internal/view/termtext"
)

// mostBytes bounds what the YAML parser is given.
const mostBytes = 16 << 10

// ErrNone means that a text has no front matter.
var ErrNone = errors.New("it has no front matter")

// Decode reads the front matter into front, and returns the rest.
func Decode(text string, front any) (body string, err error) {
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	size, closed := 0, false
	for line := range strings.Lines(rest) {
		closed = isFence(line)
		if closed {
			body = strings.TrimSpace(rest[size+len(line):])
			break
		}
		size += len(line)
	}
	switch {
	case !isFence(first):
		return "", ErrNone
	case !closed:
		return "", errors.New("its front matter must lie between two lines of ---, and the second is missing")
	case size > mostBytes:
		return "", errors.New("its front matter is past the limit of 16 KiB")
	}
	// The blank line stands for the fence, so that an error gives the file's line.
	head := "\n" + rest[:size]
	err = yaml.Unmarshal([]byte(head), front)
	if err != nil && !decodeMended(head, front) {
		return "", errors.New(OneLine(err.Error()))
	}
	return body, nil
}

// decodeMended quotes the values that other harnesses let pass bare: a hint such
// as [file] [mode], and a description with a colon in it.
func decodeMended(head string, front any) bool {
	for _, key := range []string{"\nargument-hint: ", "\ndescription: "} {
		head = strings.Replace(head, key, key+">-\n ", 1)
		if yaml.Unmarshal([]byte(head), front) == nil {
			return true
		}
	}
	return false
}

// OneLine makes a value fit for a list.
func OneLine(text string) string { return strings.Join(strings.Fields(termtext.Clean(text)), " ") }
