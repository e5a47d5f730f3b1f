package llm

// Tokens estimates how many tokens a text of this many bytes takes. A real
// tokenizer would add megabytes and fit one model family; the harness corrects
// this guess by the provider's own counts.
func Tokens(bytes int) int { return (bytes*10 + 35) / 36 }

// Tokens estimates the message's size, with its framing.
func (m *Message) Tokens() int {
	const framing, image = 16, 1600 // bytes; tokens of a screenshot
	size := framing + len(m.Content) + len(m.Thought)
	for _, call := range m.Calls {
		size += framing + len(call.Tool) + len(call.Args)
	}
	return Tokens(size) + image*len(m.Images)
}
