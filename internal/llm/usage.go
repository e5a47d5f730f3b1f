package llm

import (
	"errors"

	"retake/recordings"
)

// wireUsage has the counts under each name that servers give them.
type wireUsage struct {
	Prompt        int         `json:"prompt_tokens"`
	Completion    int         `json:"completion_tokens"`
	Input         int         `json:"input_tokens"`
	Output        int         `json:"output_tokens"`
	Total         int         `json:"total_tokens"`
	CacheHits     int         `json:"prompt_cache_hit_tokens"`
	PromptDetails inputDetail `json:"prompt_tokens_details"`
	InputDetails  inputDetail `json:"input_tokens_details"`
	CacheReads    int         `json:"cache_read_input_tokens"` // Messages counts these two apart from the input
	CacheWrites   int         `json:"cache_creation_input_tokens"`
	Cost          any         `json:"cost"`
	OwnKey        bool        `json:"is_byok"`
	Costs         struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// input returns the whole prompt's count, or 0 if there is none.
func (u *wireUsage) input() int {
	switch {
	case u == nil:
		return 0
	case u.Prompt > 0:
		return u.Prompt
	}
	return u.Input + u.CacheReads + u.CacheWrites
}

type inputDetail struct {
	Cached int `json:"cached_tokens"`
	Writes int `json:"cache_write_tokens"`
}

// account returns what a reply cost: the server's counts or else an estimate,
// and the server's charge if it names one.
func account(u *wireUsage, sentTokens, receivedBytes int) *recordings.Usage {
	usage := &recordings.Usage{Input: sentTokens, Output: Tokens(receivedBytes), Estimated: true}
	if input := u.input(); input > 0 {
		usage = &recordings.Usage{
			Input:  input,
			Cached: min(input, max(0, u.CacheHits, u.CacheReads, u.PromptDetails.Cached, u.InputDetails.Cached)),
			Output: max(0, u.Completion, u.Output, u.Total-input), // Gemini counts thoughts only in the total
		}
		usage.CacheWrites = min(input-usage.Cached, max(0, u.CacheWrites, u.PromptDetails.Writes, u.InputDetails.Writes))
		usage.Cost = u.charge()
	}
	return usage
}

// charge returns what the server says that a reply cost, or nil. With the user's
// own key at OpenRouter, the cost is only a fee, and the upstream bills the
// rest. Otherwise the upstream's part is within it.
func (u *wireUsage) charge() *float64 {
	cost, ok := u.Cost.(float64)
	if !ok || cost < 0 {
		return nil
	}
	if u.OwnKey && u.Costs.Upstream <= 0 {
		return nil // the list price is nearer than the fee
	}
	if u.OwnKey || cost < u.Costs.Upstream/2 {
		cost += u.Costs.Upstream
	}
	return &cost
}

// A tab is what the tries of one request have cost. A reply that is thrown away is still billed.
type tab float64

// add puts the earlier tries' cost on this one's.
func (t *tab) add(usage *recordings.Usage) {
	if usage.Cost == nil {
		return
	}
	*usage.Cost += float64(*t)
	if !usage.Estimated {
		*t = tab(*usage.Cost)
	}
}

// A billed error is that of a request which cost something all the same.
type billed struct {
	error
	tab tab
}

func (b billed) Unwrap() error { return b.error }

// bill puts the tries' cost on the error that ends them.
func (t tab) bill(err error) error {
	if t == 0 {
		return err
	}
	return billed{err, t + tabOf(err)}
}

func tabOf(err error) tab {
	b, _ := errors.AsType[billed](err)
	return b.tab
}

// Wasted returns what a failed request's dropped replies cost, or nil.
func Wasted(err error) *recordings.Usage {
	if tabOf(err) == 0 {
		return nil
	}
	return &recordings.Usage{Cost: new(float64(tabOf(err)))}
}
