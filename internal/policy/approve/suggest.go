package approve

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/recordings"
)

// Suggest returns the rule that "always allow" would add for a call: one that
// allows the call and its like, and little else.
func Suggest(call recordings.Call, c Context) string {
	e := call.Effects()
	j := newJudge(nil, c)
	var candidates []string
	switch e.Kind {
	case recordings.RunsCommand:
		var patterns []string
		j.unruled = func(words []word) {
			if pattern := generalise(words); !slices.Contains(patterns, pattern) {
				patterns = append(patterns, pattern)
			}
		}
		_ = j.call(call) // a fault shows below, when the rule does not allow the call
		candidates = []string{"shell(" + strings.Join(patterns, "; ") + ")", Exactly(e.Runs)}
	case recordings.ReadsFile, recordings.Searches:
		candidates = []string{"read(" + resolve(j.here[0], e.Path()) + ")"}
	case recordings.WritesFile, recordings.EditsFile:
		candidates = []string{"edit(**)", "edit(" + resolve(j.here[0], e.Path()) + ")"}
	default:
		candidates = []string{call.Tool}
	}
	for _, text := range candidates {
		if rule, err := ParseRule(text); err == nil && Allows([]Rule{rule}, call, c) {
			return text
		}
	}
	return ""
}

// Exactly returns the rule that allows one command line, and no other.
func Exactly(command string) string { return "shell(=" + command + ")" }

// generalise keeps a command's name and its verb, as in "go test *". A program
// that destroys, reaches out or runs anything it is given keeps every word.
func generalise(words []word) string {
	kept := 1 + slices.IndexFunc(words, func(w word) bool { return !strings.Contains(w.text, "=") })
	if kept == 0 {
		return ""
	}
	name := filepath.Base(words[kept-1].text)
	_, reads := programNamed(name)
	next := func() string {
		if kept < len(words) && !words[kept].unknown && !words[kept].glob {
			return words[kept].text
		}
		return ""
	}
	isVerb := func(s string) bool { return s != "" && s[0] != '-' }
	interprets := slices.Contains([]string{"python", "node", "ruby", "perl", "php"}, strings.TrimRight(name, "0123456789."))
	switch {
	case reads && name != "git", runsScripts(name), wrapsCommands(name, nil),
		oneOf(name, "rm mv cp ln dd tee touch mkdir chmod chown kill pkill curl wget cd source ."):
		return quote(words)
	case interprets && next() == "-m":
		kept++
		fallthrough
	case isVerb(next()):
		kept++
		if kept <= len(words) && slices.Contains([]string{"run", "exec"}, words[kept-1].text) && isVerb(next()) {
			kept++
		}
	case interprets || name == "git":
		return quote(words)
	}
	return quote(words[:min(kept, len(words))]) + " *"
}

func quote(words []word) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		if !madeOf(w.text, "-_./=:,+@") || w.text == "" {
			w.text, _ = syntax.Quote(w.text, syntax.LangBash)
		}
		quoted[i] = w.text
	}
	return strings.Join(quoted, " ")
}
