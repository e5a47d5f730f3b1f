package compress

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// soughtBy returns what the searches in a command look for, or nil if there is
// none that Go's expressions can say.
func soughtBy(command string) *regexp.Regexp {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	var patterns []string
	for node := range syntax.Preorder(script) {
		if call, ok := node.(*syntax.CallExpr); ok {
			patterns = append(patterns, searchPatterns(literals(call.Args))...)
		}
	}
	patterns = slices.DeleteFunc(patterns, func(pattern string) bool {
		matchesAll, err := regexp.MatchString(pattern, "")
		return matchesAll || err != nil
	})
	if len(patterns) == 0 {
		return nil
	}
	sought, _ := regexp.Compile("(?:" + strings.Join(patterns, ")|(?:") + ")")
	return sought
}

// searchPatterns returns the patterns of grep and its like, in Go's syntax. The
// program may follow another, such as git or xargs.
func searchPatterns(words []string) []string {
	at := slices.IndexFunc(words, func(word string) bool {
		return slices.Contains([]string{"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack"}, path.Base(word))
	})
	if at < 0 {
		return nil
	}
	patterns, flags := searchArguments(words[at+1:])
	program := path.Base(words[at])
	for i, pattern := range patterns {
		switch {
		case program == "fgrep" || strings.Contains(flags, "F"):
			pattern = regexp.QuoteMeta(pattern)
		case (program == "grep" || program == "zgrep") && !strings.ContainsAny(flags, "EP"):
			pattern = fromBasic(pattern)
		}
		if program == "ag" || strings.ContainsAny(flags, "iS") {
			pattern = "(?i)" + pattern
		}
		patterns[i] = pattern
	}
	return patterns
}

// searchArguments returns a search's patterns, and its flags as single letters.
func searchArguments(words []string) (patterns []string, flags string) {
	letters := map[string]string{
		"--ignore-case": "i", "--smart-case": "S", "--fixed-strings": "F", "--extended-regexp": "E", "--perl-regexp": "P", "--regexp": "e",
		"--glob": "g", "--type": "t", "--context": "C", "--max-count": "m", "--include": "g", "--exclude": "g", "--exclude-dir": "g",
	}
	var operands []string
	for len(words) > 0 {
		word, value := words[0], ""
		words = words[1:]
		switch {
		case word == "--":
			operands, words = append(operands, words...), nil
			continue
		case strings.HasPrefix(word, "--"):
			word, value, _ = strings.Cut(word, "=")
			word = letters[word]
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
			continue
		}
		at := strings.IndexAny(word, "eABCmgtM") // these take a value
		if at < 0 {
			flags += word
			continue
		}
		flags, value = flags+word[:at], value+word[at+1:]
		if value == "" && len(words) > 0 {
			value, words = words[0], words[1:]
		}
		if word[at] == 'e' {
			patterns = append(patterns, value)
		}
	}
	if patterns == nil {
		return operands[:min(1, len(operands))], flags
	}
	return patterns, flags
}

// fromBasic rewrites a basic expression, whose operators are the escaped ones.
func fromBasic(pattern string) string {
	pairs := []string{`\\`, `\\`, `\<`, `\b`, `\>`, `\b`}
	for _, operator := range strings.Split("|(){}+?", "") {
		pairs = append(pairs, `\`+operator, operator, operator, `\`+operator)
	}
	return strings.NewReplacer(pairs...).Replace(pattern)
}
