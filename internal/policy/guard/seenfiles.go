package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/recordings"
)

// remembered is how many of the newest names each list keeps.
const remembered = 200

// seenFiles tells the files that the model has read from those it has
// only seen named, which it is apt to think it knows. For the shell this is a
// guess, from the commands' words and output.
type seenFiles struct{ read, listed []string }

func (s *seenFiles) note(action *recordings.Action) {
	switch e := action.Call.Effects(); e.Kind {
	case recordings.ReadsFile, recordings.WritesFile:
		s.read = remember(s.read, action.Result.Path)
	case recordings.RunsCommand:
		for _, words := range simpleCommands(e.Runs) {
			s.noteCommand(words[0], words[1:], action.Result.Body())
		}
	}
}

func (s *seenFiles) noteCommand(name string, args []string, output string) {
	args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case slices.Contains([]string{"cat", "head", "tail", "sed", "nl"}, name):
		for _, arg := range args {
			s.read = remember(s.read, fileName(arg))
		}
	case slices.Contains([]string{"ls", "find", "fd", "grep", "rg"}, name), name == "git" && slices.Contains(args, "ls-files"):
		folder := ""
		if name == "ls" && len(args) == 1 && fileName(args[0]) == "" {
			folder = args[0]
		}
		for line := range strings.Lines(output) {
			if name == "grep" || name == "rg" {
				line, _, _ = strings.Cut(line, ":")
			}
			for field := range strings.FieldsSeq(line) {
				s.listed = remember(s.listed, fileName(path.Join(folder, field)))
			}
		}
	}
}

// simpleCommands returns the plain words of each command in a script.
func simpleCommands(script string) (commands [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script[:min(len(script), 4096)]), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := make([]string, len(call.Args))
			for i, arg := range call.Args {
				words[i] = arg.Lit()
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands
}

// fileName returns a word, cleaned, if it ends in an extension such as ".go".
func fileName(word string) string {
	extension := path.Ext(word)
	if len(extension) < 2 || extension == path.Base(word) || strings.ContainsAny(word, "*(") ||
		strings.ContainsFunc(extension[1:], func(r rune) bool { return r < 'a' || r > 'z' }) {
		return ""
	}
	return path.Clean(word)
}

func remember(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names[max(len(names)+1-remembered, 0):], name)
}

func (s *seenFiles) String() string {
	const shown = 12
	line := func(label string, names []string) string {
		switch {
		case len(names) == 0:
			return ""
		case len(names) > shown:
			return fmt.Sprintf("%s: %s and others\n", label, strings.Join(names[len(names)-shown:], ", "))
		}
		return fmt.Sprintf("%s: %s\n", label, strings.Join(names, ", "))
	}
	unread := slices.DeleteFunc(slices.Clone(s.listed), func(name string) bool { return slices.Contains(s.read, name) })
	return line("Read", s.read) + line("Listed but not read", unread)
}
