package project

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheRoot(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		root  string
	}{
		"no mark":           {nil, "home/a/b/c"},
		"a repository":      {map[string]string{"home/a/b/.git/HEAD": "", "home/a/AGENTS.md": ""}, "home/a/b"},
		"a linked worktree": {map[string]string{"home/a/b/.git": "gitdir: ../.git/worktrees/b", "home/a/.git/HEAD": ""}, "home/a/b"},
		"a submodule":       {map[string]string{"home/a/b/.git": "gitdir: ../.git/modules/b", "home/a/.git/HEAD": ""}, "home/a"},
		"no repository":     {map[string]string{"home/a/.retake.toml": "", "home/a/b/AGENTS.md": ""}, "home/a"},
		"dotfiles":          {map[string]string{"home/.git/HEAD": ""}, "home/a/b/c"},
	} {
		dir := t.TempDir()
		t.Setenv("HOME", filepath.Join(dir, "home"))
		for path, text := range test.files {
			path = filepath.Join(dir, path)
			_ = os.MkdirAll(filepath.Dir(path), 0o700)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		workspace := filepath.Join(dir, "home/a/b/c")
		if err := os.MkdirAll(workspace, 0o700); err != nil {
			t.Fatal(err)
		}
		got := Folders(workspace)
		if got[0] != filepath.Join(dir, test.root) || got[len(got)-1] != workspace {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
