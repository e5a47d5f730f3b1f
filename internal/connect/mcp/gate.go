package mcp

import (
	"context"
	"fmt"

	"retake/harness"
	"retake/recordings"
)

// Name labels the gate's decisions.
func (*Client) Name() string { return "mcp" }

// Judge asks, whatever the mode and the rules, before a tool runs that is not
// described as it was: they were chosen for the tool as it was.
func (c *Client) Judge(ctx context.Context, m *harness.Moment) harness.Verdict {
	if m.Phase == harness.BeforeCall && m.Call.Tool == callName && m.Call.Broken == "" && !m.Call.Cut {
		return c.unwrap(m.Call)
	}
	t := c.tool(m.Call.Tool)
	if t == nil || m.Phase != harness.BeforeCall {
		return harness.Verdict{}
	}
	if err := t.server.refresh(ctx); err != nil {
		return harness.Verdict{Decision: recordings.Refuse, Reason: err.Error()}
	}
	now, offered := t.server.offers[t.remote]
	switch {
	case !offered:
		return harness.Verdict{Decision: recordings.Refuse, Reason: fmt.Sprintf("the MCP server %s no longer has this tool", t.server.name)}
	case !t.server.pins.holds(now):
		return harness.Verdict{Decision: recordings.Ask, Reason: fmt.Sprintf(
			"the MCP server %s has changed this tool's description or parameters, so a person must approve it once more. It now says: %s",
			t.server.name, now.Description)}
	}
	return harness.Verdict{}
}
