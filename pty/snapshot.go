package pty

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A snapshot is what the shell reported of itself after a command.
type snapshot struct {
	dir, path string
	// variables and functions map names to the code that declares them. They
	// are parsed on first use.
	variables, functions func() map[string]string
	shopt                string // lists the options that are on
	settings             string // aliases and the umask, as code
}

// parseSnapshot reads the last whole report that __retake_report wrote, or returns nil.
func parseSnapshot(report string) *snapshot {
	fields := strings.Split(report, "\x00")
	if len(fields) < 8 || fields[len(fields)-1] != "" || !strings.Contains(fields[len(fields)-2], "umask") {
		return nil
	}
	fields = fields[len(fields)-7:]
	return &snapshot{
		dir:       fields[0],
		path:      fields[1],
		variables: sync.OnceValue(func() map[string]string { return parseVariables(fields[2]) }),
		functions: sync.OnceValue(func() map[string]string { return parseFunctions(fields[3]) }),
		shopt:     fields[4],
		settings:  fields[5],
	}
}

// parseVariables reads the output of `declare -p`.
func parseVariables(text string) map[string]string {
	variables := make(map[string]string, strings.Count(text, "\n"))
	for text != "" {
		var declaration string
		declaration, text = cutStatement(text)
		if name, _ := splitDeclaration(declaration); name != "" {
			variables[name] = declaration
		}
	}
	return variables
}

// splitDeclaration takes apart `declare -x NAME="value"`. The value stays quoted.
func splitDeclaration(declaration string) (name, value string) {
	head, value, _ := strings.Cut(declaration, "=")
	if !strings.HasPrefix(head, "declare -") {
		return "", ""
	}
	return head[strings.LastIndexByte(head, ' ')+1:], value
}

// cutStatement cuts shell code at the first newline outside quotes.
func cutStatement(text string) (statement, rest string) {
	var closer byte
	escapes := true
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\' && escapes:
			i++
		case closer != 0:
			if c == closer {
				closer, escapes = 0, true
			}
		case c == '"', c == '\'':
			closer, escapes = c, c == '"' || i > 0 && text[i-1] == '$'
		case c == '\n':
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// parseFunctions reads the output of `declare -f`.
func parseFunctions(text string) map[string]string {
	functions := map[string]string{}
	var name string
	var start, at int
	for line := range strings.Lines(text) {
		next, opens := strings.CutSuffix(line, " () \n")
		if opens && !strings.Contains(next, " ") && strings.HasPrefix(text[at+len(line):], "{ \n") {
			name, start = next, at
		}
		at += len(line)
		if name != "" {
			functions[name] = text[start:at]
		}
	}
	return functions
}

// since returns what differs from an earlier snapshot, less the directory.
func (s *snapshot) since(base *snapshot) changes {
	var c changes
	c.Variables, c.Unset = difference(base.variables(), s.variables(), isShellsOwn)
	c.Functions, _ = difference(base.functions(), s.functions(), func(string) bool { return false })
	if s.settings != base.settings {
		c.Settings = s.settings
	}
	// Functions may need these options even to be parsed.
	before := base.options()
	c.Options = slices.DeleteFunc(s.options(), func(option string) bool { return slices.Contains(before, option) })
	return c
}

// options lists what shopt has turned on.
func (s *snapshot) options() []string {
	return slices.DeleteFunc(strings.Fields(s.shopt), func(word string) bool { return word == "on" })
}

// isBash3 reports whether this is the bash that macOS ships.
func (s *snapshot) isBash3() bool {
	_, version := splitDeclaration(s.variables()["BASH_VERSION"])
	return strings.HasPrefix(version, `"3.`)
}

// difference returns the declarations that are new and the names that are gone.
func difference(before, after map[string]string, ignored func(name string) bool) (declared, gone []string) {
	for name, declaration := range after {
		if before[name] != declaration && !ignored(name) {
			declared = append(declared, declaration)
		}
	}
	for name := range before {
		_, kept := after[name]
		if !kept && !ignored(name) {
			gone = append(gone, name)
		}
	}
	slices.Sort(declared)
	slices.Sort(gone)
	return declared, gone
}

// isShellsOwn reports whether bash or this package keeps a variable up to date.
func isShellsOwn(name string) bool {
	switch name {
	case "_", "PWD", "OLDPWD", "DIRSTACK", "RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS", "EPOCHREALTIME", "LINENO", "HISTCMD",
		"FUNCNAME", "PIPESTATUS", "COLUMNS", "LINES", "SHLVL", "SHELLOPTS", "GROUPS", "PPID", "UID", "EUID", "COMP_WORDBREAKS":
		return true
	}
	return strings.HasPrefix(name, "BASH") && name != "BASH_ENV" || strings.HasPrefix(name, "__retake_") || slices.Contains(pagers, name)
}

// declarations returns a line of code that sets these variables as they are here.
func (s *snapshot) declarations(names []string) string {
	var line strings.Builder
	for _, name := range names {
		if declaration, ok := s.variables()[name]; ok {
			line.WriteString(declaration + "; ")
		}
	}
	return line.String()
}

// with returns a copy in another directory, with more exported variables.
func (s *snapshot) with(dir string, environment []string) *snapshot {
	variables := maps.Clone(s.variables())
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.ContainsFunc(name, func(r rune) bool { return !isWord(r) }) {
			variables[name] = "declare -x " + name + `="` + escapeInQuotes(value) + `"`
		}
	}
	changed := *s
	changed.dir, changed.variables = dir, func() map[string]string { return variables }
	return &changed
}

// defines reports whether a name is a function or an alias.
func (s *snapshot) defines(name string) bool {
	_, ok := s.functions()[name]
	return ok || definesAlias(s.settings, name)
}

func (s *snapshot) redefines(name string, base *snapshot) bool {
	return s.defines(name) || s.path != base.path && s.lookUp(name, s.path) != s.lookUp(name, base.path)
}

func definesAlias(settings, name string) bool {
	return strings.Contains("\n"+settings, "\nalias "+name+"=")
}

// lookUp returns the program that a name means under this PATH, or "".
func (s *snapshot) lookUp(name, path string) string {
	for dir := range strings.SplitSeq(path, ":") {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(s.dir, dir)
		}
		program := filepath.Join(dir, name)
		info, err := os.Stat(program)
		if err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return program
		}
	}
	return ""
}

func isWord(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func escapeInQuotes(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(text)
}
