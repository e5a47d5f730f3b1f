// Package commands finds the Markdown files that stand for a message, such as
// review.md for /review, and turns a typed line into that message.
package commands

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"retake/internal/context/frontmatter"
)

// A Command is a message with a name.
type Command struct {
	Name        string // without its slash
	Description string
	Hint        string // what its arguments are
	// Err says why the command cannot be used, and names its file.
	Err error

	body string
}

// A Set is the commands of a workspace.
type Set []Command

// Named returns a command, or nil.
func (set Set) Named(name string) *Command {
	if i := slices.IndexFunc(set, func(c Command) bool { return c.Name == name }); i >= 0 {
		return &set[i]
	}
	return nil
}

// Expand returns the message for a line such as "/review main.go". A line that
// names no command of the set is its own message.
func (set Set) Expand(line string) (string, error) {
	name, arguments, ok := Split(line)
	command := set.Named(name)
	if !ok || command == nil {
		return line, nil
	}
	return command.Expand(arguments)
}

// Split takes "/name arguments" apart. A path such as /usr/bin is no command.
func Split(line string) (name, arguments string, ok bool) {
	name, ok = strings.CutPrefix(line, "/")
	if i := strings.IndexAny(name, " \t\n"); i >= 0 {
		name, arguments = name[:i], strings.TrimSpace(name[i:])
	}
	return name, arguments, ok && !strings.ContainsAny(name, "/.")
}

// Expand puts the arguments in place of $ARGUMENTS, and each word of them in
// place of $1 to $9. If that would lose a word, the arguments follow the text.
func (c *Command) Expand(arguments string) (string, error) {
	words := wordsOf(arguments)
	unused := slices.Clone(words)
	text := regexp.MustCompile(`\$(ARGUMENTS|[1-9]\b)`).ReplaceAllStringFunc(c.body, func(mark string) string {
		if mark == "$ARGUMENTS" {
			clear(unused)
			return arguments
		}
		i := int(mark[1] - '1')
		if i >= len(words) {
			return mark // it may be a price, or awk
		}
		unused[i] = ""
		return words[i]
	})
	if cmp.Or(unused...) != "" {
		text += "\n\n" + arguments
	}
	return strings.TrimSpace(text), c.Err
}

// wordsOf splits at spaces outside quotes.
func wordsOf(arguments string) (words []string) {
	for _, match := range regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`).FindAllStringSubmatch(arguments, -1) {
		words = append(words, cmp.Or(match[1:]...))
	}
	return words
}

func parse(name, text string) (Command, error) {
	var front struct {
		Description string
		Hint        string `yaml:"argument-hint"`
	}
	body, err := frontmatter.Decode(text, &front)
	if errors.Is(err, frontmatter.ErrNone) {
		body, err = strings.TrimSpace(text), nil
	}
	if err == nil && body == "" {
		err = errors.New("it has no text to send")
	}
	first, _, _ := strings.Cut(body, "\n")
	description := cmp.Or(front.Description, strings.TrimLeft(first, "# "))
	return Command{Name: name, Description: frontmatter.OneLine(description), Hint: frontmatter.OneLine(front.Hint), body: body}, err
}
