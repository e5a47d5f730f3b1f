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

// A gptRequest is a request for one of OpenAI's models, as far as OpenAI's rules look at it.
type gptRequest struct {
	Model, Instructions string
	Tools               json.RawMessage
	Key                 string                `json:"prompt_cache_key"`
	Cache               struct{ Mode string } `json:"prompt_cache_options"`
	Store               *bool
	Input, Messages     blocks

	prompt []gptItem
}

// A gptItem is one message or other item of the prompt.
type gptItem struct {
	digest string // of the prompt up to its end
	tokens int    // likewise
	marked bool   // it has a breakpoint
	ending bool   // the server may put a breakpoint of its own here
}

var (
	gptModel = regexp.MustCompile(`^(openai/)?gpt-\d`)
	// Older models take no breakpoints, and find any prefix that they have seen.
	olderGPT = regexp.MustCompile(`gpt-([34]|5(\.[0-5])?(-|$))`)

	gptShared = `model stream stream_options tools tool_choice parallel_tool_calls temperature top_p top_logprobs store metadata user
		safety_identifier service_tier prompt_cache_key prompt_cache_options prompt_cache_retention `
	gptFields = map[string][]string{
		llm.Chat: strings.Fields(gptShared + `messages max_tokens max_completion_tokens reasoning_effort verbosity response_format
			seed stop n logprobs logit_bias frequency_penalty presence_penalty`),
		llm.Responses: strings.Fields(gptShared + `input instructions include max_output_tokens max_tool_calls reasoning text truncation
			previous_response_id context_management client_metadata`),
	}
)

// readGPT returns the request, or what OpenAI's server would say against it.
func readGPT(req Request, api string) (*gptRequest, error) {
	var fields map[string]json.RawMessage
	g := &gptRequest{}
	if err := cmp.Or(json.Unmarshal(req.Body, &fields), json.Unmarshal(req.Body, g)); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(gptFields[api], name) {
			return nil, fmt.Errorf("unknown parameter: '%s'", name)
		}
	}
	if len(g.Key) > 64 {
		return nil, errors.New("invalid 'prompt_cache_key': string too long")
	}
	last := gptItem{digest: g.Model + g.Key + g.Instructions + string(g.Tools), tokens: llm.Tokens(len(g.Instructions) + len(g.Tools))}
	for i, item := range append(g.Input, g.Messages...) {
		marked, err := g.check(item)
		if err != nil {
			return nil, fmt.Errorf("input[%d]: %w", i, err)
		}
		text := toJSON(item)
		last = gptItem{digest: llm.Hash([]byte(last.digest + text)), tokens: last.tokens + llm.Tokens(len(text)), marked: marked}
		last.ending = item["role"] == "user" || item["role"] == "tool" || item["type"] == "function_call_output"
		g.prompt = append(g.prompt, last)
	}
	return g, nil
}

// check takes an item's breakpoint out, and reports whether it had one.
func (g *gptRequest) check(item object) (marked bool, _ error) {
	const field = "prompt_cache_breakpoint"
	parts, _ := item["content"].([]any)
	if output, ok := item["output"].([]any); ok {
		parts = output
	}
	for _, p := range parts {
		part, _ := p.(object)
		marked = marked || part[field] != nil
		delete(part, field)
	}
	unstored := g.Store != nil && !*g.Store
	switch {
	case marked && olderGPT.MatchString(g.Model):
		return false, errors.New(field + " is not supported on this model")
	case item[field] != nil, marked && g.Input != nil && item["role"] == "assistant":
		return false, errors.New("unknown parameter: '" + field + "'")
	case !slices.Contains([]any{nil, "commentary", "final_answer"}, item["phase"]):
		return false, fmt.Errorf("invalid value for 'phase': %v", item["phase"])
	case item["type"] == "reasoning" && item["encrypted_content"] == nil && unstored:
		return false, fmt.Errorf("item with id '%v' not found, since items are not kept when store is false", item["id"])
	}
	return marked, nil
}
