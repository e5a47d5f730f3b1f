package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"retake/internal/workspace/tempdir"
	"retake/recordings"
)

// maxCarried bounds the ignored files that one copy gets.
const maxCarried = 4 << 30

// A Copy is a checkpoint laid out in a folder of its own.
type Copy struct {
	Store Store
	Into  string // an absolute path
	// Source is the workspace that the checkpoint was taken of. It supplies what
	// no checkpoint holds: bulky ignored files, as they are now, and git's objects. It
	// is only read. If it is empty, the copy goes without.
	Source string
	// Mounted says that the copy will be seen at Source's path. Otherwise links
	// that lead into Source are turned to lead into the copy.
	Mounted bool
	// Prefix, which [Copy.Widen] sets, leads from Into and Source down to the workspace.
	Prefix string
}

// Dir returns the folder that has the checkpoint's files.
func (c Copy) Dir() string { return filepath.Join(c.Into, c.Prefix) }

// ErrOccupied means that a copy's folder is not a new or empty one.
var ErrOccupied = errors.New("is there already, and is not an empty folder")

// Make lays a checkpoint out, and says what the copy lacks. A damaged one is
// refused before any folder is made. A nil one makes an empty folder.
func (c Copy) Make(ctx context.Context, point *recordings.Checkpoint) (warnings []string, err error) {
	if names, err := os.ReadDir(c.Into); len(names) > 0 || errors.Is(err, unix.ENOTDIR) {
		return nil, fmt.Errorf("%s %w", c.Into, ErrOccupied)
	}
	if point == nil {
		return nil, os.MkdirAll(c.Dir(), 0o700)
	}
	return c.Advance(ctx, nil, point)
}

// Advance makes in the copy the changes that led from one checkpoint to another.
// Where the copy has gone its own way, they overwrite it or are dropped.
func (c Copy) Advance(ctx context.Context, from, to *recordings.Checkpoint) (warnings []string, err error) {
	plan, err := c.Store.Workspace(c.Dir()).Plan(from, to)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.Dir(), 0o700); err != nil {
		return nil, err
	}
	root, err := openRoot(c.Dir())
	if err != nil {
		return nil, err
	}
	defer unix.Close(root)
	r := restorer{store: c.Store, cursor: cursor{root: root}, forced: from != nil}
	defer r.close()
	if err := r.applyAll(slices.Concat(plan.early, plan.removals, plan.late)); err != nil {
		return nil, err
	}
	if err := r.applyAll(c.uncovered(from, to)); err != nil {
		return nil, err
	}
	k := extraCopier{Copy: c, ctx: ctx, folders: &r.cursor, room: maxCarried, git: to.Git}
	k.staleGit = from != nil && from.Git != nil && to.Git != nil && *from.Git != *to.Git
	if err := c.Store.walk(to, k.complete); err != nil {
		return nil, err
	}
	if c.Prefix != "" && to.Git != nil {
		if err := k.surround(from == nil); err != nil {
			return nil, err
		}
	}
	k.warnings = appendList(k.warnings, "The copy lacks", k.lacking)
	_, _, found := findGit(c.Into)
	if to.Git != nil && !found {
		k.warnings = append(k.warnings, fmt.Sprintf("The copy has no git repository: the original's is not here, "+
			"or starts in a folder above that holds the home folder, its dotfiles or over %d GiB.", maxCarried>>30))
	}
	return k.warnings, r.applyAll(plan.modes)
}

// uncovered writes the ignored files that one checkpoint left out and the next
// holds. The copy got them from the source, where later steps have changed them.
func (c Copy) uncovered(from, to *recordings.Checkpoint) (writes []action) {
	if from == nil {
		return nil
	}
	_ = c.Store.walk(to, func(path string, e entry) error { // the plan has met any damage
		if !e.private || e.kind != File {
			return nil
		}
		if was, _ := c.Store.lookUp(from, path); was.kind == ignored {
			writes = append(writes, action{path: path, new: e})
		}
		return nil
	})
	return writes
}

