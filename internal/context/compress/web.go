package compress

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/internal/llm"
	"retake/internal/view/termtext"
	"retake/internal/view/webtext"
	"retake/recordings"
)

// fetchesPage reports whether a command prints what curl or wget gets, and no filter picks from its markup.
func (o Observation) fetchesPage() (fetches bool) {
	if o.Policy == Off || o.Step == 0 || !containsAny(o.Command, "curl", "wget") {
		return false
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(o.Command), "")
	if err != nil {
		return false
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return !slices.ContainsFunc(node.Redirs, divertsOutput)
		case *syntax.BinaryCmd:
			return node.Op != syntax.Pipe && node.Op != syntax.PipeAll
		case *syntax.CallExpr:
			words := literals(node.Args)
			fetches = fetches || len(words) > 0 && slices.Contains([]string{"curl", "wget"}, path.Base(words[0]))
		}
		return true
	})
	return fetches
}

// sendPage sends a web page as its text, if the output is one. A short one goes as it is.
func (r *Reducer) sendPage(result *recordings.Result) bool {
	if r.renderer == nil {
		return false
	}
	text, ok := webtext.Of(r.fetched)
	if !ok {
		return false
	}
	at := r.of.address()
	var sent strings.Builder
	budget, shown, left := min(pageSize/2, r.of.room()*3/4), 0, 0
	for line := range termtext.Lines(strings.NewReader(text)) {
		if left > 0 || sent.Len()+len(line) > budget {
			left++
			continue
		}
		sent.WriteString(line + "\n")
		shown++
	}
	if left > 0 {
		sent.WriteString(strings.TrimSuffix(at.mark(left, "line", shown+1), "]") + " text=true]\n")
	}
	_ = r.renderer.Close()
	result.SetSent(fmt.Sprintf("[a web page, as text; its HTML: %s]\n%s", at.recall(), &sent))
	result.RawTokens, result.Reducers, result.Omitted = llm.Tokens(len(r.fetched)), []string{"page"}, nil
	return true
}
