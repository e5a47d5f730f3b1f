// Package skill finds, serves and writes skills in the Agent Skills format: a
// folder with a SKILL.md, which is YAML front matter and then instructions.
//
// It is lenient with the skills that it reads, which were written for many
// harnesses, and strict with those that it writes.
package skill

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"retake/internal/view/termtext"
)

const fileName = "SKILL.md"

// The format's limits, in characters.
const (
	mostName        = 64
	mostDescription = 1024
)

// mostFrontMatter bounds what the YAML parser is given, in bytes.
const mostFrontMatter = 16 << 10

// A Skill is a named piece of know-how.
type Skill struct {
	Name, Description string
	Body              string // the instructions

	manual bool   // only a person may invoke it
	dir    string // its folder, with links resolved
	root   string // dir, or a folder above it within which the agent could plant links
}

type frontMatter struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Manual      bool   `yaml:"disable-model-invocation"`
}

// parse reads a SKILL.md. The folder's name stands in for a missing one.
func parse(text, folder string) (Skill, error) {
	var front frontMatter
	body, err := decode(text, &front)
	if err != nil {
		return Skill{}, err
	}
	s := Skill{Name: oneLine(cmp.Or(front.Name, folder)), Description: oneLine(front.Description), Body: body, manual: front.Manual}
	switch {
	case s.Name == "" || utf8.RuneCountInString(s.Name) > mostName:
		return Skill{}, fmt.Errorf("its name must have 1 to %d characters", mostName)
	case s.Description == "":
		return Skill{}, errors.New("it has no description, so no model would know when to read it")
	}
	s.Description = prefix(s.Description, mostDescription)
	return s, nil
}

// decode reads the front matter into front, and returns the rest.
func decode(text string, front any) (body string, err error) {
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
	case !isFence(first) || !closed:
		return "", errors.New("it must start with its name and description, between two lines of ---")
	case size > mostFrontMatter:
		return "", errors.New("its front matter is past the limit of 16 KiB")
	}
	// The blank line stands for the fence, so that an error gives the file's line.
	head := "\n" + rest[:size]
	err = yaml.Unmarshal([]byte(head), front)
	if err != nil && yaml.Unmarshal([]byte(mend(head)), front) != nil {
		return "", errors.New(oneLine(err.Error()))
	}
	return body, nil
}

// mend quotes the values that other harnesses let pass bare: a description with
// a colon in it, and a hint such as [file] [mode].
func mend(head string) string {
	head = strings.Replace(head, "\nargument-hint: ", "\nargument-hint: >-\n ", 1)
	if yaml.Unmarshal([]byte(head), new(frontMatter)) == nil {
		return head
	}
	return strings.Replace(head, "\ndescription: ", "\ndescription: >-\n ", 1)
}

func oneLine(text string) string { return strings.Join(strings.Fields(termtext.Clean(text)), " ") }

func prefix(text string, characters int) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), characters)])
}
