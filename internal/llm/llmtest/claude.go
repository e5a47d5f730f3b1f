package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"retake/internal/llm"
)

// A claudeRequest is a request to the Messages API, as far as Anthropic's rules look at it.
type claudeRequest struct {
	Model       string
	MaxTokens   int `json:"max_tokens"`
	Temperature *float64
	TopP        *float64 `json:"top_p"`
	Thinking    struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
	Output   struct{ Effort string } `json:"output_config"`
	Tools    []object
	System   blocks
	Messages []struct {
		Role    string
		Content blocks
	}

	prompt []promptBlock
}

// blocks is a turn's content, for which a string may stand.
type blocks []object

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{"type": "text", "text": text}}
		return nil
	}
	return json.Unmarshal(data, (*[]object)(b))
}

// A promptBlock is one block of the prompt: the tools, then the system prompt, then the turns.
type promptBlock struct {
	object
	path, role    string
	before, after string // digests of the prompt without and with it
	tokens        int    // up to its end
	marked        bool
}

func (b promptBlock) field(name string) string {
	text, _ := b.object[name].(string)
	return text
}

var (
	claudeFields = strings.Fields(`model max_tokens messages system tools tool_choice stream thinking output_config temperature top_p top_k
		stop_sequences metadata cache_control service_tier context_management`)
	// Older models think only within a budget, take no effort, and sign no prefix.
	olderClaude = regexp.MustCompile(`^claude-(3|\w+-4-[015]\b)`)
	callID      = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
)

// readClaude returns the request, or what Anthropic's server would say against it.
func readClaude(req Request) (*claudeRequest, error) {
	if req.Header.Get("Anthropic-Version") == "" {
		return nil, errors.New("anthropic-version: header is required")
	}
	var fields map[string]json.RawMessage
	c := &claudeRequest{}
	if err := cmp.Or(json.Unmarshal(req.Body, &fields), json.Unmarshal(req.Body, c)); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(claudeFields, name) {
			return nil, fmt.Errorf("%s: Extra inputs are not permitted", name)
		}
	}
	c.add("tools", "", c.Tools)
	c.add("system", "", c.System)
	for i, turn := range c.Messages {
		c.add(fmt.Sprintf("messages.%d.content", i), turn.Role, turn.Content)
	}
	return c, cmp.Or(c.checkSettings(), c.checkTurns(), c.checkBlocks())
}

func (c *claudeRequest) add(path, role string, list []object) {
	for i, fields := range list {
		last := c.end()
		b := promptBlock{object: fields, path: fmt.Sprint(path, ".", i), role: role, before: last.after, marked: fields["cache_control"] != nil}
		delete(fields, "cache_control")
		text := toJSON(fields)
		b.after, b.tokens = llm.Hash([]byte(b.before+role+text)), last.tokens+llm.Tokens(len(text))
		c.prompt = append(c.prompt, b)
	}
}

// end returns the prompt's last block.
func (c *claudeRequest) end() promptBlock {
	if len(c.prompt) == 0 {
		return promptBlock{}
	}
	return c.prompt[len(c.prompt)-1]
}

func (c *claudeRequest) checkSettings() error {
	older, kind := olderClaude.MatchString(c.Model), c.Thinking.Type
	most := 128_000
	if older {
		most = 64_000
	}
	switch {
	case c.MaxTokens < 1:
		return errors.New("max_tokens: Field required")
	case c.MaxTokens > most:
		return fmt.Errorf("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", c.MaxTokens, most, c.Model)
	case older && kind == "adaptive":
		return errors.New("adaptive thinking is not supported on this model")
	case older && c.Output.Effort != "":
		return errors.New("this model does not support the effort parameter")
	case !older && (kind == "enabled" || kind == "disabled"):
		return fmt.Errorf(`"thinking.type.%s" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort"`, kind)
	case kind == "enabled" && (c.Thinking.Budget < 1024 || c.Thinking.Budget >= c.MaxTokens):
		return errors.New("`max_tokens` must be greater than `thinking.budget_tokens`, which must be at least 1024")
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, c.Output.Effort):
		return errors.New("output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'")
	case !older && c.Temperature != nil:
		return errors.New("`temperature` is deprecated for this model")
	case !older && c.TopP != nil:
		return errors.New("`top_p` is deprecated for this model")
	case kind == "enabled" && c.Temperature != nil && *c.Temperature != 1:
		return errors.New("`temperature` may only be set to 1 when thinking is enabled")
	case c.Temperature != nil && c.TopP != nil:
		return errors.New("`temperature` and `top_p` cannot both be specified for this model")
	}
	return nil
}

