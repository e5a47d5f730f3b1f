package config

import (
	"path/filepath"
	"slices"

	"retake/internal/approve"
	"retake/internal/project"
)

// ProjectFile holds the settings of its folder, and of all below it.
const ProjectFile = ".retake.toml"

// projectFiles returns those that set anything in a workspace, the root's first.
func projectFiles(workspace string) (files []*file, err error) {
	for _, dir := range project.Folders(workspace) {
		f, err := readFile(filepath.Join(dir, ProjectFile))
		if err == nil && dir != workspace {
			f.up, err = filepath.Rel(workspace, dir)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return slices.DeleteFunc(files, func(f *file) bool { return len(f.keys) == 0 }), nil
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
