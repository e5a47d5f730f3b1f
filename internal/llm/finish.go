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
	if d.finish == finishFiltered {
		return &Error{Cause: "the provider's content filter stopped the reply", Advice: "Reword the task, or choose another model"}
	}
	return nil
}
