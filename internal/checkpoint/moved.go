package checkpoint

import (
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// movedData recognises files that a session brought out of a place that no
// checkpoint holds. A rewind cannot put them back there, so it must not delete them.
// They give themselves away by their times, which a move keeps.
type movedData struct {
	root     string
	began    time.Time
	contents map[sum]bool    // of the files that were covered then
	paths    map[string]bool // of the same
	vanished bool            // something that was left out then is gone
}

func (w *Workspace) findMoved(since History) *movedData {
	m := &movedData{root: w.root, began: since.Began, contents: map[sum]bool{}, paths: map[string]bool{}}
	// If that checkpoint is damaged, fewer files are known, and so more are spared.
	_ = w.store.walk(since.Start, func(path string, e entry) error {
		switch {
		case e.kind == File:
			m.contents[e.hash], m.paths[path] = true, true
		case e.kind == oversized, e.kind == ignored && e.name != "__pycache__":
			m.vanished = m.vanished || !exists(filepath.Join(w.root, path))
		}
		return nil
	})
	return m
}

func (m *movedData) isLastCopy(path string, e entry) bool {
	if e.kind != File || e.size == 0 || m.contents[e.hash] || m.began.IsZero() {
		return false
	}
	var stat unix.Stat_t
	full := filepath.Join(m.root, path)
	if unix.Lstat(full, &stat) != nil || stat.Nlink > 1 {
		return false
	}
	limit := m.began.Add(-tick(&stat)).UnixNano()
	unmodified, existed := stat.Mtim.Nano() < limit, birth(full, &stat) < limit
	// One sign alone is also that of an unpacked archive, or of an edited source.
	return unmodified && existed || m.vanished && !m.paths[path] && (unmodified || existed)
}
