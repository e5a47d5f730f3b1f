package llm

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"retake/recordings"
)

const (
	defaultMaxTokens = 32_000 // this API has no default of its own
	leastBudget      = 1024
)

// budgets stand in for an effort, on models that think only within a number of tokens.
var budgets = map[string]int{"minimal": leastBudget, "low": 4000, "medium": 10_000, "high": 20_000, "xhigh": 32_000, "max": 64_000}

// messagesWire is Anthropic's Messages API.
//
// The newer models sign their thinking together with all that came before it,
// and refuse a request in which that has changed. So a reply is logged with a
// digest of its prefix, and its thinking goes back only behind the same one.
type messagesWire struct{}

func (messagesWire) route(address, key string) (string, map[string]string) {
	headers := map[string]string{"anthropic-version": "2023-06-01"}
	if key != "" {
		headers["x-api-key"] = key
	}
	// Anthropic's own clients take a base URL without the /v1.
	return strings.TrimSuffix(address, "/v1") + "/v1/messages", headers
}

func (f messagesWire) head(b *body) {
	top, limit := commonFields(b.Settings), cmp.Or(b.MaxTokens, defaultMaxTokens)
	top["max_tokens"] = strconv.Itoa(limit)
	top["thinking"], top["output_config"] = f.effort(b, limit)
	top["tools"] = toolList(b.Settings, "{", "input_schema", "}")
	if prompt := systemPrompt(b.Settings); strings.TrimSpace(prompt) != "" {
		top["system"] = `[{"type":"text","text":` + quote(prompt) + cacheMark + "}]"
	}
	b.open(top, "messages")
	b.extendPrefix(fmt.Append(nil, top["tools"], top["system"], b.Reminder, b.has(freshThinking)))
}

// effort returns the fields thinking and output_config, either of which may be empty.
func (messagesWire) effort(b *body, limit int) (thinking, output string) {
	effort := b.Effort
	if b.has(noEffort) {
		effort = ""
	}
	budget := min(budgets[effort], limit*3/4)
	switch {
	case effort == "none":
		thinking, effort = `{"type":"disabled"}`, ""
	case b.has(thinkingBudget) && budget >= leastBudget:
		thinking, effort = fmt.Sprintf(`{"type":"enabled","budget_tokens":%d}`, budget), ""
	case b.has(thinkingBudget):
		effort = ""
	default: // unless asked, the newer models show nothing of their thoughts
		thinking = `{"type":"adaptive","display":"summarized"}`
	}
	if b.has(noThinking) {
		thinking = ""
	}
	if effort != "" {
		output = `{"effort":` + quote(strings.Replace(effort, "minimal", "low", 1)) + "}"
	}
	return thinking, output
}

// extendPrefix adds what was written to the digest of the prefix.
func (b *body) extendPrefix(written []byte) {
	digest := sha256.Sum256(append([]byte(b.prefix), written...))
	b.prefix = hex.EncodeToString(digest[:12])
}

func (f messagesWire) message(b *body, m *Message, cached bool) {
	start := len(b.buf)
	switch m.Role {
	case Assistant:
		f.assistant(b, m)
	case Tool:
		f.turn(b, User)
		b.comma().put(`{"type":"tool_result"`).key("tool_use_id").string(b.callID(m.CallID))
		if m.Failed && len(m.Images) == 0 { // an error may hold only text
			b.put(`,"is_error":true`)
		}
		b.key("content").put("[")
		f.content(b, m)
		b.put("]}")
	default:
		f.turn(b, User)
		f.content(b, m)
	}
	if !b.has(thinkingBudget) { // those models sign no prefix, and need their last thinking back
		b.extendPrefix(b.buf[start:])
	}
	if cached && m.Role != Assistant { // whose last block may be thinking, which takes no mark
		b.buf = b.buf[:len(b.buf)-len("}")]
		b.put(cacheMark + "}")
	}
}

func (f messagesWire) tail(b *body) {
	f.cue(b)
	b.put("]}]}")
}

// turn makes way for a block. A role's blocks in a row go into one turn, which is left open.
func (messagesWire) turn(b *body, role Role) {
	if b.turn != role {
		if b.turn != "" {
			b.put("]},")
		}
		b.put(`{"role":`).string(string(role)).put(`,"content":[`)
		b.turn = role
	}
}

// cue makes sure that the user has spoken last, as the server demands before a reply.
func (f messagesWire) cue(b *body) {
	if b.turn != User {
		f.turn(b, User)
		f.text(b, fillerText)
	}
}

func (f messagesWire) content(b *body, m *Message) {
	for _, image := range m.Images {
		b.comma().put(`{"type":"image","source":{"type":"base64"`).key("media_type").string(image.MediaType)
		b.key("data").string(image.base64()).put("}}")
	}
	f.text(b, m.Content)
}

// text writes a block, which the server refuses if it is blank.
func (messagesWire) text(b *body, text string) {
	if strings.TrimSpace(text) == "" {
		text = "(empty)"
	}
	b.comma().put(`{"type":"text","text":`).string(text).put("}")
}

// assistant writes a reply. If its thinking goes back, so do the order of its
// blocks, the server's ids for its calls, and the reminder that it followed.
func (f messagesWire) assistant(b *body, m *Message) {
	kept := opaqueFor(b.Settings, m, m.Opaque)
	if kept.Prefix != b.prefix {
		kept.Blocks = nil
	}
	if len(kept.Blocks) > 0 && b.Reminder != "" && !b.has(thinkingBudget) {
		f.turn(b, User)
		f.text(b, b.Reminder)
	}
	f.cue(b)
	f.turn(b, Assistant)
	b.callIDs = map[string]string{}
	unsaid, calls := strings.TrimSpace(m.Content) != "" || len(m.Calls) == 0, m.Calls
	for _, raw := range kept.Blocks {
		var place block
		_ = json.Unmarshal(raw, &place) // one that is damaged is left out
		switch {
		case place.signed():
			b.comma().put(object(raw))
		case place.Type == "text" && unsaid:
			f.text(b, m.Content)
			unsaid = false
		case place.Type == "tool_use" && len(calls) > 0:
			b.callIDs[calls[0].ID] = place.ID
			f.call(b, calls[0])
			calls = calls[1:]
		}
	}
	if unsaid {
		f.text(b, m.Content)
	}
	for _, call := range calls {
		f.call(b, call)
	}
}

func (messagesWire) call(b *body, call recordings.Call) {
	b.comma().put(`{"type":"tool_use"`).key("id").string(b.callID(call.ID))
	b.key("name").string(wireName(call.Tool)).key("input").put(object(call.Args)).put("}")
}

// callID returns the id under which a call of the last reply is sent.
func (b *body) callID(ours string) string { return wireName(cmp.Or(b.callIDs[ours], ours)) }
