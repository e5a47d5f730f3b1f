package formats

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"retake/recordings"
)

// A piPrompt is the prompt and the tools, which pi's system messages patch.
// Branches share one, so it is replaced and never changed.
type piPrompt struct {
	base     string
	order    []string
	sections map[string]string
	tools    []recordings.Tool
}

// piSections holds a patch's sections in the file's order. An empty one is removed.
type piSections []struct{ name, text string }

func (s *piSections) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		var section struct{ name, text string }
		key, _ := decoder.Token() // the caller has checked the syntax
		section.name, _ = key.(string)
		_ = decoder.Decode(&section.text) // null leaves it empty
		*s = append(*s, section)
	}
	return nil
}

func (p *piPrompt) patched(text string, m *piMessage) *piPrompt {
	next := &piPrompt{base: paragraphs(p.base, text), order: slices.Clone(p.order), sections: map[string]string{}}
	maps.Copy(next.sections, p.sections)
	for _, section := range m.Sections {
		if _, known := next.sections[section.name]; !known {
			next.order = append(next.order, section.name)
		}
		next.sections[section.name] = section.text
	}
	gone := map[string]bool{}
	for _, tool := range slices.Concat(m.ToolsRemoved, m.ToolsAdded) {
		gone[tool.Name] = true
	}
	next.tools = slices.DeleteFunc(slices.Clone(p.tools), func(tool recordings.Tool) bool { return gone[tool.Name] })
	next.tools = append(next.tools, toolsOf(m.ToolsAdded)...)
	return next
}

func (p *piPrompt) text() string {
	texts := []string{p.base}
	for _, name := range p.order {
		texts = append(texts, p.sections[name])
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
