package llm

import "strconv"

// responsesWire is OpenAI's Responses API. Nothing is stored on the server:
// the reasoning comes back encrypted, and each request is whole.
type responsesWire struct{}

func (responsesWire) route(address, _ string) (string, map[string]string) {
	return address + "/responses", nil
}

func (responsesWire) head(b *body) {
	top := commonFields(b.Settings)
	top["store"] = "false"
	if !b.has(noOpaque) {
		top["include"] = `["reasoning.encrypted_content"]`
	}
	if prompt := systemPrompt(b.Settings); prompt != "" {
		top["instructions"] = quote(prompt)
	}
	if b.MaxTokens > 0 && !b.has(noMaxTokens) {
		top["max_output_tokens"] = strconv.Itoa(b.MaxTokens)
	}
	reasoning := new(writer).put("{")
	if b.Effort != "" && !b.has(noEffort) {
		reasoning.key("effort").string(b.Effort)
	}
	if !b.has(noSummary) {
		reasoning.key("summary").string("auto")
	}
	if text := string(reasoning.put("}").buf); text != "{}" {
		top["reasoning"] = text
	}
	// Strict is the default here, and would make every argument required.
	top["tools"] = toolList(b.Settings, `{"type":"function","strict":false`, "parameters", "}")
	b.open(top, "input")
}

func (f responsesWire) message(b *body, m *Message, _ bool) {
	switch m.Role {
	case Assistant:
		f.assistant(b, m)
	case Tool:
		b.comma().put(`{"type":"function_call_output"`).key("call_id").string(m.CallID).key("output")
		f.content(b, m)
	default:
		b.comma().put(`{"role":"user"`).key("content")
		f.content(b, m)
	}
}

func (responsesWire) tail(b *body) { b.put("]}") }

// content writes an item's last field, and closes the item.
func (responsesWire) content(b *body, m *Message) {
	if len(m.Images) == 0 {
		b.string(m.Content).put("}")
		return
	}
	b.put("[")
	for _, image := range m.Images {
		b.put(`{"type":"input_image","detail":"auto","image_url":`).string(image.url()).put("},")
	}
	b.put(`{"type":"input_text","text":`).string(m.Content).put("}]}")
}

func (responsesWire) assistant(b *body, m *Message) {
	kept := opaqueFor(b.Settings, m, m.Opaque)
	for _, item := range kept.Items {
		b.comma().put(object(item))
	}
	if m.Content != "" {
		b.comma().put(`{"type":"message","role":"assistant"`)
		if kept.Phase != "" {
			b.key("phase").string(kept.Phase)
		}
		if b.Encoder < 2 {
			b.put(`,"content":[{"type":"output_text","text":`).string(m.Content).put("}]}")
		} else { // OpenAI's types allow that list only in an item with an id
			b.key("content").string(m.Content).put("}")
		}
	}
	for _, call := range m.Calls {
		b.comma().put(`{"type":"function_call"`).key("call_id").string(call.ID)
		b.key("name").string(wireName(call.Tool)).key("arguments").string(object(call.Args)).put("}")
	}
}
