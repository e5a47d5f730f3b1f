// Package webtext gives the text of a web page that a command printed.
package webtext

import (
	"bytes"
	"slices"
	"strings"

	"retake/internal/lazy"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// MaxSize is the most output that is taken for a page.
const MaxSize = 4 << 20

// pageStart matches at a line's start, since headers or a progress meter may come first.
var pageStart = lazy.Regexp(`(?im)^[\x{FEFF}\s]*<(?:!doctype html|html[\s>])`)

// Of returns output with its page as Markdown. It is not ok if there is no page, or no text in it.
func Of(output []byte) (text string, ok bool) {
	const preamble = 16 << 10
	start := pageStart().FindIndex(output[:min(len(output), preamble)])
	if start == nil || len(output) > MaxSize {
		return "", false
	}
	page, after := output[start[0]:], []byte(nil)
	if end := bytes.LastIndex(page, []byte("</html>")); end >= 0 {
		page, after = page[:end], bytes.TrimSpace(page[end+len("</html>"):])
	}
	document, err := html.Parse(bytes.NewReader(bytes.TrimPrefix(page, []byte("\uFEFF"))))
	if err != nil {
		return "", false
	}
	title := titleOf(document) // before the converter takes the head away
	markdown, err := newConverter().ConvertNode(content(document))
	if err != nil || len(markdown) == 0 {
		return "", false
	}
	return strings.TrimSpace(string(output[:start[0]])+title+string(markdown)+"\n\n"+string(after)) + "\n", true
}

func titleOf(document *html.Node) string {
	title := first(document, "title")
	if title == nil {
		return ""
	}
	return "Title: " + strings.TrimSpace(dom.CollectText(title)) + "\n\n"
}

func first(document *html.Node, tag string) *html.Node {
	return dom.FindFirstNode(document, func(n *html.Node) bool { return dom.NodeName(n) == tag })
}

// content returns the page's main part, less its tooltips and its links to itself.
func content(document *html.Node) *html.Node {
	for n := range document.Descendants() {
		n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "title" })
		if dom.NodeName(n) == "a" && strings.HasPrefix(dom.GetAttributeOr(n, "href", "#"), "#") {
			n.Data, n.DataAtom = "span", atom.Span
		}
	}
	main := first(document, "main")
	if main == nil {
		return document
	}
	dom.RemoveNode(main)
	alone := &html.Node{Type: html.DocumentNode}
	alone.AppendChild(main)
	return alone
}

func newConverter() *converter.Converter {
	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled), // nothing renders it
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip)),
			table.NewTablePlugin(
				table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve))))
	for _, tag := range []string{"nav", "footer", "svg", "img", "template"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	return c
}
