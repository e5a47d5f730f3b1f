package compress

import (
	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/recordings"
)

// A ledger compares what a conversation has cost with what it would have cost
// uncompressed, in new tokens. Ageing spends only what is in the ledger, so a
// session that ends before a batch has repaid itself is hardly the dearer.
type ledger struct {
	steps   int // those entered
	size    int // of the last request
	spared  int // tokens that each request is shorter by
	balance float64
}

// enter adds the request that is about to be made.
func (l *ledger) enter(t *recordings.Timeline, w *window.Window, cachedPrice float64) {
	// overdraft is how much dearer than no compression a session may become.
	const overdraft = 0.04
	l.steps = min(l.steps, t.Last().N)
	for _, step := range t.Steps[l.steps+1:] {
		cut := 0
		for _, action := range step.Actions {
			if r := action.Result; r != nil {
				cut += max(0, r.RawTokens-llm.Tokens(len(r.Sent)))
			}
		}
		saved := float64(cut) + cachedPrice*float64(l.spared)
		paid := float64(max(0, w.Tokens-l.size)) + cachedPrice*float64(l.size)
		l.balance += saved + overdraft*(saved+paid)
		l.steps, l.size, l.spared = step.N, w.Tokens, l.spared+cut
	}
}

// spend enters a batch and its price.
func (l *ledger) spend(batch []proposal, price float64) {
	l.balance -= price
	for _, p := range batch {
		saving := llm.Tokens(p.saving())
		l.size -= saving
		// Many providers discard old thoughts, so shrinking one may spare nothing.
		if p.kind != recordings.PartThought {
			l.spared += saving
		}
	}
}
