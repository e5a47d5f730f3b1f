package compress

// rareCount is how often a kind of line may occur and still be rare.
const rareCount = 3

// rankRare shields the odd lines of a monotonous output, whatever they say.
func rankRare(p *page) {
	p.rankIfFew(30, func(l *line) *kind { return l.template })
	p.rankIfFew(30, func(l *line) *kind { return l.shape })
	p.rankIfFew(10, func(l *line) *kind { return l.opening() })
	p.rankIfFew(6, func(l *line) *kind { return l.status })
}

// rankIfFew ranks the lines of rare kinds, unless there are so many that they
// are the rule.
func (p *page) rankIfFew(most int, kindOf func(*line) *kind) {
	var rare []*line
	for _, l := range p.left() {
		k := kindOf(l)
		if k != nil && k.count <= rareCount && l.text != "" {
			rare = append(rare, l)
		}
	}
	if len(rare) <= min(most, p.count/10) {
		for _, l := range rare {
			l.rank = max(l.rank, rareRank)
		}
	}
}
