package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sys/unix"

	"retake/internal/workspace/tempdir"
)

// An editor can save between any look at a file and its replacement. So the old
// file is only moved aside, looked at once more where no one else can find it,
// and put back if it has changed. The result is then [ErrStale].

// displace puts a temporary file in the place of name, and uses it up in any case.
func displace(dir int, temporary, name string, a action) error {
	var err error
	switch {
	case !matches(dir, name, a.old):
		err = ErrStale
	case a.old.kind == 0:
		err = renameToFree(dir, temporary, name)
	default:
		err = swap(dir, temporary, name)
		if err == nil && !matches(dir, temporary, a.old) {
			return swapBack(dir, temporary, name, a.new)
		}
	}
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) { // as on NFS; the first look must do
		err = unix.Renameat(dir, temporary, dir, name)
	}
	_ = unix.Unlinkat(dir, temporary, 0)
	if errors.Is(err, unix.EEXIST) || errors.Is(err, unix.ENOENT) {
		return ErrStale
	}
	return err
}

func swapBack(dir int, aside, name string, ours entry) error {
	if swap(dir, aside, name) != nil || !matches(dir, aside, ours) {
		return rescue(dir, aside, name)
	}
	_ = unix.Unlinkat(dir, aside, 0)
	return ErrStale
}

// remove deletes a file or a link, if it is still old.
func remove(dir int, name string, old entry) error {
	if !matches(dir, name, old) {
		return ErrStale
	}
	aside := tempdir.PartialName()
	if err := unix.Renameat(dir, name, dir, aside); err != nil {
		return err
	}
	if matches(dir, aside, old) {
		return unix.Unlinkat(dir, aside, 0)
	}
	if renameToFree(dir, aside, name) != nil {
		return rescue(dir, aside, name)
	}
	return ErrStale
}

// rescue gives a lasting name to one of two versions that were saved in the same instant.
func rescue(dir int, aside, name string) error {
	lasting := fmt.Sprintf("%.200s.saved%s", name, aside[strings.LastIndexByte(aside, '-'):])
	if err := unix.Renameat(dir, aside, dir, lasting); err != nil {
		return err
	}
	return ErrStale
}

// matches reports whether a name has the kind and the content of an entry.
func matches(dir int, name string, e entry) bool {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return e.kind == 0
	}
	if kindOf(&stat) != e.kind || e.kind == Folder {
		return kindOf(&stat) == e.kind
	}
	content, err := openContent(dir, name, e.kind)
	if err != nil {
		return false
	}
	defer content.Close()
	h, _, err := digest(io.Discard, content)
	return err == nil && h == e.hash
}
