package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ServersFile lists a project's MCP servers, in the form that other agents read too.
const ServersFile = ".mcp.json"

// Server is an MCP server: a command and its arguments, or a URL.
type Server struct {
	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Env     map[string]string `toml:"env"`
	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
	Timeout int               `toml:"timeout"` // seconds

	Up     string `toml:"-" json:"-"` // from the workspace to the folder in which the command runs
	Shared bool   `toml:"-" json:"-"` // it comes from a [ServersFile]
}

// parseServers reads a [ServersFile]. Keys that only other agents know are passed over.
func parseServers(path, text string) (*file, error) {
	type entry struct {
		Server
		Type     string
		Disabled bool
		Millis   float64 `json:"timeout"`
	}
	var listed struct{ MCPServers, Servers map[string]entry }
	if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(text), "{}")), &listed); err != nil {
		return nil, fmt.Errorf("%s %s", path, jsonFault(text, err))
	}
	entries := listed.MCPServers
	if entries == nil {
		entries = listed.Servers
	}
	f := &file{path: path, text: text, servers: map[string]Server{}}
	if entries == nil && strings.Contains(text, ":") {
		f.warnings = append(f.warnings, path+` has no "mcpServers"; put the servers under that key`)
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		switch {
		case e.Disabled:
		case e.Type == "sse" || e.Type == "ws":
			f.warnings = append(f.warnings, fmt.Sprintf(`leaving out %q in %s: retake speaks stdio and "http", not %q`, name, path, e.Type))
		default:
			e.Timeout, e.Shared = int(e.Millis/1000), true
			f.servers[name] = e.Server
		}
	}
	return f, nil
}

// jsonFault words the decoder's complaint, with its line.
func jsonFault(text string, err error) string {
	line := func(offset int64) int {
		blank := len(text) - len(strings.TrimLeft(text, " \t\n"))
		return 1 + strings.Count(text[:min(blank+int(offset), len(text))], "\n")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		key := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return fmt.Sprintf("line %d: %s cannot hold a JSON %s", line(wrong.Offset), cmp.Or(key, "the file"), wrong.Value)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("line %d: %v", line(syntax.Offset), err)
	}
	return err.Error()
}

// Expand replaces each ${NAME} and ${NAME:-default} from an environment, so
// that no secret need be in a file. As in a shell, an empty variable gets the default.
func (s Server) Expand(env []string) (_ Server, err error) {
	reference := regexp.MustCompile(`\$\{[^{}]*\}`)
	expand := func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(found string) string {
			name, fallback, optional := strings.Cut(found[2:len(found)-1], ":-")
			for _, entry := range env {
				if value, ok := strings.CutPrefix(entry, name+"="); ok {
					return cmp.Or(value, fallback)
				}
			}
			if !optional {
				err = fmt.Errorf("the variable %s is not set", name)
			}
			return fallback
		})
	}
	s.Command, s.URL = expand(s.Command), expand(s.URL)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = expand(value)
		}
	}
	return s, err
}
