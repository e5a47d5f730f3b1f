package config

import (
	"fmt"
	"path/filepath"
	"slices"

	"retake/internal/policy/approve"
	"retake/internal/workspace/project"
)

// ProjectFile holds the settings of its folder, and of all below it.
const ProjectFile = ".retake.toml"

// projectFiles returns those that set anything in a workspace, the weakest
// first. A [ServersFile] is other programs' too, so a fault in it stops nothing.
func projectFiles(workspace string) (files []*file, warnings []string, err error) {
	for _, dir := range project.Folders(workspace) {
		shared, err := readFile(filepath.Join(dir, ServersFile), parseServers)
		if err != nil {
			shared, warnings = &file{}, append(warnings, fmt.Sprintf("%v; going on without its servers", err))
		}
		own, err := readFile(filepath.Join(dir, ProjectFile), parse)
		if err == nil && dir != workspace {
			own.up, err = filepath.Rel(workspace, dir)
		}
		if err != nil {
			return nil, nil, err
		}
		shared.up = own.up
		warnings = append(warnings, shared.warnings...)
		files = append(files, shared, own)
	}
	return slices.DeleteFunc(files, func(f *file) bool { return len(f.keys)+len(f.servers) == 0 }), warnings, nil
}

func (f *file) addServers(c *Config) {
	for name, server := range f.servers {
		if c.MCP == nil {
			c.MCP = map[string]Server{}
		}
		server.Up = f.up
		c.MCP[name] = server
	}
}

// rebase keeps the meaning of rules and commands that were written for the folder to which up leads.
func (c *Config) rebase(up string) {
	for _, rules := range [][]string{c.Allow, c.Deny} {
		for i, rule := range rules {
			rules[i] = approve.Rebase(rule, up)
		}
	}
	commands := []*string{&c.Check}
	for i := range c.Hooks {
		commands = append(commands, &c.Hooks[i].Command)
	}
	for _, command := range commands {
		if *command != "" {
			*command = "cd " + up + "; " + *command
		}
	}
	for name, server := range c.MCP {
		server.Up = up
		c.MCP[name] = server
	}
}
