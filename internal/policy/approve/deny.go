package approve

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// Denies returns the first rule that a call falls under. Where [Allows] needs
// to be sure, Denies needs only a likeness: it looks through wrappers such as
// sudo and bash -c, and at the files that a command names.
func Denies(rules []Rule, call recordings.Call, c Context) (Rule, bool) {
	if len(rules) == 0 {
		return Rule{}, false
	}
	j := newJudge(nil, c)
	s := survey{dirs: j.here}
	e := call.Effects()
	if e.Kind == recordings.Unknown {
		e = recordings.Effects{} // the rest is a guess
	}
	s.call(e)
	for _, r := range rules {
		paths := s.written
		if r.tool == reading {
			paths = s.named
		}
		if r.bare && (r.covers(call.Tool) || r.coversAny(e)) ||
			r.exact != "" && strings.TrimSpace(r.exact) == strings.TrimSpace(e.Runs) ||
			slices.ContainsFunc(s.commands, r.deniesCommand) ||
			slices.ContainsFunc(paths, func(path string) bool { return r.matchesPath(j.root, path) }) {
			return r, true
		}
	}
	return Rule{}, false
}

// A survey lists all that a call seems to run and to touch.
type survey struct {
	dirs           []string
	commands       [][]word
	named, written []string
}

const maxNesting = 4 // of scripts within scripts

func (s *survey) call(e recordings.Effects) {
	for _, path := range e.Reads {
		s.name(word{text: path}, false)
	}
	for _, path := range e.Writes {
		s.name(word{text: path}, true)
	}
	for _, part := range e.Parts() {
		s.call(part.Effects())
	}
	if e.Dir != "" {
		s.dirs = append(s.dirs, resolve(s.dirs[0], e.Dir))
	}
	if e.Kind == recordings.Types {
		s.script(e.Text, 0)
	}
	s.script(e.Runs, 0)
}

func (s *survey) script(script string, depth int) {
	file, ok := parse(script)
	if !ok {
		// Bash runs the lines before a syntax error.
		for line := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune("\n;&|()`", r) }) {
			var words []word
			for field := range strings.FieldsSeq(line) {
				words = append(words, word{text: strings.Trim(field, `"'`)})
			}
			s.command(words, maxNesting)
		}
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			words, assignments := wordsOf(n)
			s.command(words[assignments:], depth)
		case *syntax.Assign:
			s.name(wordOf(n.Value), false)
		case *syntax.WordIter:
			for _, item := range n.Items {
				s.name(wordOf(item), false)
			}
		case *syntax.BinaryCmd:
			from, ok := n.X.Cmd.(*syntax.CallExpr)
			if ok && n.Op == syntax.Pipe && startsShell(n.Y) {
				words, _ := wordsOf(from)
				s.scripts(words, depth)
			}
		case *syntax.Stmt:
			s.redirects(n, depth)
		}
		return true
	})
}

// scripts surveys words that may each be a script.
func (s *survey) scripts(words []word, depth int) {
	for _, w := range words {
		if w.text != "" && !w.isFlag() && depth < maxNesting {
			s.script(w.text, depth+1)
		}
	}
}

// startsShell reports whether a statement would run its input as a script.
func startsShell(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok {
		return false
	}
	words, assignments := wordsOf(call)
	return slices.ContainsFunc(commandsIn(words[assignments:]), func(command []word) bool {
		return runsScripts(filepath.Base(command[0].text))
	})
}

func (s *survey) redirects(statement *syntax.Stmt, depth int) {
	for _, r := range statement.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			if startsShell(statement) {
				s.scripts([]word{wordOf(cmp.Or(r.Hdoc, r.Word))}, depth)
			}
		case syntax.DplIn, syntax.DplOut:
		default:
			s.name(wordOf(r.Word), r.Op != syntax.RdrIn)
		}
	}
}

// commandsIn returns a command and those that it may wrap. A wrapper's own
// flags vary, so any of its first words may start one.
func commandsIn(words []word) (commands [][]word) {
	reach := 1
	if len(words) > 0 && wrapsCommands(filepath.Base(words[0].text), words[1:]) {
		reach = 16
	}
	for start := range min(len(words), reach) {
		commands = append(commands, words[start:])
	}
	return commands
}

