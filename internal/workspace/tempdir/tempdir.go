// Package tempdir makes temporary folders that do not pile up after a kill.
// Each is locked by its owner, and the lock dies with the owner, so whoever
// comes next can tell a folder that is in use from one that was left behind.
package tempdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const prefix = "retake-temp-"

// A Dir is a private temporary folder.
type Dir struct {
	Path string // absolute, and through no link
	lock *os.File
}

// New makes a folder, after a [Sweep].
func New() (*Dir, error) {
	Sweep()
	parent, err := filepath.Abs(os.TempDir())
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	for err == nil {
		var path string
		if path, err = os.MkdirTemp(parent, prefix); err != nil {
			break
		}
		// Another process's sweep may get to it before it is locked.
		if dir, err := claim(path, syscall.LOCK_EX); !errors.Is(err, fs.ErrNotExist) {
			return dir, err
		}
	}
	return nil, err
}

// claim locks a folder of this user's.
func claim(path string, how int) (*Dir, error) {
	lock, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	var stat syscall.Stat_t
	if err = syscall.Flock(int(lock.Fd()), how); err == nil {
		err = syscall.Lstat(path, &stat)
	}
	if err == nil && int(stat.Uid) != os.Geteuid() {
		err = fs.ErrPermission
	}
	if err != nil {
		return nil, errors.Join(&fs.PathError{Op: "lock", Path: path, Err: err}, lock.Close())
	}
	return &Dir{Path: path, lock: lock}, nil
}

// Close deletes the folder.
func (d *Dir) Close() error { return errors.Join(RemoveAll(d.Path), d.lock.Close()) }

// Sweep deletes the folders whose owners are dead, and returns how many. One
// that resists is left for the next sweep.
func Sweep() (deleted int) {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		dir, err := claim(filepath.Join(os.TempDir(), entry.Name()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil && dir.Close() == nil {
			deleted++
		}
	}
	return deleted
}

// RemoveAll is [os.RemoveAll] that also deletes read-only folders, such as
// those of Go's module cache.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
