package harness

import "context"

// A Server is an MCP server, and how it stands.
type Server struct {
	Name    string
	Tools   []string // by the names that the model has for them
	Problem string   // why it is not connected
}

// ListServers asks which MCP servers the session has.
type ListServers struct{}

func (ListServers) do(_ context.Context, s *Session, r *Result) error {
	if s.options.Servers == nil {
		return nil
	}
	for _, server := range s.options.Servers() {
		server.Problem = s.journal.secrets.Text(server.Problem)
		r.Servers = append(r.Servers, server)
	}
	return nil
}
