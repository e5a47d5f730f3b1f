package approve

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// A Rule names calls, to allow or deny them:
//
//	github_*          every call of these tools
//	shell(go test *)  a command; a last * stands for any more arguments
//	shell(=TEXT)      exactly this command line
//	edit(src/**)      edits and writes of these files
//	read(~/notes/**)  reads of these files
type Rule struct {
	text     string
	tool     string
	bare     bool
	exact    string
	commands [][]word
	path     string
}

// These names in a rule stand for an effect, whichever tool has it.
const running, typing, reading, writing, editing = "shell", "keys", "read", "write", "edit"

// ParseRule reads a rule.
func ParseRule(text string) (Rule, error) {
	text = strings.TrimSpace(text)
	tool, rest, hasPattern := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	r := Rule{text: text, tool: tool, bare: !hasPattern}
	fail := func(format string, args ...any) (Rule, error) {
		return Rule{}, fmt.Errorf("rule %q: %s", text, fmt.Sprintf(format, args...))
	}
	switch {
	case tool == "" || !madeOf(tool, "_-.*"):
		return fail("write a tool's name, with any pattern in brackets, as in shell(go test *) or edit(src/**)")
	case oneOf(strings.ToLower(tool), "bash shell read write edit") && !oneOf(tool, "shell read write edit"):
		return fail("the tools are called shell, read, write and edit")
	case r.bare:
	case !closed:
		return fail("the closing bracket is missing")
	case strings.TrimSpace(pattern) == "" || pattern == "=":
		return fail("the pattern is empty; for every call, write just %s", tool)
	case tool == running && pattern[0] == '=':
		r.exact = pattern[1:]
	case tool == running:
		r.commands = patternsIn(pattern)
		if r.commands == nil {
			return fail("the pattern must be a command's plain words; for one exact command line, write shell(=TEXT)")
		}
	case tool == reading || tool == writing || tool == editing:
		r.path = strings.TrimSpace(pattern)
		if _, list, _ := strings.Cut(r.path, "{"); strings.Contains(list, ",") {
			return fail("a path takes no {list}; write a rule for each")
		}
	default:
		return fail("only shell, read, write and edit take a pattern")
	}
	return r, nil
}

// String returns the rule as it was written.
func (r Rule) String() string { return r.text }

// Rebase returns a rule that means in one folder what text means in another,
// to which up leads. The path stays relative, so it holds in a copy of both too.
func Rebase(text, up string) string {
	r, err := ParseRule(text)
	if err != nil || r.path == "" || up == "." || r.path[0] == '/' || r.path == "~" || strings.HasPrefix(r.path, "~/") {
		return text
	}
	return r.tool + "(" + up + "/" + r.pattern() + ")"
}

// pattern returns the rule's path as it starts from the root.
func (r Rule) pattern() string {
	pattern := strings.TrimSuffix(r.path, "/")
	if !strings.Contains(pattern, "/") && pattern != "~" && pattern != "" {
		return "**/" + pattern
	}
	return pattern
}

// patternsIn reads commands separated by semicolons, or returns nil.
func patternsIn(pattern string) (commands [][]word) {
	file, ok := parse(pattern)
	if !ok {
		return nil
	}
	for _, s := range file.Stmts {
		call, ok := s.Cmd.(*syntax.CallExpr)
		if !ok || len(s.Redirs) > 0 || s.Background || s.Negated || slices.ContainsFunc(call.Args, hasBraces) {
			return nil
		}
		words, _ := wordsOf(call)
		if slices.ContainsFunc(words, func(w word) bool { return w.unknown }) {
			return nil
		}
		commands = append(commands, words)
	}
	return commands
}

// covers reports whether the rule is about a tool. Writing and editing are one
// thing: a rule about either would be pointless without the other.
func (r Rule) covers(tool string) bool {
	changes := func(tool string) bool { return tool == writing || tool == editing }
	return wildcard(r.tool, tool) || changes(r.tool) && changes(tool)
}

// Does reports whether effects are those of one of our own tools.
func Does(tool string, e recordings.Effects) bool { return Rule{tool: tool}.coversAny(e) }

