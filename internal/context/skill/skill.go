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
	"unicode/utf8"

	"retake/internal/context/frontmatter"
)

const fileName = "SKILL.md"

// The format's limits, in characters.
const (
	mostName        = 64
	mostDescription = 1024
)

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
	body, err := frontmatter.Decode(text, &front)
	if errors.Is(err, frontmatter.ErrNone) {
		return Skill{}, errors.New("it must start with its name and description, between two lines of ---")
	}
	if err != nil {
		return Skill{}, err
	}
	s := Skill{Name: frontmatter.OneLine(cmp.Or(front.Name, folder)), Description: frontmatter.OneLine(front.Description), Body: body, manual: front.Manual}
	switch {
	case s.Name == "" || utf8.RuneCountInString(s.Name) > mostName:
		return Skill{}, fmt.Errorf("its name must have 1 to %d characters", mostName)
	case s.Description == "":
		return Skill{}, errors.New("it has no description, so no model would know when to read it")
	}
	s.Description = prefix(s.Description, mostDescription)
	return s, nil
}

func prefix(text string, characters int) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), characters)])
}
