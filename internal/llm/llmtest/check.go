package llmtest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"retake/internal/llm"
)

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// refusal answers a request that has a fault, in a shape that OpenAI's and Anthropic's errors share.
func refusal(fault error) Reply {
	return Raw(http.StatusBadRequest, toJSON(object{"type": "error", "error": object{"type": "invalid_request_error", "message": fault.Error()}}))
}

// check returns what hosted servers hold against a request, in any format.
func check(req llm.Request) error {
	for i, tool := range req.Settings.Tools {
		if !toolName.MatchString(tool.Name) {
			return fmt.Errorf("tools.%d.name: it does not match the pattern %s", i, toolName)
		}
	}
	var open []string // the calls that still need a result
	for i, m := range req.Messages {
		at := slices.Index(open, m.CallID)
		switch {
		case m.Role == llm.Tool && at < 0:
			return fmt.Errorf("messages.%d: the result for %q follows no such call", i, m.CallID)
		case m.Role == llm.Tool:
			open = slices.Delete(open, at, at+1)
		case len(open) > 0:
			return fmt.Errorf("messages.%d: it comes before the results for %q", i, open)
		}
		for _, call := range m.Calls {
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("messages: there are no results for %q", open)
	}
	return nil
}
