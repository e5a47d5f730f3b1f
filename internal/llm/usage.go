package llm

import (
	"fmt"

	"retake/recordings"
)

// wireUsage has the counts under each name that servers give them.
type wireUsage struct {
	Prompt        int         `json:"prompt_tokens"`
	Completion    int         `json:"completion_tokens"`
	Input         int         `json:"input_tokens"`
	Output        int         `json:"output_tokens"`
	Total         int         `json:"total_tokens"`
	CacheHits     int         `json:"prompt_cache_hit_tokens"`
	PromptDetails inputDetail `json:"prompt_tokens_details"`
	InputDetails  inputDetail `json:"input_tokens_details"`
	CacheReads    int         `json:"cache_read_input_tokens"` // Messages counts these two apart from the input
	CacheWrites   int         `json:"cache_creation_input_tokens"`
	Cost          any         `json:"cost"`
}

// input returns the whole prompt's count, or 0 if there is none.
func (u *wireUsage) input() int {
	switch {
	case u == nil:
		return 0
	case u.Prompt > 0:
		return u.Prompt
	}
	return u.Input + u.CacheReads + u.CacheWrites
}

type inputDetail struct {
	Cached int `json:"cached_tokens"`
	Writes int `json:"cache_write_tokens"`
}

// account returns what a reply cost: the server's counts or else an estimate,
// and the server's charge if it names one.
func account(u *wireUsage, sent, received int) *recordings.Usage {
	usage := &recordings.Usage{Input: Tokens(sent), Output: Tokens(received), Estimated: true}
	if input := u.input(); input > 0 {
		usage = &recordings.Usage{
			Input:  input,
			Cached: min(input, max(0, u.CacheHits, u.CacheReads, u.PromptDetails.Cached, u.InputDetails.Cached)),
			Output: max(0, u.Completion, u.Output, u.Total-input), // Gemini counts thoughts only in the total
		}
		usage.CacheWrites = min(input-usage.Cached, max(0, u.CacheWrites, u.PromptDetails.Writes, u.InputDetails.Writes))
		if cost, ok := u.Cost.(float64); ok && cost >= 0 {
			usage.Cost = &cost
		}
	}
	return usage
}

// SilentCut returns a warning if the server counted so much less than the
// estimated tokens sent that it must have dropped part of the prompt, or "".
func SilentCut(provider string, estimate int, usage *recordings.Usage) string {
	// The estimate can be wrong by half, and no server's window is under 2,000 tokens.
	if usage == nil || usage.Estimated || usage.Input < 2000 || estimate < usage.Input*5/2 {
		return ""
	}
	setting := "Raise the server's context length (in Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx)"
	if p := findPreset(provider); p != nil && p.windowSetting != "" {
		setting = "Raise " + p.windowSetting
	}
	return fmt.Sprintf("about %d tokens were sent but the server counted %d, so it probably cut the prompt. %s, or pass --context-window %d",
		estimate, usage.Input, setting, usage.Input)
}
