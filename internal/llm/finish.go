package llm

// The finish reasons, as Chat Completions names them. Each wire puts its own in these words where it can.
const (
	finishStop        = "stop"
	finishCalls       = "tool_calls"
	finishLength      = "length"
	finishFiltered    = "content_filter"
	finishInterrupted = "interrupted"
)

// verdict returns an error if the reply ended in a way that makes it none.
// Taken as a reply, it would end the turn as if the task were done.
func (d *draft) verdict() error {
	switch d.finish {
	case finishFiltered:
		return &Error{Cause: "the provider's content filter stopped the reply", Said: d.why, Advice: "Reword the task, or choose another model"}
	case "model_context_window_exceeded":
		return &Error{Cause: "the reply was cut off", Said: "the reply reached the end of the context window"} // which reads as too long
	case "pause_turn", "schema_enforcement_failed":
		return &Error{Cause: "the provider gave up on the reply", Said: d.finish, Advice: "Try again later", passing: true}
	}
	return nil
}