// Remove deletes the copy, its read-only folders too, and what the store knows of it.
func (c Copy) Remove() error {
	_ = os.Remove(c.Store.Workspace(c.Dir()).stampsPath()) // there are none of a small one
	return tempdir.RemoveAll(c.Into)
}

// An extraCopier adds to a copy what its checkpoint does not hold.
type extraCopier struct {
	Copy
	ctx      context.Context
	folders  *cursor
	room     int64
	git      *recordings.Git
	staleGit bool // the copy's repository is in an earlier state

	lacking, warnings []string
}

func (k *extraCopier) complete(path string, e entry) error {
	// Python's cache could be of later sources, and can be made again.
	if e.kind == File || e.kind == Folder || e.kind == ownStore || e.name == "__pycache__" {
		return nil
	}
	if _, _, err := k.folders.parent(path); err != nil {
		return nil // a call has removed the folder, or put a link in its place
	}
	from, to := filepath.Join(k.Source, k.Prefix, path), filepath.Join(k.Dir(), path)
	available := k.Source != "" && exists(from)
	switch {
	case e.kind == Link:
		return k.relink(to)
	case path == ".git" && available && (k.staleGit || !exists(to)):
		return errors.Join(os.RemoveAll(to), k.repository(filepath.Dir(from), k.Dir(), k.git))
	case exists(to), e.kind == repository && !available:
		return nil
	case e.kind == repository:
		return k.repository(filepath.Dir(from), filepath.Dir(to), nil)
	}
	why := e.kind.reason()
	// The sandbox hides the user's credentials, but not their copies.
	harmless := e.kind == secret && !isPersonal(filepath.Join(k.Source, k.Prefix))
	if available && (e.kind == ignored || e.kind == oversized || harmless) {
		if size := measure(from, k.room); size <= k.room {
			k.room -= size
			return k.carry(from, to, false)
		}
		why = fmt.Sprintf("past the limit of %d GiB", maxCarried>>30)
	}
	k.lacking = append(k.lacking, fmt.Sprintf("%q (%s)", path, why))
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// relink keeps a link in the copy from leading into the original. The new one is
// relative, since a rewind may bring it back when the copy is gone.
func (k *extraCopier) relink(link string) error {
	target, err := os.Readlink(link)
	rest, inside := strings.CutPrefix(target+"/", k.Source+"/")
	if err != nil || !inside || k.Source == "" || k.Mounted {
		return nil
	}
	if target, err = filepath.Rel(filepath.Dir(link), filepath.Join(k.Into, rest)); err != nil {
		return err
	}
	return errors.Join(os.Remove(link), os.Symlink(target, link))
}

// measure adds up the sizes at and below path, until they pass limit.
func measure(path string, limit int64) (size int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		if size > limit {
			return fs.SkipAll
		}
		return nil
	})
	return size
}

// carry copies a file or a folder, less what it cannot read. Files keep their
// times, so a build tool sees them as older than the restored sources.
func (k *extraCopier) carry(from, to string, hardLinks bool) error {
	temporary, _ := os.Stat(os.TempDir()) // where the other copies are
	return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		if err != nil || k.ctx.Err() != nil {
			return k.ctx.Err()
		}
		target := to + path[len(from):]
		mode := info.Mode()
		switch {
		case mode.IsDir() && (path == k.Into || path == k.Store.Dir || os.SameFile(info, temporary) || info.Name() == "__pycache__"):
			return fs.SkipDir
		case mode.IsDir():
			return os.Mkdir(target, mode.Perm()|0o700)
		case isGit(info.Name()): // it points at a repository that is not the copy's
			return nil
		case mode&fs.ModeSymlink != 0:
			link, err := os.Readlink(path)
			if err == nil {
				err = os.Symlink(link, target)
			}
			return cmp.Or(err, k.relink(target))
		case !mode.IsRegular() || hardLinks && os.Link(path, target) == nil:
			return nil
		}
		return copyFile(path, target, info)
	})
}

func copyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source) // shares blocks where the file system can
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
