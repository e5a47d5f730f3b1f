// Package project finds the folders whose settings, instructions and skills hold in a workspace.
package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/workspace/textfile"
)

// marks show that a folder belongs to a project, even without a repository.
var marks = []string{".git", ".retake.toml", ".retake", "AGENTS.md", "CLAUDE.md", ".agents", ".claude"}

// Folders lists the folders from the project's root down to the workspace. The
// root is the top of the repository, or else the highest folder with a mark.
func Folders(workspace string) []string {
	folders, count := []string{workspace}, 1
	for dir := workspace; !isTop(dir) && mayHoldProject(filepath.Dir(dir)); {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
		if slices.ContainsFunc(marks, func(name string) bool { return has(dir, name) }) {
			count = len(folders)
		}
	}
	folders = folders[:count]
	slices.Reverse(folders)
	return folders
}

// isTop reports whether dir is the top of a repository that is no submodule.
func isTop(dir string) bool {
	link, _ := textfile.Read(filepath.Join(dir, ".git"))
	return has(dir, ".git") && !strings.Contains(link, "/modules/")
}

// mayHoldProject rules out the home folder, and one such as /tmp that all users share.
func mayHoldProject(dir string) bool {
	stat, err := os.Stat(dir)
	if err != nil || dir == filepath.Dir(dir) || stat.Mode()&fs.ModeSticky != 0 {
		return false
	}
	home, err := os.Stat(os.Getenv("HOME"))
	return err != nil || !os.SameFile(stat, home)
}

func has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
