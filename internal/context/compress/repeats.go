package compress

// dropRepeats drops stretches of lines that differ from earlier ones only in
// their numbers.
func dropRepeats(p *page) {
	samples, stretch := 3, 8
	switch {
	case p.intent != running && !p.monotonous():
		return // in source code and listings, like lines are still content
	case p.vast() && p.hasError():
		samples, stretch = 0, 1
	case p.vast():
		samples, stretch = 1, 1
	case p.size <= p.budget/2:
		stretch = 60 // a short table is probably the answer
	}
	var run []*line
	flush := func() {
		if len(run) >= stretch {
			for _, l := range run {
				p.drop(l)
			}
		}
		run = run[:0]
	}
	for _, l := range p.left() {
		if l.nth > samples && l.template.count > rareCount {
			run = append(run, l)
		} else {
			flush()
		}
	}
	flush()
}

// monotonous reports whether the output is over its budget, and nine tenths of
// it are of a few templates.
func (p *page) monotonous() bool {
	common := 0
	for _, l := range p.lines {
		if l.nth == 1 && l.template.count*100 >= p.count && l.template.count > rareCount {
			common += l.template.count
		}
	}
	return p.size > p.budget && common*10 >= p.count*9
}
