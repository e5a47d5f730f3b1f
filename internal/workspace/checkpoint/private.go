package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"retake/internal/secrets/redact"
	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// An ignored file may be a build's output, or the only copy of someone's
// settings. Size tells them apart well enough: the small ones are held, as
// private entries, and the rest are only marked.
const (
	smallFile     = 1 << 20
	smallFolder   = 4 << 20  // in cost, so at most 256 entries
	privateBudget = 32 << 20 // in cost, for a whole workspace
	leastCost     = 16 << 10 // of an entry, which each scan must look at
	flood         = 1000     // new names in one folder
)

func cost(size int64) int64 { return max(size, leastCost) }

// backdate makes a private file look old. It may be a build's output that was
// stale then, and must not pass for newer than its sources.
func backdate(dir int, name string, e entry) error {
	if !e.private {
		return nil
	}
	longAgo := unix.NsecToTimespec(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano())
	return unix.UtimesNanoAt(dir, name, []unix.Timespec{longAgo, longAgo}, unix.AT_SYMLINK_NOFOLLOW)
}

// isPersonal reports whether a folder holds the home folder, or is where programs keep their settings in it.
func isPersonal(dir string) bool {
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	home, _ = realpath.Resolve(home)
	dir, _ = realpath.Resolve(dir)
	_, above := realpath.Within(dir, home)
	way, below := realpath.Within(home, dir)
	// Deeper down are projects, such as other tools' worktrees.
	return above || below && strings.HasPrefix(way, ".") && strings.Count(way, "/") < 2
}

// guards reports whether a path is one of the user's credentials, which no checkpoint stores.
func (w *Workspace) guards(path string) bool {
	name := filepath.Base(path)
	return name == ".ssh" || name == ".gnupg" || w.personal && redact.SecretFile(join(w.root, path))
}

// holds reports whether an ignored entry of the open folder dir is kept all the
// same. What the previous checkpoint has is, or else one line in .gitignore
// would put a file beyond the reach of a rewind.
func (s *scan) holds(dir int, path string, n *node, stat *unix.Stat_t) bool {
	e, _ := s.before(path)
	if e.kind.held() || s.touched[path] || s.git.tracks(path) {
		return true
	}
	switch {
	case n.kind == ignored && n.isFolder, n.judgedBy.bars(path, n.isFolder): // a folder is weighed only once
		return false
	case n.isFolder:
		return s.affords(0) && roomAfter(dir, n.name, smallFolder) >= 0
	}
	// A heap of build products must not crowd out .env.
	return stat.Size <= smallFile && (redact.SecretFile(path) || s.affords(stat.Size))
}

// affords takes a new entry from the budget, if there is room.
func (s *scan) affords(size int64) bool {
	if s.Workspace.spent+s.admitted.Add(cost(size)) <= privateBudget {
		return true
	}
	s.admitted.Add(-cost(size))
	return false
}

// roomAfter takes the cost of all that is in a folder from room, and stops once that is negative.
func roomAfter(parent int, name string, room int64) int64 {
	dir, err := openFolder(parent, name)
	if err != nil {
		return -1
	}
	defer unix.Close(dir)
	names, _ := readNames(dir, int(room/leastCost)) // the scan reports a failure
	room -= int64(len(names)) * leastCost
	for _, name := range names {
		var stat unix.Stat_t
		if room < 0 || unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
			break
		}
		if kindOf(&stat) == Folder {
			room = roomAfter(dir, name, room)
		} else {
			room -= cost(stat.Size) - leastCost
		}
	}
	return room
}

var errOverrun = errors.New("the ignored folder is no longer small")

// overrun reports whether a private folder has been flooded, as by a build.
func (s *scan) overrun(path string, names int) bool {
	_, was := s.before(path)
	return names > len(was)+flood && !s.touched[path]
}

// before returns what the previous checkpoint has at a path, and what is in that.
func (s *scan) before(path string) (entry, tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.previous
	for name := range strings.SplitSeq(path, "/") {
		e = s.recall(e).find(name)
	}
	return e, s.recall(e)
}

func (s *scan) recall(e entry) tree {
	t, known := s.trees[e.hash]
	if known || e.kind != Folder {
		return t
	}
	t, known = s.Workspace.trees[e.hash]
	if !known {
		t, _ = s.store.list(e) // a damaged tree covers nothing
	}
	if s.trees == nil {
		s.trees = map[sum]tree{}
	}
	s.trees[e.hash] = t
	return t
}

// Touch has checkpoints hold a file of the workspace from now on, though it be
// ignored and large, or in a large folder.
func (w *Workspace) Touch(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for ; path != "." && filepath.IsLocal(path); path = filepath.Dir(path) {
		w.touched[path] = true
	}
}

// Cover touches a file that is about to be written. If the latest checkpoint left
// it out, Cover returns that one with the file added, for [Store.Fill]; or else nil.
func (w *Workspace) Cover(ctx context.Context, latest *recordings.Checkpoint, path string) (*recordings.Checkpoint, error) {
	w.Touch(path)
	if e, err := w.store.lookUp(latest, path); err != nil || e.kind != ignored {
		return nil, err
	}
	now, err := w.Take(ctx, latest)
	if err != nil {
		return nil, err
	}
	return w.store.Fill(latest, now)
}

// Fill returns a checkpoint in which the ignored paths that it left out are as
// a later one holds them. It lists no changes.
func (s Store) Fill(c, later *recordings.Checkpoint) (*recordings.Checkpoint, error) {
	a, b, err := rootsOf(c, later)
	if err != nil {
		return nil, err
	}
	filled := &recordings.Checkpoint{Shell: c.Shell, Git: c.Git, Jobs: c.Jobs, Omitted: slices.Clone(c.Omitted)}
	var fill func(path string, a, b entry) (entry, error)
	fill = func(path string, a, b entry) (entry, error) {
		if a.kind == ignored && b.private {
			filled.Omitted = slices.DeleteFunc(filled.Omitted, func(o recordings.Omission) bool { return o.Path == path && b.kind != Folder })
			return b, nil
		}
		if a.kind != Folder || b.kind != Folder || a.hash == b.hash || strings.Count(path, "/") > maxDepth {
			return a, nil
		}
		inside, err := s.list(b)
		if err != nil {
			return a, err
		}
		return s.rewrite(path, a, func(path string, e entry) (entry, error) { return fill(path, e, inside.find(e.name)) })
	}
	a, err = fill("", a, b)
	filled.Tree = a.hash.String()
	return filled, err
}
