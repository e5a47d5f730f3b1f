package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Unignored lists at most this many of a workspace's files that no rule
// ignores, the shallowest first.
func Unignored(root string, most int) (files []string) {
	now, w := time.Now(), &Workspace{root: root, global: globalExcludes(root)}
	if top, found := findTop(root); found {
		w.git.top, w.git.prefix = top, strings.TrimPrefix(root[len(top):], "/")
	}
	type visit struct {
		path  string
		outer *rules
	}
	for queue := []visit{{"", w.outerRules(now)}}; len(queue) > 0 && len(files) < most; queue = queue[1:] {
		path, dir := queue[0].path, filepath.Join(root, queue[0].path)
		inForce := w.rulesWithin(queue[0].outer, path, exists(filepath.Join(dir, ".git")))
		here := (*rules)(nil).update(inForce, unix.AT_FDCWD, dir, now)
		entries, _ := os.ReadDir(dir) // what cannot be listed is left out
		for _, entry := range entries {
			name := join(path, entry.Name())
			switch {
			case entry.Name() == ".git", here.ignores(name, entry.IsDir()):
			case entry.IsDir():
				queue = append(queue, visit{name, here})
			default:
				files = append(files, name)
			}
		}
	}
	return files[:min(len(files), most)]
}
