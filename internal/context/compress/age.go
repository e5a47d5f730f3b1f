package compress

import (
	"slices"

	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/recordings"
)

// A proposal is a digest that could stand in for a part.
type proposal struct {
	*part
	use    use
	open   bool // its command has not been run again
	digest string
}

func (p proposal) saving() int { return p.size() - len(p.digest) }

// age returns a batch of digests, if one is worth its price.
func (c *Compactor) age(t *recordings.Timeline, w *window.Window, b Budget) *recordings.Compaction {
	parts, now := partsOf(t, w), t.Last().N
	if !slices.ContainsFunc(parts, (*part).ageable) {
		return nil
	}
	tune := c.Policy.tuning()
	fill := float64(w.Tokens) / float64(b.limit(t.Settings))
	ease := 1 - fill*fill
	back := broughtBack(t)
	proposals := c.expired(parts, c.lease(t, w, tune.patience*ease))
	proposals = slices.DeleteFunc(proposals, func(p proposal) bool { return back[p.mask("")] })
	if best, _ := c.worthwhile(proposals, w, now, ease); best == nil {
		return nil // not even with empty digests
	}
	batch, price := c.worthwhile(withDigests(proposals, parts, w, tune.grain), w, now, ease)
	c.ledger.spend(batch, price)
	return masking(recordings.ForAge, w, batch)
}

// allExpired returns a digest for each part that has expired, at any price.
func (c *Compactor) allExpired(t *recordings.Timeline, w *window.Window, tune tuning) []proposal {
	parts := partsOf(t, w)
	return withDigests(c.expired(parts, c.lease(t, w, tune.patience)), parts, w, tune.grain)
}

func (c *Compactor) lease(t *recordings.Timeline, w *window.Window, patience float64) lease {
	return lease{now: t.Last().N, window: w.Tokens, cached: c.cachedPrice(), patience: patience}
}

// withDigests writes the proposals' digests, and drops those that save little.
func withDigests(proposals []proposal, parts []*part, w *window.Window, g grain) []proposal {
	going := map[*part]bool{}
	for _, p := range proposals {
		going[p.part] = true
	}
	known := vocabulary{}
	for _, p := range parts {
		if !going[p] {
			known.learn(p.plain())
		}
	}
	for _, entry := range w.Entries {
		if entry.Kind == window.KindUser || entry.Kind == window.KindSummary {
			known.learn(entry.Message.Content)
		}
	}
	for i := range proposals {
		proposals[i].digest = digester{g, known}.of(proposals[i])
	}
	return slices.DeleteFunc(proposals, func(p proposal) bool { return p.saving() < max(markSize, len(p.text)/10) })
}

// worthwhile returns the newest proposals that gain most as a batch, or nil,
// and what they add to the price of the next request.
//
// A mask changes the prompt from its place onward, and the provider then bills
// all that as new. So a batch must save enough, at the price of cached text
// over the steps to come, to repay sending the rest once at the full price.
//
// The text after the newest proposal is sent anew by this batch and again by
// the next, so frequent batches waste most. One waits until the rent that its
// parts have paid since they could first go has come to that price, times ease,
// which falls as the window fills.
func (c *Compactor) worthwhile(proposals []proposal, w *window.Window, now int, ease float64) (best []proposal, price float64) {
	const horizon = 20 // steps taken to remain
	cachedPrice, least := c.cachedPrice(), float64(c.Policy.tuning().batch)
	from := cachedFrom(w, now)
	var bestGain, saved, rent, tail float64
	for i, p := range slices.Backward(proposals) {
		saving := float64(llm.Tokens(p.saving()))
		if i == len(proposals)-1 {
			tail = max(0, from[p.entry]-saving)
		}
		saved += saving
		rent += cachedPrice * saving * float64(now-1-p.step.N)
		lost := from[w.StaysCached(p.entry)]
		extra := lost - saved - cachedPrice*lost
		gain := cachedPrice*saved*horizon - extra
		ripe := saved >= least && rent >= ease*(1-cachedPrice)*tail
		if ripe && gain > bestGain && extra <= c.ledger.balance {
			best, price, bestGain = proposals[i:], extra, gain
		}
	}
	return best, price
}

// cachedFrom returns, for each entry, the tokens from there on that the last request left in the cache.
func cachedFrom(w *window.Window, now int) []float64 {
	from := make([]float64, len(w.Entries)+1)
	for i, e := range slices.Backward(w.Entries) {
		from[i] = from[i+1]
		if e.Step < now {
			from[i] += float64(e.Tokens)
		}
	}
	return from
}
