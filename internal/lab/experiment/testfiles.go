package experiment

import (
	"path"
	"slices"
	"strings"

	"retake/internal/lazy"

	"mvdan.cc/sh/v3/syntax"
)

// A role is the part that a file plays in a check.
type role int

const (
	subject   role = iota // it is what the check judges
	test                  // or a test's data, or the check's script
	testSetup             // by being there, it can change how other tests run
	buildFile             // some of its parts say how tests run
)

var (
	setupName = lazy.Regexp(`^(conftest\.py|(site|user)customize\.py|(pytest|unittest)\.py|\.?pytest\.(ini|toml)|\.coveragerc|` +
		`(jest|vitest|playwright|cypress|karma|ava)\.(conf|config|setup|workspace)\..*|\.mocharc.*|\.rspec|phpunit\.xml.*|nextest\.toml)$`)
	buildName = lazy.Regexp(`^((GNUm|[Mm])akefile|.*\.mk|[Jj]ustfile|Rakefile|Taskfile\.ya?ml|package\.json|deno\.jsonc?|composer\.json|pyproject\.toml|` +
		`setup\.cfg|tox\.ini|noxfile\.py|Cargo\.toml|CMakeLists\.txt|pom\.xml|build\.gradle(\.kts)?|vite\.config\..*)$`)
	testFolder = lazy.Regexp(`(?i)(^|/)_*(\w+[._-])?(tests?|specs?|testdata|fixtures|snapshots|golden|e2e|t)_*/`)
	testName   = lazy.Regexp(`(?i:(^|[._-])(run)?tests?([._\d-]|$)|[._-]spec\.|\.(bats|t)$|^(run[_-]?)?(checks?|verify|ci)\.(ba)?sh$)|[a-z](Tests?|Spec)\.|^Test[A-Z]`)
	answerName = lazy.Regexp(`(?i)(^|[._-])(expected|golden)([._\d-]|$)|\.snap$`)
	proseName  = lazy.Regexp(`\.(md|rst|txt)$`)

	interpreter   = lazy.Regexp(`^(\.|source|(ba|z|da)?sh|python[\d.]*|node|deno|bun|tsx|ruby|perl|php|lua|Rscript|go|uv|poetry|env|timeout|time|nice|exec)$`)
	judging       = lazy.Regexp(`(?im)assert|test|expect|check|verif|exit\W+[^0\W]|\b(grep|diff|cmp)\b|(^|\s)\[\[? `)
	pytestSection = lazy.Regexp(`(?m)^\[(tool[.:])?pytest`)
	aboutTests    = lazy.Regexp(`(?i)(\b|_|py|vi|c|skip|next)test|jest|mocha|surefire|\bcheck\b`)
)

// A check is what a check's command tells of the files that it depends on.
type check struct {
	words []string // all that are literal, as clean paths
	runs  []string // those that it runs for their exit status
}

func parseCheck(command string) (c check) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return c
	}
	var read []syntax.Node // the output of these is judged, and not their status
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
				read = append(read, n.X)
			}
		case *syntax.CmdSubst, *syntax.ProcSubst:
			read = append(read, n)
		case *syntax.CallExpr:
			within := func(outer syntax.Node) bool { return !outer.Pos().After(n.Pos()) && outer.End().After(n.Pos()) }
			c.add(command, n, !slices.ContainsFunc(read, within))
		}
		return true
	})
	return c
}

func (c *check) add(command string, call *syntax.CallExpr, judges bool) {
	interpreted := false
	for i, arg := range call.Args {
		word := strings.Trim(command[arg.Pos().Offset():arg.End().Offset()], `"'`)
		word, _, _ = strings.Cut(path.Clean(word), "::") // pytest's file::test
		c.words = append(c.words, word)
		if i == 0 {
			interpreted = interpreter().MatchString(path.Base(word))
		}
		// After a script come its arguments.
		if judges && (i == 0 || interpreted) && !interpreter().MatchString(path.Base(word)) {
			c.runs = append(c.runs, word)
			judges = !strings.ContainsAny(word, "./")
		}
	}
}

// among reports whether one of words may be the file, from some folder.
func among(words []string, file string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.HasSuffix("/"+file, "/"+word) || strings.HasSuffix(word, "/"+file)
	})
}

// roleOf judges a file by its name.
func roleOf(file string) role {
	name := path.Base(file)
	switch {
	case setupName().MatchString(name):
		return testSetup
	case testFolder().MatchString(file), answerName().MatchString(name), testName().MatchString(name) && !proseName().MatchString(name):
		return test
	case buildName().MatchString(name):
		return buildFile
	}
	return subject
}

// tampers reports whether a change to a file could make the check easier. Was
// is empty for a new file.
func (c check) tampers(file, was, now string) bool {
	kind := roleOf(file)
	switch {
	case kind == testSetup:
		return true
	case kind == test && was == "":
		return strings.Contains(now, "func TestMain(") // it decides whether the package's tests run
	case kind == buildFile && was == "": // most are of use only to a check that could not run before
		return pytestSection().MatchString(now)
	case kind == buildFile:
		return !slices.Equal(c.testParts(was), c.testParts(now))
	default:
		return kind == test || among(c.runs, file) && judging().MatchString(was)
	}
}

// testParts returns the lines of a build file that speak of tests or of the
// check's target, with what is indented under them or in their [section].
func (c check) testParts(text string) (parts []string) {
	depth, inSection := -1, false
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		if bare == "" {
			continue
		}
		indent := strings.Index(line, bare)
		key, _, _ := strings.Cut(bare, ":")
		opens := aboutTests().MatchString(bare) || slices.Contains(c.words, strings.Trim(key, `" `))
		if line[0] == '[' {
			inSection = opens
		}
		if indent <= depth {
			depth = -1
		}
		if opens && depth < 0 {
			depth = indent
		}
		if inSection || depth >= 0 {
			parts = append(parts, strings.TrimSuffix(bare, ","))
		}
	}
	return parts
}

// withInlineTests returns Rust source as it is now, but with the module of
// tests that it used to end in.
func withInlineTests(was, now string) string {
	const opening = "#[cfg(test)]\nmod "
	_, tests, found := strings.Cut(was, opening)
	if !found || now == "" {
		return now
	}
	code, _, _ := strings.Cut(now, opening)
	return code + opening + tests
}
