// Package compress decides how much of a session the model is sent.
//
// A [Reducer] shortens a call's output as it arrives. A [Compactor] later
// shrinks old steps to digests, and summarises the oldest when the window
// fills. Both only propose text: the log records what was sent and keeps the
// originals, and every cut leaves a mark that says how to recall it.
package compress

import (
	"cmp"
	"fmt"
)

// A Policy says how hard to compress. The zero value acts as [Auto].
type Policy string

// The policies.
const (
	Auto Policy = "auto"
	Lean Policy = "lean" // for small windows
	Off  Policy = "off"  // cuts only what cannot fit the window
)

// ParsePolicy reads a policy's name. The empty name means [Auto].
func ParsePolicy(name string) (Policy, error) {
	switch p := cmp.Or(Policy(name), Auto); p {
	case Auto, Lean, Off:
		return p, nil
	}
	return "", fmt.Errorf("unknown compression policy %q; use auto, lean or off", name)
}

// DefaultWindow is the context window, in tokens, of a model that states none.
const DefaultWindow = 128_000

// tuning is all that auto and lean differ in.
type tuning struct {
	output int // bytes sent of a command that succeeded
	answer int // or up to these, if it then goes whole; see [spareAnswer]

	patience float64 // see [lease]
	grain    grain

	batch int // the fewest tokens that a batch saves, which keeps batches rare
}

func (p Policy) tuning() tuning {
	if p == Lean {
		return tuning{output: 3000, patience: 0.05, grain: grain{phrase: 60, detail: 50}, batch: 1500}
	}
	return tuning{output: 6000, answer: 44_000, patience: 1, grain: grain{phrase: 90, detail: 90}, batch: 5000}
}

// bytesIn is the inverse of llm.Tokens.
func bytesIn(tokens int) int { return tokens * 36 / 10 }
