package review

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// An Edit replaces a range of lines of one text with a range of another's.
type Edit = lcs.Diff

// split returns a text's lines, each with its end.
func split(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

// bare drops the ends of lines. Whoever changes one has not written the line.
func bare(lines []string) []string {
	cut := make([]string, len(lines))
	for i, line := range lines {
		cut[i] = strings.TrimRight(line, "\r\n")
	}
	return cut
}

// diff compares two texts. The library gives up after a hundred changed lines,
// so it gets only what lies between the lines that both texts have once.
func diff(a, b []string) (edits []Edit) {
	var i, j int
	for _, anchor := range append(anchors(a, b), pair{len(a), len(b)}) {
		for i < anchor.a && j < anchor.b && a[i] == b[j] {
			i, j = i+1, j+1
		}
		end := anchor
		for i < end.a && j < end.b && a[end.a-1] == b[end.b-1] {
			end = pair{end.a - 1, end.b - 1}
		}
		switch {
		case i < end.a && j < end.b:
			for _, e := range lcs.DiffLines(a[i:end.a], b[j:end.b]) {
				edits = append(edits, Edit{Start: i + e.Start, End: i + e.End, ReplStart: j + e.ReplStart, ReplEnd: j + e.ReplEnd})
			}
		case i < end.a || j < end.b:
			edits = append(edits, Edit{Start: i, End: end.a, ReplStart: j, ReplEnd: end.b})
		}
		i, j = anchor.a+1, anchor.b+1
	}
	return edits
}

// A pair is a line's place in each of two texts.
type pair struct{ a, b int }

// anchors returns the longest run, in the order of both texts, of lines that each has once.
func anchors(a, b []string) []pair {
	inA, inB := places(a), places(b)
	type link struct {
		pair
		before *link
	}
	var ends []*link // of the best run of each length
	for i, line := range a {
		j, shared := inB[line]
		if !shared || j == repeated || inA[line] == repeated || strings.TrimSpace(line) == "" {
			continue
		}
		l, length := &link{pair: pair{i, j}}, sort.Search(len(ends), func(n int) bool { return ends[n].b > j })
		if length > 0 {
			l.before = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, nil)
		}
		ends[length] = l
	}
	run := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		run[n] = ends[n].pair
		if n > 0 {
			ends[n-1] = ends[n].before
		}
	}
	return run
}

const repeated = -1

// places says where each line is, or that it is repeated.
func places(lines []string) map[string]int {
	at := make(map[string]int, len(lines))
	for i, line := range lines {
		if _, seen := at[line]; seen {
			i = repeated
		}
		at[line] = i
	}
	return at
}

// back returns where a line of the second text was in the first, unless an edit wrote it.
func back(edits []Edit, line int) (was int, kept bool) {
	was = line
	for _, e := range edits {
		if line < e.ReplStart {
			break
		}
		if line < e.ReplEnd {
			return 0, false
		}
		was = line - e.ReplEnd + e.End
	}
	return was, true
}

// likeness is the share of the longer text that the other has too, in any order.
func likeness(a, b []string) float64 {
	left := map[string]int{}
	var sizeA, sizeB, shared int
	for _, line := range a {
		left[line]++
		sizeA += len(line)
	}
	for _, line := range b {
		sizeB += len(line)
		if left[line] > 0 {
			left[line]--
			shared += len(line)
		}
	}
	return float64(shared) / float64(max(1, sizeA, sizeB))
}

// alike is the least likeness of a file and what it was renamed from.
const alike = 0.5
