package compress

import (
	"cmp"
	"context"

	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/internal/llm/catalogue"
	"retake/recordings"
)

// A Compactor keeps one conversation small. It is not safe for concurrent use,
// but for [Compactor.Condense].
type Compactor struct {
	Policy Policy
	Price  *catalogue.Price // of the session's model; nil if it is not known
	// Model writes summaries, with these Settings. Without it, or if it fails,
	// a list of the steps stands in.
	Model     llm.Model
	Settings  *recordings.Settings
	Guideline string // how to summarise; [Guideline] if empty

	ledger  ledger
	weighed int                        // the window's tokens when ageing was last considered
	uses    map[*recordings.Action]use // saves parsing the calls in the window again
}

// A Budget is the room that a request has.
type Budget struct {
	Window int     // in tokens; [DefaultWindow] if 0
	Scale  float64 // the provider's count of tokens over our estimate; 1 if 0
	Force  bool    // summarise now, because a person asked
	Focus  string  // what that person wants of the summary
}

// tokens returns the window in estimated tokens.
func (b Budget) tokens() int {
	return int(float64(cmp.Or(b.Window, DefaultWindow)) / cmp.Or(b.Scale, 1))
}

// limit returns the size at which the window counts as full. The rest is for
// the reply, and for the error of the estimate.
func (b Budget) limit(settings *recordings.Settings) int {
	reserve := b.tokens() / 5
	if settings != nil {
		reserve = max(reserve, min(settings.MaxTokens, b.tokens()/2))
	}
	return b.tokens() - reserve
}

// Next returns the compaction to log before the next request, which is nearly
// always none. The window must be up to date with the timeline.
func (c *Compactor) Next(ctx context.Context, t *recordings.Timeline, w *window.Window, b Budget) *recordings.Compaction {
	c.weighed = min(c.weighed, w.Tokens) // after a rewind
	var compaction *recordings.Compaction
	c.ledger.enter(t, w, c.cachedPrice())
	if b.Force || w.Tokens > b.limit(t.Settings) {
		compaction = c.makeRoom(ctx, t, w, b)
	} else if c.due(w) {
		compaction = c.age(t, w, b)
	}
	if compaction != nil {
		c.weighed = compaction.After
	}
	return compaction
}

// due reports whether to weigh ageing again. That takes time in proportion to
// the window, so it waits until the window has grown in proportion too.
func (c *Compactor) due(w *window.Window) bool {
	if c.Policy == Off || w.Tokens-c.weighed < max(500, c.weighed/40) {
		return false
	}
	c.weighed = w.Tokens
	return true
}

// masking returns the compaction that puts the proposals into effect, or nil.
func masking(reason recordings.Reason, w *window.Window, proposals []proposal) *recordings.Compaction {
	if len(proposals) == 0 {
		return nil
	}
	compaction := &recordings.Compaction{Reason: reason, Before: w.Tokens}
	saved := 0
	for _, p := range proposals {
		compaction.Masks, saved = append(compaction.Masks, p.mask(p.digest)), saved+p.saving()
	}
	compaction.After = w.Tokens - llm.Tokens(saved)
	return compaction
}
