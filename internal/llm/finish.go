package llm

import (
	"strings"

	"retake/recordings"
)

// The finish reasons, as Chat Completions names them. Each wire puts its own in these words where it can.
const (
	finishStop        = "stop"
	finishCalls       = "tool_calls"
	finishLength      = recordings.FinishLength
	finishFiltered    = "content_filter"
	finishInterrupted = recordings.FinishInterrupted
)

// Parts of the reasons that servers give for a reply that is none.
const (
	filteredWords = "content_filter|safety|prohibited|blocklist|spii|sensitive|guardrail"
	// The next reply is a new sample, which may do better. Gemini puts a filter's name before these.
	unluckyWords = "malformed|recitation|unexpected_tool_call|too_many_tool_calls"
)

// verdict returns an error unless the reply ended in a way that is known to be
// normal. Taken as a reply, any other would end the turn as if the task were done.
func (d *draft) verdict() error {
	reason := strings.ToLower(d.finish)
	switch reason {
	case "": // receive has judged it
	case finishStop, "end_turn", "stop_sequence", "eos", "eos_token", "complete":
		d.finish = finishStop
	case finishCalls, "tool_call", "tool_use", "function_call":
		d.finish = finishCalls
		if !d.hasCalls() {
			return &Error{Cause: "the provider lost the model's call", Advice: "Try --text-calls, or another model", passing: true}
		}
	case recordings.FinishPaused:
		d.finish = reason
	case finishLength, "max_tokens", "max_output_tokens":
		d.finish = finishLength
	case "model_length", "model_context_window_exceeded":
		counts := account(d.usage, 0, 0)
		if counts.Output > counts.Input { // the reply ran away, and a smaller prompt would not help
			d.finish = finishLength
			return nil
		}
		return &TooLongError{Limit: counts.Input + counts.Output, Said: "the reply reached the end of the context window"}
	default:
		said := strings.TrimSuffix(d.finish+": "+d.why, ": ")
		if mentions(reason, filteredWords) && !mentions(reason, unluckyWords) {
			return &Error{Cause: "the provider's content filter stopped the reply", Said: said, Advice: "Reword the task, or choose another model"}
		}
		return &Error{Cause: "the provider gave up on the reply", Said: said, Advice: "Resume to try again, or choose another model", passing: true}
	}
	return nil
}

func (d *draft) hasCalls() bool {
	if len(d.calls) > 0 {
		return true
	}
	_, text := splitThought(d.text.String(), d.thought.Len() == 0)
	_, calls := recoverCalls(strings.TrimSpace(text), d.settings)
	return len(calls) > 0
}

// end takes in a chunk's finish reason. A "stop" in a later chunk does not undo it.
func (d *draft) end(reason string) {
	if d.finish == "" || reason != "" && reason != finishStop {
		d.finish = reason
	}
}
