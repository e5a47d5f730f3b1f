package catalogue

import (
	"cmp"
	"math"
	"strings"

	"charm.land/catwalk/pkg/catwalk"

	"retake/recordings"
)

// A Price is what a model costs, in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`  // Input if zero
	CacheWrite float64 `json:"cache_write"` // Input if zero
	Long       *Tier   `json:"long_context,omitempty"`
}

// A Tier is the price of the whole of a request that has more than Above tokens.
type Tier struct {
	Above int `json:"above"`
	Price
}

// Cost returns what a reply cost, in US dollars.
func (p Price) Cost(u recordings.Usage) float64 {
	if p.Long != nil && u.Input > p.Long.Above {
		p = p.Long.Price
	}
	plain := max(0, u.Input-u.Cached-u.CacheWrites)
	return (float64(plain)*p.Input +
		float64(u.Cached)*cmp.Or(p.CacheRead, p.Input) +
		float64(u.CacheWrites)*cmp.Or(p.CacheWrite, p.Input) +
		float64(u.Output)*p.Output) / 1e6
}

func priceOf(m catwalk.Model) *Price {
	if m.CostPer1MIn <= 0 && !strings.HasSuffix(m.ID, ":free") {
		return nil // Catwalk writes 0 for a subscription, and for what it does not know
	}
	p := Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: m.CostPer1MIn, CacheWrite: max(m.CostPer1MIn, m.CostPer1MInCached)}
	// Catwalk's entries put a read's price in either field, but it is always below the input's.
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if 0 < cached && cached < p.Input {
			p.CacheRead = cached
		}
	}
	price := p.times(1, 1)
	if above := longContext(m); above > 0 {
		price.Long = &Tier{Above: above, Price: p.times(2, 1.5)}
	}
	return &price
}

// times scales a price, and rounds away the noise of floating point.
func (p Price) times(input, output float64) Price {
	round := func(dollars float64) float64 { return math.Round(dollars*1e6) / 1e6 }
	return Price{
		Input: round(p.Input * input), Output: round(p.Output * output),
		CacheRead: round(p.CacheRead * input), CacheWrite: round(p.CacheWrite * input),
	}
}

// openAIPrompt is the longest prompt that GPT-5 and its successors take at their usual price.
const openAIPrompt = 272_000

// longContext returns the size past which a model's maker charges twice for
// input and half as much again for output, or 0. Catwalk has no such tiers.
func longContext(m catwalk.Model) int {
	name := undated(m.ID[strings.LastIndexByte(m.ID, '/')+1:])
	switch {
	case m.ContextWindow < 1_000_000:
		return 0
	case openAI5(name):
		return openAIPrompt
	case strings.HasPrefix(name, "gemini-") && strings.Contains(name, "-pro"),
		name == "claude-sonnet-4", name == "claude-sonnet-4-5", name == "claude-sonnet-4.5":
		return 200_000
	}
	return 0
}

// openAI5 reports whether a model is GPT-5 or a successor.
func openAI5(id string) bool {
	version, ok := strings.CutPrefix(strings.TrimPrefix(id, "openai/"), "gpt-")
	return ok && strings.IndexAny(version, "56789") == 0
}
