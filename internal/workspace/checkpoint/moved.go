package checkpoint

import (
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"retake/recordings"
)

// movedData recognises files that a session brought out of a place that no
// checkpoint holds. A rewind cannot put them back there, so it must not delete
// them. A move keeps a file's times, so these are older than a checkpoint that lacks them.
type movedData struct {
	*Workspace
	starts      []Start
	inventories map[*recordings.Checkpoint]*inventory
}

// An inventory is what a checkpoint holds.
type inventory struct {
	contents map[sum]bool
	vanished bool // something that it left out is gone now
}

func (m *movedData) isLastCopy(path string, e entry) bool {
	if e.kind != File || e.size == 0 || len(m.starts) == 0 {
		return false
	}
	var stat unix.Stat_t
	full := filepath.Join(m.root, path)
	if unix.Lstat(full, &stat) != nil || stat.Nlink > 1 {
		return false
	}
	modified, born := stat.Mtim.Nano(), birth(full, &stat)
	after := func(t int64) *recordings.Checkpoint { return m.firstAfter(time.Unix(0, t).Add(tick(&stat))) }
	then := after(max(modified, born))
	if then != nil && m.at(then, path).hash != e.hash && !m.inventory(then).contents[e.hash] {
		return true
	}
	// One old time alone may be that of an unpacked archive, or of an edited source.
	then = after(min(modified, born))
	if then == nil || m.at(then, path).kind == File {
		return false
	}
	held := m.inventory(then)
	return held.vanished && !held.contents[e.hash]
}

func (m *movedData) firstAfter(t time.Time) *recordings.Checkpoint {
	i := slices.IndexFunc(m.starts, func(s Start) bool { return s.Time.After(t) })
	if i < 0 {
		return nil
	}
	return m.starts[i].State
}

// at and inventory overlook damage: the fewer files are known, the more are spared.
func (m *movedData) at(c *recordings.Checkpoint, path string) entry {
	e, _ := m.store.lookUp(c, path)
	return e
}

func (m *movedData) inventory(c *recordings.Checkpoint) *inventory {
	if known := m.inventories[c]; known != nil {
		return known
	}
	found := &inventory{contents: map[sum]bool{}}
	_ = m.store.walk(c, func(path string, e entry) error {
		switch {
		case e.kind == File:
			found.contents[e.hash] = true
		case e.kind == oversized, e.kind == ignored && e.name != "__pycache__":
			found.vanished = found.vanished || !exists(filepath.Join(m.root, path))
		}
		return nil
	})
	m.inventories[c] = found
	return found
}
