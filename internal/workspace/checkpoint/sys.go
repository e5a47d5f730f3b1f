package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Every path in a workspace is reached from an open folder, one name at a time,
// and never through a link. So no link can lead a read or a write elsewhere.

func kindOf(stat *unix.Stat_t) Kind {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return File
	case unix.S_IFDIR:
		return Folder
	case unix.S_IFLNK:
		return Link
	}
	return special
}

func idOf(stat *unix.Stat_t) fileID {
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // it is signed on macOS
}

func openAt(dir int, name string, flags int, mode uint32) (int, error) {
	for {
		if fd, err := unix.Openat(dir, name, flags|unix.O_CLOEXEC, mode); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func openRoot(path string) (int, error) {
	root, err := openAt(unix.AT_FDCWD, path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return -1, fmt.Errorf("cannot open the workspace %s: %w", path, err)
	}
	return root, nil
}

func openFolder(dir int, name string) (int, error) {
	return openAt(dir, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
}

// openFile does not block if a pipe has just taken the file's place.
func openFile(dir int, name string) (*os.File, error) {
	fd, err := openAt(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	err = unix.Fstat(fd, &stat)
	if err != nil || kindOf(&stat) != File {
		_ = unix.Close(fd)
		return nil, fs.ErrInvalid
	}
	return os.NewFile(uintptr(fd), name), nil
}

// readSmall returns up to size bytes of a file, or none if it cannot be read.
func readSmall(dir int, path string, size int64) []byte {
	fd, err := openAt(dir, path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	data := make([]byte, size)
	n, _ := io.ReadFull(file, data)
	return data[:n]
}

// readWhole returns a file, or nothing if it cannot be read or is too large.
func readWhole(path string) []byte {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Size > MaxFileSize {
		return nil
	}
	return readSmall(unix.AT_FDCWD, path, stat.Size)
}

func readLink(dir int, name string) ([]byte, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(dir, name, target)
	return target[:max(n, 0)], err
}

// readNames lists a folder in order. It gives up soon after limit names.
func readNames(dir, limit int) ([]string, error) {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	var names []string
	for len(names) <= limit {
		n, err := unix.ReadDirent(dir, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	slices.Sort(names)
	return slices.Compact(names), nil // a folder that is changing can yield a name twice
}

// A cursor opens folders below a root, and keeps the last one open.
type cursor struct {
	root int
	path string // empty if none is open
	dir  int
}

// open returns a descriptor that is good until the next call.
func (c *cursor) open(path string) (int, error) {
	switch path {
	case "":
		return c.root, nil
	case c.path:
		return c.dir, nil
	}
	c.close()
	dir := c.root
	for name := range strings.SplitSeq(path, "/") {
		sub, err := openFolder(dir, name)
		if dir != c.root {
			_ = unix.Close(dir)
		}
		if err != nil {
			return -1, err
		}
		dir = sub
	}
	c.path, c.dir = path, dir
	return dir, nil
}

// parent opens the folder that path is in, and returns path's last name.
func (c *cursor) parent(path string) (dir int, name string, err error) {
	slash := strings.LastIndexByte(path, '/')
	dir, err = c.open(path[:max(slash, 0)])
	return dir, path[slash+1:], err
}

func (c *cursor) close() {
	if c.path != "" {
		_ = unix.Close(c.dir)
		c.path = ""
	}
}
