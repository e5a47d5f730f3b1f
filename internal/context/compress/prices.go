package compress

import "cmp"

// cachedPrice returns what a cached token costs, as a share of a new one.
func (c *Compactor) cachedPrice() float64 {
	const usual = 0.1
	if c.Price == nil {
		return usual
	}
	fresh := cmp.Or(c.Price.CacheWrite, c.Price.Input)
	if fresh <= 0 || c.Price.CacheRead <= 0 {
		return usual
	}
	return min(1, c.Price.CacheRead/fresh)
}
