package compress

import (
	"cmp"
	"slices"
)

// spareAnswer widens the budget for what is left of a call that succeeded, if all
// of it then fits. With the noise gone it is an answer, of which any line may be
// the one that was wanted; and it soon ages.
func spareAnswer(p *page) {
	if !p.failed && p.cost() <= p.answer {
		p.budget = max(p.budget, p.answer)
	}
}

// fit drops what is still over the budget, the least telling lines first.
func fit(p *page) {
	cost := p.cost()
	if cost <= p.budget {
		return
	}
	var left []int
	for i := range p.left() {
		left = append(left, i)
	}
	s := selection{page: p, chosen: make([]bool, len(p.lines)), room: p.budget - markSize}
	backward := slices.Clone(left)
	slices.Reverse(backward)

	s.take(s.ranked(backward, endRank), p.budget/2)
	if p.intent != running {
		s.takeRun(left, p.budget*3/4)
	}
	errors := p.variedFirst(s.ranked(left, errorRank))
	s.take(errors[:min(len(errors), 5)], p.budget/4)
	s.take(s.ranked(backward, errorRank), p.budget/8)
	s.take(s.ranked(left, contextRank), p.budget/4)
	s.take(s.ranked(left, rareRank), p.budget/10)
	s.take(errors, p.budget)
	s.take(s.ranked(left, contextRank), p.budget)
	if p.intent == running && !p.lossless && p.hasError() && (cost > 4*p.budget || p.failed && p.uniform()) {
		s.take(s.ranked(left, rareRank), s.room/4)
		if !p.vast() { // a linter may fail on warnings alone
			s.take(s.ranked(left, warningRank), s.room/3)
		}
		s.takeRun(backward[:min(len(backward), 12)], 300) // the errors are the news; a sample of the rest is not
	} else {
		s.take(s.ranked(left, rareRank), s.room/2)
		s.take(s.ranked(left, warningRank), s.room/3)
		s.takeRun(backward, s.room*2/3)
		s.takeRun(left, s.room)
	}
	for i, l := range p.left() {
		if !s.chosen[i] {
			l.cutBy, l.spans = p.acting, nil
		}
	}
}

// uniform reports whether nine tenths of the lines without a rank have one of
// the output's usual shapes.
func (p *page) uniform() bool {
	all, usual := 0, 0
	for _, l := range p.left() {
		if l.rank == filler {
			all++
			if l.shape.count > errorSamples {
				usual++
			}
		}
	}
	return usual*10 >= all*9
}

// variedFirst orders lines so that one of each shape comes before the second of any.
func (p *page) variedFirst(indexes []int) []int {
	seen, turn := map[*kind]int{}, map[int]int{}
	for _, i := range indexes {
		seen[p.lines[i].shape]++
		turn[i] = min(seen[p.lines[i].shape], 3) + min(p.lines[i].nth, 3)
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(turn[a], turn[b]) })
	return indexes
}

// A selection gathers lines of a page until there is no room.
type selection struct {
	*page
	chosen []bool
	room   int
}

func (s *selection) ranked(indexes []int, r rank) []int {
	return slices.DeleteFunc(slices.Clone(indexes), func(i int) bool { return s.lines[i].rank != r })
}

// take chooses each of the lines that fits within a share of the room.
func (s *selection) take(indexes []int, share int) {
	for _, i := range indexes {
		s.choose(i, &share)
	}
}

// takeRun chooses lines until one does not fit.
func (s *selection) takeRun(indexes []int, share int) {
	for _, i := range indexes {
		if !s.choose(i, &share) {
			return
		}
	}
}

func (s *selection) choose(i int, share *int) bool {
	if s.chosen[i] {
		return true
	}
	// A line splits a gap in two, shortens one, or closes one.
	cost := s.lines[i].cost() + markSize
	if s.adjoins(i) && s.chosen[i-1] {
		cost -= markSize
	}
	if s.adjoins(i+1) && s.chosen[i+1] {
		cost -= markSize
	}
	if cost > min(*share, s.room) {
		return false
	}
	s.chosen[i], s.room, *share = true, s.room-cost, *share-cost
	return true
}
