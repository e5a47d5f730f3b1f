// Package mcp gives the model the tools of Model Context Protocol servers, over
// stdio and streamable HTTP.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"retake/harness"
	"retake/internal/config"
)

// Options says which servers to use, and how to start them.
type Options struct {
	Servers map[string]config.Server
	Dir     string   // where commands run
	Env     []string // their environment, and the source of each ${NAME} in the settings
	Pins    string   // the folder that remembers each tool's description
	Version string   // retake's
}

// A Client is a session's connections. It is also the gate that unwraps calls
// of unlisted tools, and asks about a tool whose description has changed.
type Client struct {
	// Warnings name the servers and tools that had to be left out.
	Warnings []string

	leftOut []harness.Server
	servers []*server
	tools   []*tool
}

// Connect starts every server and lists its tools. Only a fault in retake's own
// settings is an error: a session can go on without a server that is down.
func Connect(ctx context.Context, o Options) (*Client, error) {
	c := &Client{}
	for _, name := range slices.Sorted(maps.Keys(o.Servers)) {
		s, err := newServer(name, o)
		switch {
		case err == nil:
			c.servers = append(c.servers, s)
		case o.Servers[name].Shared: // a team's file may name a token that this user lacks
			c.leaveOut(name, fmt.Errorf("%q in %s: %w", name, config.ServersFile, err))
		default:
			return nil, fmt.Errorf("mcp.%s in your settings: %w", name, err)
		}
	}
	failures := make([]error, len(c.servers))
	var started sync.WaitGroup
	for i, s := range c.servers {
		started.Go(func() { failures[i] = s.refresh(ctx) })
	}
	started.Wait()
	for i, s := range c.servers {
		if failures[i] != nil {
			c.leaveOut(s.name, failures[i])
		} else if err := c.adopt(s); err != nil {
			c.leaveOut(s.name, fmt.Errorf("cannot keep track of the tools of the MCP server %s: %w", s.name, err))
		}
	}
	return c, nil
}

func (c *Client) leaveOut(server string, why error) {
	c.Warnings = append(c.Warnings, why.Error()+"; going on without its tools")
	c.leftOut = append(c.leftOut, harness.Server{Name: server, Problem: why.Error()})
}

// Reports says how each server in the settings stands now. Any goroutine may call it.
func (c *Client) Reports() []harness.Server {
	reports := slices.Clone(c.leftOut)
	for _, s := range c.servers {
		if slices.ContainsFunc(c.leftOut, func(out harness.Server) bool { return out.Name == s.name }) {
			continue
		}
		report := harness.Server{Name: s.name, Problem: s.problem()}
		for _, t := range c.tools {
			if t.server == s {
				report.Tools = append(report.Tools, t.described.Name)
			}
		}
		reports = append(reports, report)
	}
	return reports
}

// adopt takes a server's tools in the order of their names, so that the same
// tools always make the same request.
func (c *Client) adopt(s *server) error {
	if err := s.pins.addNew(s.offers); err != nil {
		return err
	}
	for _, remote := range slices.Sorted(maps.Keys(s.offers)) {
		described := s.offers[remote]
		described.Name = localName(s.name, remote, c.taken)
		c.tools = append(c.tools, &tool{server: s, remote: remote, described: described, portable: portable(described)})
	}
	return nil
}

func (c *Client) taken(name string) bool {
	return name == findName || name == callName || c.tool(name) != nil
}

func (c *Client) tool(name string) *tool {
	if i := slices.IndexFunc(c.tools, func(t *tool) bool { return t.described.Name == name }); i >= 0 {
		return c.tools[i]
	}
	return nil
}

// Close ends every connection, and every process that was started for one.
func (c *Client) Close() error {
	var closed sync.WaitGroup
	for _, s := range c.servers {
		closed.Go(s.disconnect)
	}
	closed.Wait()
	return nil
}
