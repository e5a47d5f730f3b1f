package compress

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/recordings"
)

// An intent is why a call was made, which says how much of its output matters.
// Of a command's several intents, the greatest counts.
type intent uint8

const (
	running intent = iota // to see how it goes
	asking                // of a tool that is not known
	listing               // to find something
	reading               // to see every line
)

func (o Observation) intent() intent {
	switch {
	case o.Tool == "", ofShell(o.Kind, o.Command):
		why, _ := parseCommand(o.Command)
		return why
	case o.Kind == recordings.ReadsFile, o.Kind == recordings.Recalls:
		return reading
	case o.Kind == recordings.Searches:
		return listing
	}
	return asking
}

// ofShell reports whether a call's output is a command's, as that of a script may be.
func ofShell(kind recordings.Kind, command string) bool {
	return kind.OnTerminal() || kind == recordings.RunsScript && command != ""
}

// parseCommand returns why a command was run, and the files that it printed.
func parseCommand(command string) (why intent, files []string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return running, nil
	}
	runs := false
	var visit func(syntax.Node) bool
	visit = func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return !slices.ContainsFunc(node.Redirs, divertsOutput)
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll { // what follows only filters
				syntax.Walk(node.X, visit)
				return false
			}
		case *syntax.CallExpr:
			words := literals(node.Args)
			if len(words) == 0 || slices.Contains([]string{"cd", "echo", "printf", "pwd", "true", "wc", "export"}, words[0]) {
				return false
			}
			its := programIntent(words)
			why, runs = max(why, its), runs || its == running
			if its == reading && words[0] != "git" {
				files = append(files, slices.DeleteFunc(words[1:], func(word string) bool { return !isFileName(word) })...)
			}
			return false
		}
		return true
	}
	syntax.Walk(script, visit)
	if why == listing && runs {
		return running, nil
	}
	return why, files
}

// quotesCode reports whether a call reads or searches files, none of them a log.
func (o Observation) quotesCode() bool {
	_, files := parseCommand(o.Command)
	return o.intent() >= listing && !slices.ContainsFunc(files, func(file string) bool { return !isSource(file) || strings.Contains(file, "log/") })
}

func divertsOutput(r *syntax.Redirect) bool {
	return (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) && (r.N == nil || r.N.Value == "1")
}

// literals returns each word without its quotes, or "" if it needs expanding.
func literals(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = literal(word.Parts, false)
	}
	return texts
}

func literal(parts []syntax.WordPart, quoted bool) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += unescape(part.Value, quoted)
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += literal(part.Parts, true)
		default:
			return ""
		}
	}
	return text
}

// unescape removes the backslashes that the shell would.
func unescape(text string, quoted bool) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("\"\\$`", text[i+1]) >= 0) {
			i++
		}
		out = append(out, text[i])
	}
	return string(out)
}

func programIntent(words []string) intent {
	if slices.Contains(words, "--help") {
		return reading
	}
	switch path.Base(words[0]) {
	case "sed":
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-i") }) {
			return running
		}
		return reading
	case "cat", "head", "tail", "nl", "bat", "diff", "man":
		return reading
	case "ls", "find", "fd", "tree", "du", "grep", "egrep", "rg", "ag", "awk", "jq":
		return listing
	case "gh":
		if slices.Contains(words, "diff") || slices.Contains(words, "view") {
			return reading
		}
	case "git":
		for _, word := range words[1:min(4, len(words))] {
			switch word {
			case "diff", "show", "blame":
				return reading
			case "grep", "ls-files", "ls-tree", "log", "status", "branch":
				return listing
			}
		}
	}
	return running
}

func isFileName(word string) bool {
	return word != "" && word[0] != '-' && !isDigit(word[0]) && !strings.ContainsAny(word, " ,*$^")
}
