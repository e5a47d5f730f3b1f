package approve

import (
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScript is the longest command that is parsed.
const maxScript = 256 << 10

func parse(script string) (*syntax.File, bool) {
	if len(script) > maxScript {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	return file, err == nil
}

// A word is one word of a command, as far as it can be known before it runs.
type word struct {
	text    string // without its quotes
	pattern string // for path.Match, with quoted characters escaped
	glob    bool
	unknown bool // it expands to something that text does not show
	// harmless says that printing it shows nothing secret: it reads no variable
	// but $?, and no unquoted result can become a glob.
	harmless bool
}

func (w *word) add(text string, quoted bool) {
	var plain, pattern strings.Builder
	for i := 0; i < len(text); i++ {
		c, literal := text[i], quoted
		if !quoted && c == '\\' && i+1 < len(text) {
			i++
			c, literal = text[i], true
		}
		special := strings.IndexByte(`*?[\`, c) >= 0
		if special && literal {
			pattern.WriteByte('\\')
		} else if special {
			w.glob = true
		}
		plain.WriteByte(c)
		pattern.WriteByte(c)
	}
	w.text, w.pattern = w.text+plain.String(), w.pattern+pattern.String()
}

// addExpansion marks a part whose value is not known.
func (w *word) addExpansion() {
	w.add("$…", true)
	w.unknown = true
}

func wordOf(node *syntax.Word) word {
	var w word
	if node == nil {
		return w
	}
	for i, part := range node.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w.addLiteral(part.Value, i == 0, len(node.Parts) == 1)
		case *syntax.SglQuoted:
			w.add(part.Value, true)
			w.unknown = w.unknown || part.Dollar && strings.Contains(part.Value, `\`)
		case *syntax.DblQuoted:
			w.addQuoted(part)
		default:
			w.addExpansion()
		}
	}
	w.unknown = w.unknown || hasBraces(node)
	w.harmless = w.unknown && !hasVariable(node) && !slices.ContainsFunc(node.Parts, func(part syntax.WordPart) bool {
		_, is := part.(*syntax.CmdSubst)
		return is
	}) && !hasBraces(node)
	w.glob = w.glob && w.text != "["
	return w
}

func (w *word) addLiteral(text string, first, only bool) {
	home, err := os.UserHomeDir()
	if err == nil && first && (only && text == "~" || strings.HasPrefix(text, "~/")) {
		w.add(home, true)
		text = text[1:]
	} else if first && strings.HasPrefix(text, "~") || strings.Contains(text, "=~") || strings.Contains(text, ":~") {
		w.unknown = true
	}
	w.add(text, false)
}

func (w *word) addQuoted(quoted *syntax.DblQuoted) {
	w.unknown = w.unknown || quoted.Dollar
	for _, part := range quoted.Parts {
		literal, ok := part.(*syntax.Lit)
		if !ok {
			w.addExpansion()
			continue
		}
		var text strings.Builder
		for i, s := 0, literal.Value; i < len(s); i++ {
			if s[i] == '\\' && i+1 < len(s) && strings.IndexByte("\"\\$`", s[i+1]) >= 0 {
				i++
			}
			text.WriteByte(s[i])
		}
		w.add(text.String(), true)
	}
}

// hasBraces reports whether brace expansion might make several words of one.
func hasBraces(node *syntax.Word) bool {
	var bare strings.Builder
	for _, part := range node.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			bare.WriteString(literal.Value)
		}
	}
	_, inside, ok := strings.Cut(bare.String(), "{")
	inside = inside[:max(strings.LastIndexByte(inside, '}'), 0)]
	return ok && (strings.Contains(inside, ",") || strings.Contains(inside, ".."))
}

// wordsOf returns a simple command's words, after its assignments, which are
// words too and number as many as the second result.
func wordsOf(call *syntax.CallExpr) (words []word, assignments int) {
	for _, assign := range call.Assigns {
		w, name := wordOf(assign.Value), assign.Name.Value+"="
		w.text, w.pattern = name+w.text, name+w.pattern
		w.unknown = w.unknown || assign.Append || assign.Index != nil || assign.Array != nil
		words = append(words, w)
	}
	for _, arg := range call.Args {
		texts, ok := alternatives(arg.Lit())
		if !ok {
			words = append(words, wordOf(arg))
		}
		for _, text := range texts {
			words = append(words, wordOf(&syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}))
		}
	}
	return words, len(call.Assigns)
}

// alternatives expands the one plain list in a word such as src/{a,b}.go.
func alternatives(text string) (texts []string, ok bool) {
	before, rest, _ := strings.Cut(text, "{")
	list, after, closed := strings.Cut(rest, "}")
	if !closed || !strings.Contains(list, ",") || !madeOf(before+list+after, "-_./*,") {
		return nil, false
	}
	for item := range strings.SplitSeq(list, ",") {
		item = before + item + after
		if item != "" {
			texts = append(texts, item)
		}
	}
	return texts, len(texts) > 0
}

// madeOf reports whether text holds only ASCII letters, digits and these signs.
func madeOf(text, signs string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 127 || !isLetter(byte(r)) && !strings.ContainsRune(signs, r) })
}

func (w word) isFlag() bool { return len(w.text) > 1 && w.text[0] == '-' }

// letters returns the letters of a cluster of short flags, such as -rf.
func (w word) letters() string {
	if !w.isFlag() || w.text[1] == '-' {
		return ""
	}
	return w.text[1:]
}
