package checkpoint

import (
	"errors"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"retake/recordings"
)

// CanUndo reports whether a rewind could undo a change to a file, once [Workspace.Cover]
// has seen it. The file need not exist, and its path has no links.
func (w *Workspace) CanUndo(latest *recordings.Checkpoint, path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !filepath.IsLocal(path) {
		return false
	}
	above := ""
	for name := range strings.SplitSeq(path, "/") {
		above = join(above, name)
		if isGit(name) || w.guards(above) {
			return false
		}
	}
	e, err := w.store.lookUp(latest, path)
	if err != nil || e.kind.omitted() && e.kind != ignored {
		return false
	}
	var stat unix.Stat_t
	if err := unix.Lstat(filepath.Join(w.root, path), &stat); err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	// A file's other names may be anywhere.
	return kindOf(&stat) == File && stat.Size <= MaxFileSize && stat.Nlink == 1
}
