package recordings

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The files of a session's folder.
const (
	LogName      = "log.jsonl"
	TerminalName = "terminal.jsonl" // timed terminal bytes, which would swamp the log
	BlobsName    = "blobs"
	InfoName     = "info.json" // a cache, so that a listing reads no log
)

// Errors that a store wraps.
var (
	ErrNotFound = errors.New("no such session")
	ErrLocked   = errors.New("another retake is writing this session")
)

// A Store keeps sessions in a folder, private to its owner.
type Store struct {
	Dir string // made on first use
}

// SessionDir returns the folder that holds a session's log, blobs and terminal.
func (s Store) SessionDir(id string) string {
	return filepath.Join(s.Dir, "sessions", filepath.Base(id))
}

// Create starts a session.
func (s Store) Create(session Session) (*Log, error) {
	id, err := s.Reserve()
	if err != nil {
		return nil, err
	}
	return createIn(s.SessionDir(id), id, session)
}

func createIn(dir, id string, session Session) (*Log, error) {
	file, err := lock(dir, os.O_CREATE)
	if err == nil {
		l := &Log{rec: &Recording{ID: id, dir: dir}, file: file}
		if err = l.begin(session); err == nil {
			return l, nil
		}
		_ = file.Close()
	}
	return nil, errors.Join(err, os.RemoveAll(dir))
}

// Reserve makes an empty folder for a session under a fresh id, for a caller
// that brings the files.
func (s Store) Reserve() (string, error) {
	err := os.MkdirAll(filepath.Join(s.Dir, "sessions"), 0o700)
	for err == nil {
		var random [4]byte
		_, _ = rand.Read(random[:]) // never fails
		id := hex.EncodeToString(random[:])
		if err = os.Mkdir(s.SessionDir(id), 0o700); err == nil {
			return id, nil
		} else if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	return "", fmt.Errorf("cannot start a session: %w; set RETAKE_HOME to a folder that you can write", err)
}

// lock opens a log for its one writer. The lock dies with the process, and Go
// opens files close-on-exec, so no shell inherits it.
func lock(dir string, flag int) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, LogName), os.O_RDWR|flag, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: %s", ErrNotFound, filepath.Base(dir))
	}
	if err != nil {
		return nil, err
	}
	if err := tryLock(file); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%w; join it with: retake attach %s", ErrLocked, filepath.Base(dir))
		}
		return nil, fmt.Errorf("cannot lock %s: %w", file.Name(), err)
	}
	return file, nil
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// unlock closes a log. Closing alone would leave the lock to any child that
// another goroutine has forked, until that child's exec.
func unlock(file *os.File) error {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	return file.Close()
}

// Resume opens a session for writing, and first repairs a torn last line.
func (s Store) Resume(id string) (_ *Log, err error) {
	dir := s.SessionDir(id)
	file, err := lock(dir, 0)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = unlock(file)
			err = fmt.Errorf("session %s: %w", id, err)
		}
	}()
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	rec, err := Parse(data)
	if err != nil {
		return nil, err
	}
	rec.ID, rec.dir = id, dir
	removePartials(dir)
	size, err := repairTail(file, data)
	return &Log{rec: rec, file: file, size: size}, err
}

// repairTail makes the log end at the end of a line, and returns its size.
func repairTail(file *os.File, data []byte) (int64, error) {
	whole := bytes.LastIndexByte(data, '\n') + 1
	if whole == len(data) {
		return int64(whole), nil
	}
	if decodeLine(data[whole:]) == nil {
		return int64(whole), file.Truncate(int64(whole))
	}
	_, err := file.WriteAt([]byte("\n"), int64(len(data)))
	return int64(len(data)) + 1, err
}

// Read returns a session as it is now, even while it is being written.
func (s Store) Read(id string) (*Recording, error) { return readFolder(s.SessionDir(id), id) }

func readFolder(dir, id string) (*Recording, error) {
	data, err := os.ReadFile(filepath.Join(dir, LogName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
	} else if err != nil {
		return nil, err
	}
	rec, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("session %s: %w", id, err)
	}
	rec.ID, rec.dir = id, dir
	return rec, nil
}

// Remove deletes a session and its children, unless one of them is being written.
func (s Store) Remove(id string) error {
	family, err := s.Family(id)
	if err != nil {
		return err
	}
	for _, member := range slices.Backward(family) {
		file, err := lock(s.SessionDir(member), 0)
		if err == nil {
			defer file.Close()
		} else if member == id || !errors.Is(err, ErrNotFound) { // a crash may leave a child no log
			return err
		}
	}
	for _, member := range family {
		if err := os.RemoveAll(s.SessionDir(member)); err != nil {
			return err
		}
	}
	return nil
}

// Finish closes a log, and removes its session if nothing happened in it.
func (s Store) Finish(log *Log) error {
	empty := log.Snapshot().Empty()
	err := log.Close()
	if empty && !log.IsGuest() {
		return errors.Join(err, s.Remove(log.ID()))
	}
	return err
}

// Find returns the one id that starts with prefix. That of a child ends with its number, as in 7f3a-2.
func (s Store) Find(prefix string) (string, error) {
	ids, err := s.IDs()
	if err != nil {
		return "", err
	}
	var found []string
	start, wanted := ParentOf(prefix)
	for _, id := range ids {
		_, n := ParentOf(id)
		if start != "" && n == wanted && strings.HasPrefix(id, start) {
			found = append(found, id)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%w: %q; retake ls lists them", ErrNotFound, prefix)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%w: %q could be %s or %s; give more of the id", ErrNotFound, prefix, found[0], found[1])
}

// IDs returns the id of every session, children too.
func (s Store) IDs() ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(s.Dir, "sessions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}
