package cli

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/llm"
	"retake/recordings"
	"retake/recordings/examples"
)

// wrapDemo records a small outside agent at work on the demo's project.
func wrapDemo(ctx context.Context, e *env, setup agent.Setup) error {
	if err := os.WriteFile(filepath.Join(setup.Workspace, "agent.sh"), examples.Agent, 0o755); err != nil { //nolint:gosec // it is a program
		return err
	}
	c := &wrapCmd{env: e, source: demoSource(examples.AgentReplies())}
	c.upstream = "http://demo.invalid" // the source asks nobody
	wrapped, err := c.agent(e, []string{"./agent.sh"})
	if err != nil {
		return err
	}
	if err := c.record(ctx, setup, nil, wrapped); err != nil {
		return err
	}
	e.warn("the recording is now a test of the agent. This passes, and fails with another task after ./agent.sh:\n  retake -C %s wrap --from last --offline -- ./agent.sh", setup.Workspace)
	return nil
}

// A demoSource answers each request with the reply of its turn.
type demoSource []recordings.Reply

func (replies demoSource) Answer(r *wrap.Request) (*http.Response, error) {
	if r.Wire == nil {
		return nil, llm.ErrReplayEnded
	}
	request, err := r.Read()
	if err != nil {
		return nil, err
	}
	turn := len(request.Messages) / 2 // the task, and then a reply and a result for each
	if turn >= len(replies) {
		return nil, llm.ErrReplayEnded
	}
	body := r.Wire.WholeReply(llm.Answer{Reply: &replies[turn], ID: "demo"})
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}, nil
}
