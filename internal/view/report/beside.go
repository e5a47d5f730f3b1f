package report

import (
	"github.com/aymanbagabas/go-udiff/lcs"

	"retake/internal/lab/analysis"
	"retake/internal/view/paint"
)

// Meaning words a relation.
func Meaning(r analysis.Relation) string {
	switch r {
	case analysis.OnlyA:
		return "only in A"
	case analysis.OnlyB:
		return "only in B"
	case analysis.Changed:
		return "different steps"
	case analysis.OtherResult:
		return "same calls, other results"
	}
	return "same calls and results"
}

// Beside draws a pair's steps in full in two columns, line against line. It
// also returns the row of the first difference.
func (p Page) Beside(pair analysis.Pair, half int) (rows []string, first int) {
	a, b := transcript(pair.A, true), transcript(pair.B, true)
	same := func(lines []string) {
		for _, line := range lines {
			rows = append(rows, besideRows(line, p.Faint.Render("│"), line, half)...)
		}
	}
	next := 0
	for i, d := range lcs.DiffLines(a, b) {
		same(a[next:d.Start])
		if i == 0 {
			first = len(rows)
		}
		gone, come := a[d.Start:d.End], b[d.ReplStart:d.ReplEnd]
		for n := range max(len(gone), len(come)) {
			left, relation, right := "", analysis.Changed, ""
			if n < len(gone) {
				left = p.Bad.Render(gone[n])
			} else {
				relation = analysis.OnlyB
			}
			if n < len(come) {
				right = p.Good.Render(come[n])
			} else {
				relation = analysis.OnlyA
			}
			rows = append(rows, besideRows(left, p.Sign(relation), right, half)...)
		}
		next = d.End
	}
	same(a[next:])
	return rows, first
}

func besideRows(left, sign, right string, half int) []string {
	a, b := paint.Flow(left, half), paint.Flow(right, half)
	height := max(1, len(a), len(b))
	return paint.Beside(paint.Block(a, half, height), " "+sign+" ", paint.Block(b, half, height))
}