func (r Rule) coversAny(e recordings.Effects) bool {
	return e.Runs != "" && r.tool == running || e.Kind == recordings.Types && r.tool == typing ||
		len(e.Reads) > 0 && r.tool == reading || len(e.Writes) > 0 && (r.tool == writing || r.tool == editing)
}

func (r Rule) allowsCommand(words []word) bool {
	return slices.ContainsFunc(r.commands, func(pattern []word) bool {
		given := words
		last := len(pattern) - 1
		if pattern[last].pattern == "*" && len(given) >= last {
			pattern, given = pattern[:last], given[:last]
		}
		return slices.EqualFunc(pattern, given, func(p, w word) bool { return !w.unknown && p.matches(w.text) })
	})
}

func (w word) matches(text string) bool {
	return w.text == text || w.glob && wildcard(w.text, text)
}

func (r Rule) allowsPath(tool, root, resolved string) bool {
	if !r.covers(tool) {
		return false
	}
	if r.bare {
		return true
	}
	path := resolved
	inside, ok := realpath.Within(root, resolved)
	if ok && !strings.Contains(root+"/", "/.git/") {
		path = inside // the workspace itself may be a worktree under .claude
	}
	for name := range strings.SplitSeq(strings.ToLower(path), "/") {
		if tool != reading && oneOf(name, steering) && !slices.Contains(strings.Split(r.path, "/"), name) {
			return false
		}
	}
	return r.matchesPath(root, resolved)
}

// steering names decide what git, an agent, an editor or a shell runs unasked,
// or what a rewind reaches. So only a rule that names one lets it be changed.
const steering = ".git .gitconfig .githooks .husky .pre-commit-config.yaml " +
	".retake .retake.toml .retakeignore .mcp.json .agents .claude .claude.json .codex .cursor .gemini " +
	".vscode .idea .zed .devcontainer .envrc .bashrc .bash_profile .profile .zshrc .zshenv .zprofile"

// matchesPath follows .gitignore: a pattern with no slash matches at any depth
// in the workspace, and one that matches a folder matches all within it.
func (r Rule) matchesPath(root, path string) bool {
	if r.path == "" {
		return false
	}
	pattern := r.pattern()
	fixed, wild := pattern, ""
	if star := strings.IndexAny(pattern, "*?["); star >= 0 {
		slash := strings.LastIndexByte(pattern[:star], '/') + 1
		fixed, wild = pattern[:slash], pattern[slash:]
	} else if pattern == "" {
		fixed = "/"
	}
	for _, base := range []string{filepath.Clean(realpath.Abs(root, fixed)), resolve(root, fixed)} {
		rest, ok := realpath.Within(base, path)
		if ok && (wild == "" || matchParts(strings.Split(wild, "/"), strings.Split(rest, "/"))) {
			return true
		}
	}
	return false
}

// matchParts reports whether a pattern's parts match the first parts of a path.
func matchParts(pattern, parts []string) bool {
	reached := make([]bool, len(parts)+1) // how many parts the pattern so far can match
	reached[0] = true
	for _, p := range pattern {
		next := make([]bool, len(reached))
		for n := range next {
			if p == "**" {
				next[n] = reached[n] || n > 0 && next[n-1]
			} else {
				next[n] = n > 0 && reached[n-1] && matchPart(p, parts[n-1])
			}
		}
		reached = next
	}
	return slices.Contains(reached, true)
}

// matchPart takes brackets as a class, or as they stand in a name such as [id].
func matchPart(pattern, name string) bool {
	inClass, _ := filepath.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return inClass || wildcard(pattern, name)
}

// wildcard matches text to a pattern in which * is any text and ? any character.
func wildcard(pattern, text string) bool {
	p, t := []rune(pattern), []rune(text)
	i, j, star, resume := 0, 0, -1, 0
	for j < len(t) {
		switch {
		case i < len(p) && p[i] == '*':
			star, resume = i, j
			i++
		case i < len(p) && (p[i] == '?' || p[i] == t[j]):
			i, j = i+1, j+1
		case star >= 0:
			resume++
			i, j = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(p[i:]), "*") == ""
}
