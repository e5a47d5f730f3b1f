package wrap

import (
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/exchange/formats"
	"retake/internal/llm"
)

// An Agent is what is known of one program. The zero value serves any that
// reads the base-URL variables, and each field is optional.
type Agent struct {
	Names []string // of its command
	// Prepare points one run at the proxy, beyond the variables, and the proxy
	// at where the run would have gone. It never edits the agent's config.
	Prepare func(c *Command, at Address, to *Upstreams) error
	// Sort says what a request is for, or returns no line to leave that to its shape.
	// It also returns the id of the sub-agent that asks, if one does.
	Sort func(r *Request) (line Line, sub string)
	// Writes has the starts of messages that the agent sends in the user's role.
	Writes []string
}

// agents is the table of those that need more than the variables.
var agents = []Agent{
	{
		Names: []string{"claude"}, Prepare: prepareClaude, Sort: sortClaude,
		Writes: []string{"This session is being continued from"},
	},
	{
		Names: []string{"codex"}, Prepare: prepareCodex, Sort: sortCodex,
		Writes: []string{"Another language model started"},
	},
	{
		Names: []string{"pi"}, Prepare: preparePi, Sort: sortByPrompt,
		Writes: []string{"The conversation history before this point", "The following is a summary of a branch"},
	},
	{
		Names: []string{"opencode"}, Prepare: prepareOpencode, Sort: sortOpencode,
		Writes: []string{"What did we do so far?", "Continue if you have next steps", "Called the Read tool with"},
	},
	{
		Names: []string{"mini", "mini-swe-agent"}, Prepare: prepareMini,
		Writes: []string{"Tool call error:", "Format error:"},
	},
}

// AgentOf returns the agent that a command line runs.
func AgentOf(args []string) Agent {
	for _, agent := range agents {
		if slices.Contains(agent.Names, filepath.Base(args[0])) {
			return agent
		}
	}
	return Agent{Prepare: prepareAny}
}

// A Line is what a request is for.
type Line string

// The lines. Any but the main one is logged as an aside of that kind.
const (
	Main       Line = "main"
	Side       Line = "side" // a title, a suggestion
	Compaction Line = "compaction"
)

// injected reports that the agent wrote a message, and no person did.
func (a Agent) injected(m *llm.Message) bool {
	text := strings.TrimSpace(m.Content)
	starts := func(start string) bool { return strings.HasPrefix(text, start) }
	if m.Role != llm.User || formats.IsAside(text) || slices.ContainsFunc(a.Writes, starts) {
		return true
	}
	tag, _, _ := strings.Cut(text, ">")
	return strings.HasPrefix(tag, "<") && strings.ContainsAny(tag, "-_") && strings.HasSuffix(text, "</"+tag[1:]+">")
}
