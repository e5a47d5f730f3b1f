package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Two locks let a collector run beside sessions; both die with their owner.
//
// Whoever may have objects that no log names yet holds the file "busy", whose
// time says since when anyone has. Storing an object, or finding it there,
// renews the object's time. So a collector spares all that is newer than "busy".
//
// The lock on the objects' folder keeps a sweep from coming between finding an
// object and renewing it.

// Hold keeps what is stored from now on from being collected, until it is closed.
func (s Store) Hold() (io.Closer, error) {
	busy, err := s.hold()
	if err != nil {
		return nil, err
	}
	return busy, nil
}

func (s Store) hold() (*os.File, error) {
	busy, err := s.openOwn("busy", os.O_RDONLY|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if flock(busy, unix.LOCK_EX|unix.LOCK_NB) == nil {
		_ = unix.Utimes(busy.Name(), nil) // an older time only spares more
	}
	return busy, lockOrClose(busy, unix.LOCK_SH)
}

func (s Store) lock(how int) (*os.File, error) {
	objects, err := s.openOwn("objects", os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return objects, lockOrClose(objects, how)
}

// openOwn makes the store's folders on first use.
func (s Store) openOwn(name string, flag int) (*os.File, error) {
	file, err := os.OpenFile(s.path(name), flag, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(s.path("objects"), 0o700); err == nil {
			file, err = os.OpenFile(s.path(name), flag, 0o600)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the store of checkpoints: %w; set RETAKE_HOME to a folder that you can write", err)
	}
	return file, nil
}

func lockOrClose(file *os.File, how int) error {
	if err := flock(file, how); err != nil {
		_ = file.Close()
		return fmt.Errorf("cannot lock %s: %w", file.Name(), err)
	}
	return nil
}

func flock(file *os.File, how int) error {
	for {
		if err := unix.Flock(int(file.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