func (s *survey) command(words []word, depth int) {
	if len(words) == 0 || oneOf(words[0].text, "echo printf") {
		s.commands = append(s.commands, commandsIn(words)...)
		return // what they print is no file, as in "echo .env >>.gitignore"
	}
	for _, w := range words[1:] {
		s.name(w, false)
	}
	for _, command := range commandsIn(words) {
		name, args := filepath.Base(command[0].text), command[1:]
		s.commands = append(s.commands, command)
		for _, w := range changedBy(name, args) {
			s.name(w, true)
		}
		if oneOf(name, "cd pushd") && len(args) == 1 && len(s.dirs) < maxDirs {
			s.dirs = append(s.dirs, resolve(s.dirs[len(s.dirs)-1], args[0].text))
		} else if runsScripts(name) || takesScript(name, args) {
			s.scripts(args, depth)
		}
	}
}

// name notes a path both as it is spelled and as its links lead.
func (s *survey) name(w word, written bool) {
	if w.text == "" || len(w.text) > 4096 {
		return
	}
	// The path may be the end of --file=path, of=path or HEAD:path.
	at := strings.LastIndexAny(w.text, "=:")
	if at >= 0 && !strings.HasPrefix(w.text, "--exclude") {
		s.name(word{text: w.text[at+1:], glob: w.glob}, written)
	}
	if w.isFlag() {
		return
	}
	for _, dir := range s.dirs {
		paths := []string{w.text}
		if w.glob {
			matches, _ := expand(dir, w)
			// By default a glob passes over hidden files, so "ls *" does not name .env.
			hidden := strings.HasPrefix(filepath.Base(w.text), ".")
			paths = append(paths, slices.DeleteFunc(matches, func(m string) bool { return !hidden && filepath.Base(m)[0] == '.' })...)
		}
		for _, path := range paths {
			both := []string{filepath.Clean(realpath.Abs(resolve("/", dir), path)), resolve(dir, path)}
			s.named = append(s.named, both...)
			if written {
				s.written = append(s.written, both...)
			}
		}
	}
}

// deniesCommand reports whether a command has the program of one of the rule's
// patterns, its other words in order, and its short flags in any order.
func (r Rule) deniesCommand(words []word) bool {
	name := filepath.Base(words[0].text)
	return slices.ContainsFunc(r.commands, func(pattern []word) bool {
		// From another folder, scripts/deploy goes by another path.
		sameFile := !pattern[0].glob && filepath.Base(pattern[0].text) == name
		if !sameFile && !pattern[0].resembles(words[0].text) && !pattern[0].resembles(name) {
			return false
		}
		rest := words[1:]
		if name == "git" && len(pattern) > 1 && !pattern[1].isFlag() && !pattern[1].glob {
			// Only the verb counts, so that "git stash push" is no "git push".
			rest = afterGitOptions(rest)
			if len(rest) == 0 || rest[0].text != pattern[1].text {
				return false
			}
		}
		for _, p := range pattern[1:] {
			matches := func(w word) bool { return p.resembles(w.text) }
			at := slices.IndexFunc(rest, matches)
			switch {
			case p.pattern == "*":
			case p.isFlag() && slices.ContainsFunc(words, matches):
			case shortFlags(p) != "" && strings.Trim(shortFlags(p), shortFlags(words...)) == "":
			case at < 0:
				return false
			default:
				rest = rest[at+1:]
			}
		}
		return true
	})
}

// resembles also takes "push:*" for "push", as rules from other agents spell it.
func (w word) resembles(text string) bool { return w.matches(text) || w.text == text+":*" }

// shortFlags returns the letters of flags, with one spelling each for recursion and force.
func shortFlags(words ...word) string {
	var letters strings.Builder
	for _, w := range words {
		if w.text == "--recursive" || w.text == "--force" {
			letters.WriteByte(w.text[2])
		}
		letters.WriteString(strings.ReplaceAll(w.letters(), "R", "r"))
	}
	return letters.String()
}
