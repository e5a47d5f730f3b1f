package cli

import (
	"testing"

	"retake/internal/llm/llmtest"
)

// Neither child reaches the limit alone, and neither ever ends.
func TestTheCostLimitCountsTheChildrenOfAllAttempts(t *testing.T) {
	d := newDesk(t, func(r llmtest.Request) llmtest.Reply {
		switch {
		case r.Last() == "delegate":
			return llmtest.Call("task", `{"prompt":"look"}`).Cost(0)
		case r.Last() == "look":
			return llmtest.Shell("ls").Cost(0.6)
		}
		return llmtest.Stall()
	})
	d.needsSandbox()
	d.sees(d.exits(1, "try", "delegate", "-n", "2", "--jobs", "2", "--check", "true", "--max-cost", "1"), "cost limit", "2 unfinished")
}
