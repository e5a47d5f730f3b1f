package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"retake/internal/policy/approve"
	"retake/internal/workspace/project"
)

// A Project has the user's own rules for one folder, and for the folders of its project below it.
type Project struct {
	Path  string   `toml:"path"`
	Allow []string `toml:"allow"`
}

// allowFor adds the rules of the projects that hold a workspace.
func (c *Config) allowFor(workspace string) {
	for _, p := range c.Projects {
		dir, _ := filepath.EvalSymlinks(p.Path)
		up, err := filepath.Rel(workspace, dir)
		if err != nil || !slices.Contains(project.Folders(workspace), dir) {
			continue
		}
		for _, rule := range p.Allow {
			c.Allow = append(c.Allow, approve.Rebase(rule, up))
		}
	}
}

// SaveRule allows a rule in a workspace from now on. It goes into the user's
// file, where neither a commit nor the project can reach it.
func (h Home) SaveRule(workspace, rule string) error {
	f, err := readFile(h.File(), parse)
	if err != nil {
		return err
	}
	saved := func(p Project) bool { return p.Path == workspace && slices.Contains(p.Allow, rule) }
	if slices.ContainsFunc(f.values.Projects, saved) {
		return nil
	}
	table, err := toml.Marshal(Project{workspace, []string{rule}})
	if err != nil {
		return err
	}
	return h.write(strings.TrimLeft(strings.TrimRight(f.text, "\n")+"\n\n[[projects]]\n"+string(table), "\n"))
}
