package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"retake/internal/workspace/tempdir"
	"retake/recordings"
)

// A node is an entry as the last scan saw it.
type node struct {
	entry
	stamp    stamp
	judgedBy *rules // those that gave the verdicts in ignored and secret
	ignored  bool
	secret   bool
	isFolder bool // part of those verdicts
	*folder       // nil for any other kind
}

type folder struct {
	children []*node // sorted by name
	listed   stamp   // the folder's own, when its names were read
	rules    *rules
	weight   int  // entries at all depths
	dirty    bool // its tree must be stored again
}

// batchWeight is how many entries are worth another goroutine.
const batchWeight = 200

// A scan brings the nodes up to date with lstat alone. It only lists the files
// that must be read, so a workspace past the limits is refused before any is.
type scan struct {
	*Workspace
	ctx      context.Context
	began    time.Time
	previous entry
	saved    savedStamps
	own      []fileID // the store's folders
	spare    chan struct{}

	entries, size atomic.Int64
	// What private entries take of their budget: all that this scan has seen, and those new to it.
	spent, admitted atomic.Int64

	mu      sync.Mutex
	err     error
	unread  []unreadFile
	omitted []omission
	trees   map[sum]tree
}

type fileID struct{ device, inode uint64 }

type omission struct {
	path string
	kind Kind
}

func (w *Workspace) newScan(ctx context.Context, previous *recordings.Checkpoint) *scan {
	s := &scan{Workspace: w, ctx: ctx, began: time.Now(), spare: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))}
	if root, err := rootOf(previous); err == nil {
		s.previous = root
	}
	for _, dir := range [...]string{w.store.Dir, w.store.path(), filepath.Join(w.store.Dir, "sessions")} {
		var stat unix.Stat_t
		if unix.Stat(dir, &stat) == nil {
			s.own = append(s.own, idOf(&stat))
		}
	}
	return s
}

func (s *scan) run(root int, top *node, outer *rules) error {
	var stat unix.Stat_t
	if err := unix.Fstat(root, &stat); err != nil {
		return err
	}
	if err := s.folder(root, "", top, &stat, outer); err != nil {
		return fmt.Errorf("cannot checkpoint %s: %w", s.root, err)
	}
	return s.stopped()
}

// stopped returns what ends the scan early.
func (s *scan) stopped() error {
	const way = "; work in a smaller folder, or list its bulk in " + ownIgnoreFile
	switch {
	case s.entries.Load() > s.limits.entries:
		return fmt.Errorf("%s is %w: it has more than %d files and folders"+way, s.root, ErrTooLarge, s.limits.entries)
	case s.size.Load() > s.limits.size:
		return fmt.Errorf("%s is %w: its files take more than %d MiB"+way, s.root, ErrTooLarge, s.limits.size>>20)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.err, s.ctx.Err())
}

// folder scans the open folder dir.
func (s *scan) folder(dir int, path string, n *node, stat *unix.Stat_t, outer *rules) error {
	if now := stampOf(stat, s.began); !now.matches(n.listed) {
		names, err := readNames(dir, int(s.limits.entries))
		if err != nil {
			return err
		}
		if n.private && s.overrun(path, len(names)) {
			return errOverrun
		}
		n.relist(tempdir.WithoutPartials(dir, names))
		n.listed = now
	}
	s.entries.Add(int64(len(n.children)))
	if s.stopped() != nil {
		return nil
	}
	n.rules = s.rulesOf(dir, path, n, outer)

	var changed atomic.Bool
	s.spread(n.children, func(batch []*node) {
		var size int64
		for _, child := range batch {
			before := child.entry
			unsettled := s.child(dir, path, child, n.rules)
			if unsettled || child.entry != before {
				changed.Store(true)
			}
			size += child.size
			if child.private {
				s.spent.Add(cost(child.size))
			}
		}
		s.size.Add(size)
	})
	n.dirty = n.dirty || changed.Load() || n.hash == sum{}
	n.weight = 0
	for _, child := range n.children {
		n.weight += child.load()
	}
	return nil
}

// relist makes the children match names, and keeps what is known of each.
func (f *folder) relist(names []string) {
	if slices.EqualFunc(f.children, names, func(n *node, name string) bool { return n.name == name }) {
		return
	}
	children := make([]*node, len(names))
	for i, name := range names {
		children[i] = f.child(name)
		if children[i] == nil {
			children[i] = &node{entry: entry{name: name}}
		}
	}
	f.children, f.dirty = children, true
}

func (f *folder) child(name string) *node {
	i, found := slices.BinarySearchFunc(f.children, name, func(n *node, name string) int { return strings.Compare(n.name, name) })
	if !found {
		return nil
	}
	return f.children[i]
}

// load estimates the work of scanning n.
func (n *node) load() int {
	switch {
	case n.kind == 0:
		return batchWeight / 20 // not seen yet, and maybe a large folder
	case n.folder != nil:
		return 1 + n.weight
	}
	return 1
}

