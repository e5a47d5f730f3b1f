package paint

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// A language is the little that a lexer needs to find comments, strings and
// keywords. Lists are separated by spaces, so that the table costs no start-up.
type language struct {
	names    string // fence names and file extensions
	comment  string
	block    [2]string // a comment's ends
	quotes   string
	long     string // quotes that may span lines
	keywords string
}

var languages = []language{
	{"go", "//", [2]string{"/*", "*/"}, `"'`, "`",
		"break case chan const continue default defer else fallthrough false for func go goto if import interface map nil package range return select struct switch true type var"},
	{"py python python3 pyi", "#", [2]string{}, `"'`, `""" '''`,
		"False None True and as assert async await break class continue def del elif else except finally for from global if import in is lambda not or pass raise return try while with yield"},
	{"sh bash shell zsh console makefile dockerfile", "#", [2]string{}, `"'`, "",
		"case do done elif else esac export fi for function if in local return select then until while"},
	{"js jsx mjs cjs ts tsx javascript typescript", "//", [2]string{"/*", "*/"}, `"'`, "`",
		"async await break case catch class const continue default else enum export extends false finally for from function if import in instanceof interface let new null of return switch this throw true try type typeof undefined var while yield"},
	{"rs rust", "//", [2]string{"/*", "*/"}, `"`, "",
		"as async await break const continue crate dyn else enum false fn for if impl in let loop match mod move mut pub ref return self static struct trait true type unsafe use where while"},
	{"c h cc cpp hpp c++ java kt kotlin cs csharp swift scala php", "//", [2]string{"/*", "*/"}, `"'`, "",
		"bool break case catch char class const continue default do double else enum extends false final float for fun func if import include int let long namespace new null nullptr package private protected public return static struct switch template this throw true try typedef using val var void while"},
	{"rb ruby", "#", [2]string{}, `"'`, "",
		"begin case class def do else elsif end ensure false if module nil require rescue return self true unless when while yield"},
	{"sql", "--", [2]string{"/*", "*/"}, `"'`, "",
		"AND AS BY CREATE DELETE FROM GROUP INSERT INTO JOIN LIMIT NOT NULL ON OR ORDER SELECT SET TABLE UPDATE VALUES WHERE and as by create delete from group insert into join limit not null on or order select set table update values where"},
	{"json jsonl", "", [2]string{}, `"`, "", "false null true"},
	{"yaml yml toml ini", "#", [2]string{}, `"'`, "", "false null true"},
}

// findLanguage takes a fence's name or a file's path.
func findLanguage(name string) *language {
	name = strings.ToLower(path.Base(name))
	name = name[strings.LastIndexByte(name, '.')+1:]
	for i := range languages {
		if slices.Contains(strings.Fields(languages[i].names), name) {
			return &languages[i]
		}
	}
	return nil
}

// Highlight colours outside text as code. The name is a language's or a
// file's; code in an unknown language comes back plain.
func (t *Theme) Highlight(code, name string) []string {
	lines := Lines(code)
	lex := t.lexer(name)
	for i, line := range lines {
		lines[i] = lex.line(line)
	}
	return lines
}

// A lexer colours lines in order, and remembers a comment or string left open.
type lexer struct {
	*language
	theme        *Theme
	words, spans []string
	closer       string
	open         Ink
}

func (t *Theme) lexer(name string) *lexer {
	l := &lexer{theme: t, language: findLanguage(name)}
	if l.language != nil {
		l.words, l.spans = strings.Fields(l.keywords), strings.Fields(l.long)
	}
	return l
}

func (l *lexer) line(s string) string {
	var out strings.Builder
	for piece, ink := range l.pieces(s) {
		out.WriteString(ink.Render(s[piece.from:piece.to]))
	}
	return out.String()
}

// pieces yields a line's tokens, each with its ink.
func (l *lexer) pieces(s string) iter.Seq2[span, Ink] {
	return func(yield func(span, Ink) bool) {
		for at := 0; at < len(s); {
			size, ink := len(s), Ink("")
			if l.language != nil {
				size, ink = l.token(s[at:], at == 0 || s[at-1] == ' ' || s[at-1] == '\t')
			}
			if !yield(span{at, at + size}, ink) {
				return
			}
			at += size
		}
	}
}

// pass reads a line only for what it leaves open.
func (l *lexer) pass(s string) {
	if l.language != nil && strings.ContainsAny(s, "*\"'`") {
		l.pieces(s)(func(span, Ink) bool { return true })
	}
}

// token measures the token that s starts with.
func (l *lexer) token(s string, afterSpace bool) (int, Ink) {
	if l.closer != "" {
		return l.span(s, 0), l.open
	}
	// In a shell, the # of $# and ${x#y} starts no comment.
	if l.comment != "" && strings.HasPrefix(s, l.comment) && (afterSpace || l.comment != "#") {
		return len(s), l.theme.Muted
	}
	if l.block[0] != "" && strings.HasPrefix(s, l.block[0]) {
		l.closer, l.open = l.block[1], l.theme.Muted
		return l.span(s, len(l.block[0])), l.open
	}
	for _, quote := range l.spans {
		if strings.HasPrefix(s, quote) {
			l.closer, l.open = quote, l.theme.literal
			return l.span(s, len(quote)), l.open
		}
	}
	if strings.IndexByte(l.quotes, s[0]) >= 0 {
		return quoted(s), l.theme.literal
	}
	size := 0
	for size < len(s) && inWord(s[size]) {
		size++
	}
	switch {
	case size == 0:
		return 1, ""
	case '0' <= s[0] && s[0] <= '9':
		return size, l.theme.literal
	case slices.Contains(l.words, s[:size]):
		return size, l.theme.keyword
	}
	return size, ""
}

// span measures an open comment or string, to its closer or the line's end.
func (l *lexer) span(s string, from int) int {
	end := strings.Index(s[from:], l.closer)
	if end < 0 {
		return len(s)
	}
	end += from + len(l.closer)
	l.closer = ""
	return end
}

func quoted(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case s[0]:
			return i + 1
		}
	}
	return len(s)
}

func inWord(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
