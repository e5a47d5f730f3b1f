package formats

import (
	"cmp"
	"encoding/json"
	"strings"

	"retake/recordings"
)

// Agents write to their models as they write to their logs, so what reads the one serves for the other.

// IsAside reports whether a known agent wrote a message that has the user's role.
func IsAside(text string) bool { return isClaudeAside(text) || isCodexAside(text) }

// ResultOf reads what came of a call from the words that any known agent has for it.
func ResultOf(text string, failed bool) recordings.Result {
	result := observed(text, failed || isCodexFault(text))
	var mini struct{ ReturnCode *int }
	switch {
	case isScriptResult(text):
		result = scriptResult(text)
	case strings.HasPrefix(text, "{\n  \"returncode\"") && json.Unmarshal([]byte(text), &mini) == nil:
		result.ExitCode = mini.ReturnCode
	}
	result.State = cmp.Or(result.State, recordings.Finished)
	return result
}
