package compress

import (
	"cmp"

	"retake/internal/llm/catalogue"
)

// Prices are what a provider charges for a token of a request, in any one unit.
// The zero value takes a cached token to cost a tenth of a new one.
type Prices struct {
	Input      float64
	CacheWrite float64 // of a new token, if caching it costs more than Input
	CacheRead  float64 // the same as Input where there is no cache
}

// cached returns what a cached token costs, as a share of a new one.
func (p Prices) cached() float64 {
	fresh := cmp.Or(p.CacheWrite, p.Input)
	if fresh <= 0 || p.CacheRead <= 0 {
		return 0.1
	}
	return min(1, p.CacheRead/fresh)
}

// PricesOf returns a model's prices, or the zero value for one that has none.
func PricesOf(p *catalogue.Price) Prices {
	if p == nil {
		return Prices{}
	}
	return Prices{Input: p.Input, CacheWrite: p.CacheWrite, CacheRead: p.CacheRead}
}
