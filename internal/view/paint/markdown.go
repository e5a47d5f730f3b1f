package paint

import (
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var markdownParser = sync.OnceValue(func() parser.Parser { return newParser(parser.DefaultBlockParsers()) })

func newParser(blocks []util.PrioritizedValue) parser.Parser {
	inlines := append(parser.DefaultInlineParsers(), util.Prioritized(tildes{}, 500))
	return parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...))
}

// Markdown draws outside text as markdown. A link shows its address, and is
// never made clickable under another name.
func (t *Theme) Markdown(source string, width int) []string {
	m := markdown{t, []byte(Plain(source))}
	return m.blocks(markdownParser().Parse(text.NewReader(m.source)), width)
}

type markdown struct {
	*Theme
	source []byte
}

func (m markdown) blocks(parent ast.Node, width int) []string {
	var lines []string
	_, inItem := parent.(*ast.ListItem)
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if len(lines) > 0 && (!inItem || n.HasBlankPreviousLines()) {
			lines = append(lines, "")
		}
		lines = append(lines, m.block(n, max(2, width))...)
	}
	return lines
}

func (m markdown) block(n ast.Node, width int) []string {
	switch n := n.(type) {
	case *ast.Heading:
		return (Bold + m.Accent).Lines(m.paragraph(n, width))
	case *ast.Paragraph, *ast.TextBlock:
		source := Lines(string(n.Lines().Value(m.source)))
		header := findTable(source)
		switch {
		case header == 0:
			return m.table(source, width)
		case header > 0:
			return append(append(m.Markdown(strings.Join(source[:header], "\n"), width), ""), m.table(source[header:], width)...)
		}
		return m.paragraph(n, width)
	case *ast.Blockquote:
		bar := m.Faint.Render("│ ")
		return Indent(m.Muted.Lines(m.blocks(n, width-2)), bar, bar)
	case *ast.List:
		return m.list(n, width)
	case *ast.FencedCodeBlock:
		return m.code(n, string(n.Language(m.source)), width)
	case *ast.CodeBlock:
		return m.code(n, "", width)
	case *ast.ThematicBreak:
		return []string{m.Rule("", width)}
	case *ast.HTMLBlock:
		if n.HasClosure() {
			return Wrap(string(n.Lines().Value(m.source))+string(n.ClosureLine.Value(m.source)), width)
		}
	}
	return Wrap(string(n.Lines().Value(m.source)), width)
}

func (m markdown) paragraph(n ast.Node, width int) (lines []string) {
	for _, line := range carryStyles(m.inlines(n)) {
		lines = append(lines, Flow(line, width)...)
	}
	return lines
}

func (m markdown) list(list *ast.List, width int) (lines []string) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		body := m.blocks(item, width-Width(marker))
		if len(body) == 0 {
			body = []string{""}
		}
		lines = append(lines, Indent(body, m.Muted.Render(marker), strings.Repeat(" ", Width(marker)))...)
	}
	return lines
}

func (m markdown) code(n ast.Node, language string, width int) (lines []string) {
	for _, line := range m.Highlight(string(n.Lines().Value(m.source)), language) {
		switch {
		case language != "diff":
		case strings.HasPrefix(line, "+"):
			line = m.Good.Render(line)
		case strings.HasPrefix(line, "-"):
			line = m.Bad.Render(line)
		}
		lines = append(lines, Fold(line, width-2)...)
	}
	bar := m.Faint.Render("▏ ")
	return Indent(lines, bar, bar)
}

func (m markdown) inlines(parent ast.Node) string {
	var out strings.Builder
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		out.WriteString(m.inline(n))
	}
	return out.String()
}

func (m markdown) inline(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Text:
		// Entities stay as written: a decoded one could be a control.
		value := n.Value(m.source)
		if !n.IsRaw() {
			value = util.UnescapePunctuations(value)
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			return string(value) + "\n"
		}
		return string(value)
	case *ast.CodeSpan:
		return m.literal.Render(m.inlines(n))
	case *ast.Emphasis:
		return [...]Ink{struck: strike, 1: Italic, 2: Bold}[n.Level].Render(m.inlines(n))
	case *ast.Link:
		return m.inlines(n) + m.Muted.Render(" ("+string(n.Destination)+")")
	case *ast.AutoLink:
		return Under.Render(string(n.URL(m.source)))
	case *ast.RawHTML:
		return string(n.Segments.Value(m.source))
	}
	return m.inlines(n)
}
