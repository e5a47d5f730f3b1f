package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"retake/internal/workspace/tempdir"
)

// Restore carries out a plan. First it makes sure that all it will overwrite or
// delete is what the plan saw, and is safe in the store; if not, it touches
// nothing. Each file is replaced whole, so after a failure or a kill every file
// is either old or new, and a new plan finishes or undoes the work.
//
// A path that someone changes meanwhile is left alone, and returned in quotes.
func (w *Workspace) Restore(p *Plan) (saved []string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	root, err := openRoot(w.root)
	if err != nil {
		return nil, err
	}
	defer unix.Close(root)
	r := restorer{store: w.store, cursor: cursor{root: root}}
	defer r.close()
	if err := r.secure(p); err != nil {
		return nil, fmt.Errorf("%w; no file was touched", err)
	}
	if err := r.applyAll(slices.Concat(p.early, p.removals, p.late, p.modes)); err != nil {
		return r.saved, fmt.Errorf("%w; the files are only partly back, but nothing is lost: rewind again once that is put right", err)
	}
	return r.saved, nil
}

type restorer struct {
	store Store
	cursor
	forced bool     // for a scratch copy, which need not be as the plan saw it
	saved  []string // paths that changed under its hands
}

// secure checks the workspace against the plan, and syncs what an undo needs.
func (r *restorer) secure(p *Plan) error {
	lock, err := r.store.lock(unix.LOCK_SH)
	if err != nil {
		return err
	}
	defer lock.Close()
	needed := slices.Clone(p.replaced)
	for _, a := range slices.Concat(p.early, p.removals) {
		if err := r.check(a); err != nil {
			return fmt.Errorf("%q: %w", a.path, err)
		}
		if a.old.kind == File || a.old.kind == Link {
			needed = append(needed, a.old.hash)
		}
	}
	var group errgroup.Group
	group.SetLimit(16) // the file system joins syncs that wait together
	for _, h := range needed {
		group.Go(func() error { return r.store.sync(h) })
	}
	return group.Wait()
}

// check makes sure that a path is as the plan saw it, and that the store has it.
func (r *restorer) check(a action) error {
	var stat unix.Stat_t
	dir, name, err := r.parent(a.path)
	if err == nil {
		err = unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	switch {
	case errors.Is(err, unix.ENOENT) && a.old.kind == 0:
		return nil
	case errors.Is(err, unix.EACCES):
		return err
	case err != nil || kindOf(&stat) != a.old.kind:
		return ErrStale
	case a.old.kind == Folder:
		return nil
	}
	content, err := openContent(dir, name, a.old.kind)
	if err != nil {
		return err
	}
	defer content.Close()
	h, size, err := digest(io.Discard, content)
	if err == nil && h == a.old.hash && r.store.copy(io.Discard, h) != nil {
		h, _, err = r.store.write(io.NewSectionReader(content, 0, size)) // mends the store
	}
	if err == nil && h != a.old.hash {
		return ErrStale
	}
	return err
}

// misfits are the errors of an action on a path that is not what it was.
var misfits = [...]unix.Errno{unix.ENOENT, unix.EEXIST, unix.ENOTDIR, unix.EISDIR, unix.ELOOP, unix.EPERM}

func (r *restorer) applyAll(actions []action) error {
	for _, a := range actions {
		err := r.apply(a)
		if errors.Is(err, ErrStale) {
			r.saved = append(r.saved, fmt.Sprintf("%q", a.path))
			continue
		}
		if r.forced && slices.ContainsFunc(misfits[:], func(misfit unix.Errno) bool { return errors.Is(err, misfit) }) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot restore %q: %w", a.path, err)
		}
	}
	return nil
}

func (r *restorer) apply(a action) error {
	dir, name, err := r.parent(a.path)
	switch {
	case err != nil:
		return err
	case a.new.kind == 0 && a.old.kind == Folder:
		// What appeared in the folder since the plan keeps it alive.
		if err := unix.Unlinkat(dir, name, unix.AT_REMOVEDIR); !errors.Is(err, unix.ENOTEMPTY) {
			return err
		}
		return nil
	case a.new.kind == 0 && r.forced:
		return unix.Unlinkat(dir, name, 0)
	case a.new.kind == 0:
		return remove(dir, name, a.old)
	case a.new.kind == Folder && a.old.kind == 0:
		err := unix.Mkdirat(dir, name, 0o700)
		if err != nil && !matches(dir, name, a.new) {
			return err
		}
		adopt(dir, name, ".")
		return nil
	case a.new.kind == Folder:
		folder, err := r.open(a.path)
		if err != nil {
			return err
		}
		return unix.Fchmod(folder, a.new.mode)
	}
	return r.replace(dir, name, a)
}

// replace renames a finished file into place. So it never writes through a
// link, hard or symbolic, and no one sees half a file.
func (r *restorer) replace(dir int, name string, a action) error {
	temporary := tempdir.PartialName()
	if err := r.create(dir, temporary, a.new); err != nil {
		_ = unix.Unlinkat(dir, temporary, 0)
		return err
	}
	adopt(dir, temporary, ".")
	adopt(dir, temporary, name)
	if !r.forced {
		return displace(dir, temporary, name, a)
	}
	err := unix.Renameat(dir, temporary, dir, name)
	if err != nil {
		_ = unix.Unlinkat(dir, temporary, 0)
	}
	return err
}

func (r *restorer) create(dir int, name string, e entry) error {
	if e.kind == Link {
		target, err := r.store.get(e.hash)
		if err != nil {
			return err
		}
		return unix.Symlinkat(string(target), dir, name)
	}
	fd, err := openAt(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), e.name)
	err = errors.Join(r.store.copy(file, e.hash), unix.Fchmod(fd, e.mode), file.Close())
	return errors.Join(err, backdate(dir, name, e))
}

// adopt gives name the owner of like, so that root in a container does not take
// over the files of whoever mounted them.
func adopt(dir int, name, like string) {
	var stat unix.Stat_t
	if os.Geteuid() == 0 && unix.Fstatat(dir, like, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Uid|stat.Gid != 0 {
		_ = unix.Fchownat(dir, name, int(stat.Uid), int(stat.Gid), unix.AT_SYMLINK_NOFOLLOW)
	}
}
