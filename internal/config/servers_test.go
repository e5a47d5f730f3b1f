package config

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const sharedServers = `{"mcpServers": {
  "db":  {"type": "stdio", "command": "${DB_BIN:-dbtool}", "args": ["--port", "${PORT:-5432}"], "env": {"A": "${EMPTY:-b}$C"}, "note": 1},
  "web": {"type": "http", "url": "http://${HOST}/mcp", "headers": {"X": "${NONE:-}"}, "timeout": 90000},
  "off": {"command": "x", "disabled": true},
  "own": {"command": "theirs"}
}}`

func TestSharedServersWaitForTrustInTheirExactText(t *testing.T) {
	home, workspace := setUp(t, "", "mcp.own.command = 'ours'")
	agree := func(_, _ string) error { return nil }
	if err := home.Trust(workspace, agree); err != nil { // before the file came
		t.Fatal(err)
	}
	write(t, filepath.Join(workspace, ServersFile), "\ufeff"+strings.ReplaceAll(sharedServers, "\n", "\r\n"))
	if c, warning := load(t, home, workspace); len(c.MCP) != 1 || !strings.Contains(warning, "servers in .mcp.json") {
		t.Errorf("untrusted: %v, %q", c.MCP, warning)
	}
	if err := home.Trust(workspace, agree); err != nil {
		t.Fatal(err)
	}
	c, _ := load(t, home, workspace)
	for name, server := range c.MCP {
		c.MCP[name], _ = server.Expand([]string{"PORT=1", "EMPTY=", "HOST=h"})
	}
	want := map[string]Server{
		"db":  {Command: "dbtool", Args: []string{"--port", "1"}, Env: map[string]string{"A": "b$C"}, Shared: true},
		"web": {URL: "http://h/mcp", Headers: map[string]string{"X": ""}, Timeout: 90, Shared: true},
		"own": {Command: "ours"},
	}
	if !reflect.DeepEqual(c.MCP, want) {
		t.Errorf("trusted: %+v", c.MCP)
	}
	write(t, filepath.Join(workspace, ServersFile), strings.Replace(sharedServers, "dbtool", "other", 1))
	if c, _ := load(t, home, workspace); len(c.MCP) != 1 {
		t.Error("trust outlived a change")
	}
}

func TestAFaultInSharedServersIsAWarning(t *testing.T) {
	for text, want := range map[string]string{
		"\n{\n// mine\n}":                               "line 3: invalid character '/'",
		`{"mcpServers":{"a":{"env":{"PORT":80}}}}`:      "cannot hold a JSON number",
		`{"mcpServers":{"a":{"type":"sse","url":"u"}}}`: `leaving out "a"`,
		`{"a":{"command":"x"}}`:                         `has no "mcpServers"`,
		`[]`:                                            "the file cannot hold a JSON array",
	} {
		home, workspace := setUp(t, "", "")
		write(t, filepath.Join(workspace, ServersFile), text)
		if _, warning := load(t, home, workspace); !strings.Contains(warning, want) {
			t.Errorf("%q gave %q, want %s", text, warning, want)
		}
		err := home.Trust(workspace, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("trusting %q gave %v, want %s", text, err, want)
		}
	}
}

func FuzzParseServers(f *testing.F) {
	f.Add(sharedServers)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parseServers(ServersFile, text)
		if err != nil {
			return
		}
		for _, server := range file.servers {
			server, _ = server.Expand(nil)
			if !server.Shared || server.Up != "" || len(file.keys) > 0 {
				t.Errorf("the file set more than servers: %+v", file)
			}
		}
	})
}
