package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/workspace/realpath"
)

// Prefix returns the way from the top of a workspace's repository down to it.
// It is empty at the top, outside any repository, and if the workspace was
// recorded at an origin that does not end the same way.
func Prefix(workspace, origin string) string {
	top, found := findTop(workspace)
	prefix, _ := realpath.Within(top, workspace)
	if !found || top == workspace || len(origin) <= len(prefix)+1 || !strings.HasSuffix(origin, "/"+prefix) {
		return ""
	}
	return prefix
}

// Above returns the folder from which prefix leads to path.
func Above(path, prefix string) string {
	if prefix == "" {
		return path
	}
	return strings.TrimSuffix(path, "/"+prefix)
}

// Widen turns a copy of a workspace, recorded at origin, into one of the whole
// working tree that it lies in. Git needs that, and so do tools that look upwards.
// A tree that is too large, or would bring the user's own files along, is left out.
func (c Copy) Widen(origin string) Copy {
	if c.Source == "" {
		return c
	}
	wide := c
	wide.Prefix = Prefix(c.Source, origin)
	wide.Source = Above(c.Source, wide.Prefix)
	if wide.Prefix == "" || holdsPersonal(wide.Source, c.Source) {
		return c
	}
	room := int64(maxCarried)
	for _, path := range wide.beside() {
		room -= measure(filepath.Join(wide.Source, path), room)
		if room < 0 {
			return c
		}
	}
	return wide
}

// holdsPersonal reports whether a tree has the home folder in it or, outside the
// workspace, one of its dotfiles. The sandbox hides credentials there, but not their copies.
func holdsPersonal(top, workspace string) bool {
	within := func(root, path string) bool {
		path, _ = filepath.EvalSymlinks(path)
		_, ok := realpath.Within(root, path)
		return ok
	}
	home, _ := os.UserHomeDir()
	dotfiles, _ := fs.Glob(os.DirFS(home), ".*")
	settings, _ := fs.Glob(os.DirFS(home), ".config/*")
	return within(top, home) || slices.ContainsFunc(append(dotfiles, settings...), func(name string) bool {
		path := filepath.Join(home, name)
		return within(top, path) && !within(workspace, path)
	})
}

// beside lists what the source has besides its repository and the way to the workspace.
func (c Copy) beside() (paths []string) {
	dir := ""
	for next := range strings.FieldsFuncSeq(c.Prefix, func(r rune) bool { return r == '/' }) {
		entries, _ := os.ReadDir(filepath.Join(c.Source, dir))
		for _, entry := range entries {
			name := entry.Name()
			if name != next && !isGit(name) {
				paths = append(paths, join(dir, name))
			}
		}
		dir = join(dir, next)
	}
	return paths
}

// surround gives a workspace below the top its repository, and the files beside
// it. No checkpoint holds those, so they come as they stand, but for any that
// git has been given in another version since.
func (k *extraCopier) surround(fresh bool) error {
	dir, laid := filepath.Join(k.Into, ".git"), k.Into
	if fresh {
		laid = k.Source
		for _, path := range k.beside() {
			if err := k.carry(filepath.Join(k.Source, path), filepath.Join(k.Into, path), false); err != nil {
				return err
			}
		}
	} else if !k.staleGit {
		return nil
	}
	was := k.indexBeside(laid)
	if err := errors.Join(os.RemoveAll(dir), k.repository(k.Source, k.Into, k.git)); err != nil {
		return err
	}
	if err := (privateGit{k, dir}).checkOut(was, k.indexBeside(k.Into)); err != nil {
		k.warnings = append(k.warnings, fmt.Sprintf("The files beside the workspace are not as they were: %v.", err))
	}
	return nil
}

// indexBeside returns the mode and id of each path outside the workspace that
// the index of a working tree has, or nil if that is not known.
func (c Copy) indexBeside(top string) map[string]string {
	own, common, _ := findGit(top)
	listing, ok := parseIndex(readWhole(filepath.Join(own, "index")), idSize(common))
	if own == "" || !ok {
		return nil
	}
	entries := map[string]string{}
	for record := range bytes.SplitSeq(listing, []byte{0}) {
		if entry, path, found := strings.Cut(string(record), "\t"); found && !strings.HasPrefix(path+"/", c.Prefix+"/") {
			entries[path] = entry
		}
	}
	return entries
}

// checkOut changes the files in which two indexes differ. The second is the repository's.
func (g privateGit) checkOut(was, now map[string]string) error {
	if was == nil || now == nil {
		return nil
	}
	root, err := os.OpenRoot(g.Into)
	if err != nil {
		return err
	}
	defer root.Close()
	for path := range was {
		for now[path] == "" && root.Remove(path) == nil { // and, as git does, each folder that this empties
			path = filepath.Dir(path)
		}
	}
	var changed []byte
	for path, entry := range now {
		if entry != was[path] && strings.HasSuffix(entry, " 0") && !strings.HasPrefix(g.Prefix, path+"/") { // not in conflict, nor in the way
			changed = append(append(changed, path...), 0)
		}
	}
	if changed == nil {
		return nil
	}
	return g.run(changed, "checkout-index", "--force", "--index", "-z", "--stdin")
}
