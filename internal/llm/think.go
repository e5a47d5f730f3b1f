package llm

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// splitThought separates a thought in think tags from the text after it. Some
// chat templates put the opening tag in the prompt; if bare is set, a closing
// tag that is not quoted is enough.
func splitThought(whole string, bare bool) (thought, text string) {
	if rest, ok := strings.CutPrefix(strings.TrimSpace(whole), thinkOpen); ok {
		thought, text, _ = strings.Cut(rest, thinkClose)
		return thought, strings.TrimSpace(text)
	}
	thought, text, found := strings.Cut(whole, thinkClose)
	quoted := strings.Count(thought, "`")%2 == 1 || strings.Contains(thought, thinkOpen) ||
		strings.Contains(thought, callOpen) || strings.Contains(thought, functionOpen)
	if found && !quoted && (bare || strings.TrimSpace(thought) == "") {
		return thought, strings.TrimSpace(text)
	}
	return "", whole
}

// A thinkFilter does the same for pieces as they arrive, holding back what may
// be the start of a tag. It cannot foresee a bare closing tag.
type thinkFilter struct {
	held              string
	thinking, talking bool
}

func (f *thinkFilter) next(piece string) Delta {
	if f.talking {
		return Delta{Text: piece}
	}
	f.held += piece
	if !f.thinking {
		start := strings.TrimLeft(f.held, " \t\r\n")
		if len(start) < len(thinkOpen) && strings.HasPrefix(thinkOpen, start) {
			f.held = start
			return Delta{}
		}
		f.held, f.thinking = strings.CutPrefix(start, thinkOpen)
		if !f.thinking {
			f.talking = true
			return f.flush()
		}
	}
	if thought, text, found := strings.Cut(f.held, thinkClose); found {
		*f = thinkFilter{talking: true}
		return Delta{Thought: thought, Text: text}
	}
	sure := len(f.held)
	at := strings.LastIndexByte(f.held, '<')
	if at >= 0 && strings.HasPrefix(thinkClose, f.held[at:]) {
		sure = at
	}
	thought := f.held[:sure]
	f.held = f.held[sure:]
	return Delta{Thought: thought}
}

// flush returns what was held back.
func (f *thinkFilter) flush() Delta {
	held := f.held
	f.held = ""
	if f.thinking {
		return Delta{Thought: held}
	}
	return Delta{Text: held}
}
