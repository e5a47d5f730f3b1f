package wrap

import (
	"context"

	"retake/harness"
	"retake/recordings"
)

// compacting logs the last step's results from a request for a summary, since no later one may have them.
func (x *exchange) compacting(ctx context.Context) error {
	o, news := x.thread.lastResults(x.read)
	if !news {
		return nil
	}
	if x.proxy.Replay != nil {
		o.Repeated, _ = x.proxy.Replay.recall(x, o.Results)
	}
	corrections, err := x.thread.driver.Observe(ctx, o)
	x.correct(corrections)
	return err
}

// lastResults returns the results that end a request, and whether they follow a newer turn than the thread has seen.
func (t *thread) lastResults(read Reading) (o harness.Observation, news bool) {
	fresh, turns := afterLastTurn(read.Messages)
	t.mu.Lock()
	defer t.mu.Unlock()
	o = harness.Observation{Settings: t.settings, Results: resultsIn(fresh)}
	news = turns > t.turns && len(o.Results) > 0
	if news {
		t.turns = turns
	}
	return o, news
}

// aside logs a reply that is no step. A summary counts once the agent's conversation has shrunk.
func (t *thread) aside(line Line, o harness.Offer) {
	t.driver.Aside(string(line), o)
	if line != Compaction || o.Reply.Text == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.summary = &recordings.Summary{Text: o.Reply.Text, Model: o.Reply.Model}
}
