package llm

import (
	"slices"
	"strings"
)

// The types of a response's items.
const (
	itemReasoning = "reasoning"
	itemMessage   = "message"
	itemCall      = "function_call"
	// itemCustomCall is a call with plain text for arguments. Only other clients have such tools.
	itemCustomCall = "custom_tool_call"
)

// A place is where an item stood in a response. It holds none of a message's
// words, so that the log has them once, and masking them leaves it true.
type place struct {
	Type       string `json:"type"`
	Phase      string `json:"phase,omitempty"`      // of a message: commentary or final_answer
	Paragraphs int    `json:"paragraphs,omitempty"` // how much of the reply's text is that message's

	text string // of a message
	n    int    // the item's index among those of its type
}

const paragraphBreak = "\n\n"

// layout returns a reply's items in the order in which they came or, if the
// reply has changed since, in the usual one.
func (o opaque) layout(text string, calls int) []place {
	var paragraphs []string
	if text != "" {
		paragraphs = strings.Split(text, paragraphBreak)
	}
	places := slices.Clone(o.Places)
	if !o.fits(len(paragraphs), calls) {
		places = usualPlaces(len(o.Items), o.Phase, len(paragraphs), calls)
	}
	seen := map[string]int{}
	for i := range places {
		p := &places[i]
		p.text, paragraphs = strings.Join(paragraphs[:p.Paragraphs], paragraphBreak), paragraphs[p.Paragraphs:]
		p.n = seen[p.Type]
		seen[p.Type]++
	}
	return places
}

// fits reports whether the places account for exactly the reply's parts.
func (o opaque) fits(paragraphs, calls int) bool {
	thoughts := len(o.Items)
	for _, p := range o.Places {
		if p.Paragraphs < 0 || p.Paragraphs > paragraphs {
			return false
		}
		paragraphs -= p.Paragraphs
		switch p.Type {
		case itemReasoning:
			thoughts--
		case itemCall:
			calls--
		}
	}
	return thoughts == 0 && paragraphs == 0 && calls == 0
}

// usualPlaces is the reasoning, then one message, then the calls.
func usualPlaces(thoughts int, phase string, paragraphs, calls int) []place {
	places := slices.Repeat([]place{{Type: itemReasoning}}, thoughts)
	if paragraphs > 0 {
		places = append(places, place{Type: itemMessage, Phase: phase, Paragraphs: paragraphs})
	}
	return append(places, slices.Repeat([]place{{Type: itemCall}}, calls)...)
}
