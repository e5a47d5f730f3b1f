package compress

import "strings"

// dropElements shortens the long arrays of large, indented JSON to their first
// elements, so that every key around them stays in view.
func dropElements(p *page) {
	const samples = 3
	if p.cost() <= p.budget {
		return
	}
	type array struct{ depth, inner, elements int }
	var open []array
	for _, l := range p.left() {
		depth := indent(l.text)
		for len(open) > 0 && depth <= open[len(open)-1].depth {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			a := &open[len(open)-1]
			if a.elements == 0 {
				a.inner = depth
			}
			if depth == a.inner && !hasAnyPrefix(l.text[depth:], "}", "]") {
				a.elements++
			}
			if a.elements > samples {
				p.drop(l)
				continue
			}
		}
		if l.text[depth:] == "[" || strings.HasSuffix(l.text, `": [`) {
			open = append(open, array{depth: depth})
		}
	}
}