func (c *claudeRequest) checkTurns() error {
	for i, turn := range c.Messages {
		if len(turn.Content) == 0 {
			return fmt.Errorf("messages.%d: all messages must have non-empty content", i)
		}
	}
	role := c.end().role
	if role != "user" && role != "system" {
		return errors.New("messages: the conversation must end with a user message")
	}
	return nil
}

func (c *claudeRequest) checkBlocks() error {
	marks, ids := 0, map[string]bool{}
	for _, b := range c.prompt {
		if fault := c.fault(b); fault != "" {
			return fmt.Errorf("%s: %s", b.path, fault)
		}
		if id := b.field("id"); id != "" {
			if ids[id] {
				return fmt.Errorf("%s: `tool_use` ids must be unique", b.path)
			}
			ids[id] = true
		}
		if b.marked {
			marks++
		}
	}
	if marks > mostMarks {
		return fmt.Errorf("a maximum of %d blocks with cache_control may be provided. Found %d", mostMarks, marks)
	}
	return nil
}

// fault returns what is wrong with one block, or "".
func (c *claudeRequest) fault(b promptBlock) string {
	kind := b.field("type")
	thinking := kind == "thinking" || kind == "redacted_thinking"
	source, _ := b.object["source"].(object)
	schema, _ := b.object["input_schema"].(object)
	_, hasInput := b.object["input"].(object)
	switch {
	case kind == "" && schema["type"] != "object":
		return "input_schema.type: Input should be 'object'"
	case cmp.Or(schema["anyOf"], schema["oneOf"], schema["allOf"]) != nil:
		return "input_schema does not support oneOf, allOf, or anyOf at the top level"
	case kind == "text" && strings.TrimSpace(b.field("text")) == "":
		return "text content blocks must contain non-whitespace text"
	case kind == "tool_use" && (!hasInput || !callID.MatchString(b.field("id"))):
		return "a tool_use needs an object as its input, and an id that matches " + callID.String()
	case source["type"] == "base64" && kind == "image" && !slices.Contains([]any{"image/jpeg", "image/png", "image/gif", "image/webp"}, source["media_type"]):
		return "source.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'"
	case thinking && b.marked:
		return "cache_control: Extra inputs are not permitted"
	case thinking && b.field("signature")+b.field("data") != c.sign(b.before, b.field("thinking")):
		return "Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove the block"
	case kind == "tool_result":
		return c.resultFault(b)
	}
	return ""
}

func (c *claudeRequest) resultFault(result promptBlock) string {
	content, _ := result.object["content"].([]any)
	for _, part := range content {
		fields, _ := part.(object)
		if result.object["is_error"] == true && fields["type"] != "text" {
			return "all content must be type `text` if `is_error` is true"
		}
		if fault := c.fault(promptBlock{object: fields}); fault != "" {
			return fault
		}
	}
	return ""
}

// sign returns the signature of thinking that follows a prefix.
func (c *claudeRequest) sign(prefix, thinking string) string {
	if olderClaude.MatchString(c.Model) {
		prefix = ""
	}
	return llm.Hash([]byte(prefix + thinking))
}

// signed returns a reply's thinking as a log keeps it.
func (c *claudeRequest) signed(r Reply) json.RawMessage {
	var thinking []object
	if r.thought != "" {
		thinking = append(thinking, object{"type": "thinking", "thinking": r.thought, "signature": c.sign(c.end().after, r.thought)})
	}
	if r.redacted {
		after := claudeRequest{prompt: slices.Clip(c.prompt)}
		after.add("", "assistant", thinking)
		thinking = append(thinking, object{"type": "redacted_thinking", "data": c.sign(after.end().after, "")})
	}
	return json.RawMessage(toJSON(object{"blocks": thinking}))
}
