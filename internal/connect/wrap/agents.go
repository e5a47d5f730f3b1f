package wrap

import (
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/llm"
	"retake/recordings"
)

// An Agent is what is known of one program. The zero value serves any that
// reads the base-URL variables, and each field is optional.
type Agent struct {
	Names []string // of its command
	// Prepare points one run at the proxy, beyond the variables. It never edits the agent's config.
	Prepare func(c *Command, at Address) error
	// Line says what a request is for, or returns "" to leave that to its shape.
	Line func(r *Request) Line
	// Injected reports that the agent wrote a user's message, and no person did.
	Injected func(text string) bool
	// Result reads the exit code and the like from a result's text.
	Result func(result *recordings.Result)
}

// agents is the table of those that need more than the zero value.
var agents = []Agent{}

// AgentOf returns the agent that a command line runs.
func AgentOf(args []string) Agent {
	for _, agent := range agents {
		if slices.Contains(agent.Names, filepath.Base(args[0])) {
			return agent
		}
	}
	return Agent{}
}

// A Line is what a request is for.
type Line string

// The lines. A sub-agent is a child session, and any but these two is an aside of that kind.
const (
	Main       Line = "main"
	Sub        Line = "sub-agent"
	Side       Line = "side" // a title, a suggestion
	Compaction Line = "compaction"
)

func (a Agent) injected(m *llm.Message) bool {
	if m.Role != llm.User || a.Injected != nil {
		return m.Role != llm.User || a.Injected(m.Content)
	}
	text := strings.TrimSpace(m.Content)
	tag, _, _ := strings.Cut(text, ">")
	return strings.HasPrefix(tag, "<") && strings.ContainsAny(tag, "-_") && strings.HasSuffix(text, "</"+tag[1:]+">")
}
