package checkpoint

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// GitStatus returns the lines of git status --short --branch for the repository
// that dir is in, and the way up to its top. It writes nothing, and runs no
// program that the repository's config names. If git fails, there is only the
// branch's line.
func GitStatus(ctx context.Context, dir string) (lines []string, top string) {
	tree, found := findTop(dir)
	if !found {
		return nil, ""
	}
	top, _ = filepath.Rel(dir, tree)
	own, common, _ := findGit(tree)
	r := repo{top: tree, dir: own, asUser: true}
	if !mayNameFilter(own, common) || r.disarm(ctx) == nil {
		// A submodule has a config of its own, so git must not look inside one.
		status, err := r.git(ctx, nil, "--no-optional-locks", "status", "--porcelain", "--branch", "--no-renames", "--ignore-submodules=dirty")
		if err == nil {
			return strings.Split(status, "\n"), top
		}
	}
	branch := strings.TrimPrefix(firstLine(filepath.Join(own, "HEAD")), "ref: refs/heads/")
	return []string{"## " + cmp.Or(branch, "HEAD") + " (the state of the files is unknown)"}, top
}

// mayNameFilter saves most sessions a second run of git before their first request.
// The filter of LFS is the user's, but takes programs from the repository's config.
func mayNameFilter(own, common string) bool {
	config := readWhole(filepath.Join(common, "config"))
	text := strings.ToLower(string(config))
	return len(config) == 0 || exists(filepath.Join(own, "config.worktree")) ||
		slices.ContainsFunc([]string{"filter", "include", "lfs"}, func(word string) bool { return strings.Contains(text, word) })
}