// spread does the work in batches, on other cores while some are spare.
func (s *scan) spread(nodes []*node, work func([]*node)) {
	var wg sync.WaitGroup
	start, weight := 0, 0
	for i, n := range nodes {
		weight += n.load()
		if weight < batchWeight || i == len(nodes)-1 {
			continue
		}
		batch := nodes[start : i+1]
		start, weight = i+1, 0
		select {
		case s.spare <- struct{}{}:
			wg.Go(func() {
				work(batch)
				<-s.spare
			})
		default:
			work(batch)
		}
	}
	work(nodes[start:])
	wg.Wait()
}

// child scans one entry, and reports whether its hash is still to be found.
func (s *scan) child(dir int, parent string, n *node, r *rules) (unsettled bool) {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, n.name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		s.lose(parent, n, err)
		return false
	}
	kind := s.classify(dir, parent, n, &stat, r)
	if kind != n.kind {
		n.become(kind)
	}
	n.private = kind.held() && n.ignored && !s.git.tracks(join(parent, n.name))
	n.mode = permissions(kind, uint32(stat.Mode)) //nolint:unconvert // it is narrower on macOS
	switch kind {
	case Folder:
		return s.descend(dir, parent, n, &stat, r)
	case File, Link:
		now := stampOf(&stat, s.began)
		if now.matches(n.stamp) {
			return false
		}
		n.stamp = now
		if kind == File {
			n.size = stat.Size
		}
		if h, found := s.saved.find(now); found {
			n.hash = h
			return false
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unread = append(s.unread, unreadFile{parent, n})
		return true
	}
	s.omit(parent, n)
	return false
}

func (s *scan) classify(dir int, parent string, n *node, stat *unix.Stat_t, r *rules) Kind {
	kind := kindOf(stat)
	isFolder := kind == Folder
	if n.judgedBy != r || n.isFolder != isFolder {
		path := join(parent, n.name)
		n.judgedBy, n.isFolder, n.ignored, n.secret = r, isFolder, r.ignores(path, isFolder), s.guards(path)
	}
	switch {
	case isGit(n.name):
		return repository
	case kind == Folder && slices.Contains(s.own, idOf(stat)):
		return ownStore
	case n.secret:
		return secret
	case kind != special && n.ignored && !s.holds(dir, join(parent, n.name), n, stat):
		return ignored
	case kind == File && stat.Size > MaxFileSize:
		return oversized
	case kind == Folder && strings.Count(parent, "/") >= maxDepth-1:
		return unreadable
	}
	return kind
}

func (s *scan) descend(dir int, parent string, n *node, stat *unix.Stat_t, r *rules) (unsettled bool) {
	sub, err := openFolder(dir, n.name)
	if err == nil {
		err = s.folder(sub, join(parent, n.name), n, stat, r)
		_ = unix.Close(sub)
	}
	if err != nil {
		s.lose(parent, n, err)
		return false
	}
	return n.dirty
}

// become forgets all that was known of n.
func (n *node) become(kind Kind) {
	n.entry, n.stamp, n.folder = entry{name: n.name, kind: kind}, stamp{}, nil
	if kind == Folder {
		n.folder = &folder{}
	}
}

// lose deals with an entry that could not be looked at.
func (s *scan) lose(parent string, n *node, err error) {
	err = n.lose(err)
	if n.kind.omitted() {
		s.omit(parent, n)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
}

// lose returns the error again if the fault is the machine's, not the entry's.
func (n *node) lose(err error) error {
	switch {
	case errors.Is(err, unix.ENOENT):
		n.become(0)
	case errors.Is(err, unix.EMFILE), errors.Is(err, unix.ENFILE), errors.Is(err, unix.ENOMEM):
		return fmt.Errorf("cannot checkpoint %q: %w", n.name, err)
	case errors.Is(err, errOverrun):
		n.become(ignored)
	case isGit(n.name):
		n.become(repository)
	default:
		n.become(unreadable)
	}
	return nil
}

func (s *scan) omit(parent string, n *node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n.kind != repository {
		s.omitted = append(s.omitted, omission{join(parent, n.name), n.kind})
	}
}

// omissions lists some of what was left out: first what the user did not ask for.
func (s *scan) omissions() []recordings.Omission {
	for _, file := range s.unread {
		if file.kind.omitted() {
			s.omit(file.parent, file.node)
		}
	}
	slices.SortFunc(s.omitted, func(a, b omission) int { return cmp.Or(cmp.Compare(b.kind, a.kind), strings.Compare(a.path, b.path)) })
	var list []recordings.Omission
	for _, o := range s.omitted[:min(len(s.omitted), listedOmissions)] {
		list = append(list, recordings.Omission{Path: o.path, Reason: o.kind.reason()})
	}
	return list
}
