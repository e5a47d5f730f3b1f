package checkpoint

import "golang.org/x/sys/unix"

// swap exchanges two names of a folder in one step.
func swap(dir int, a, b string) error { return unix.Renameat2(dir, a, dir, b, unix.RENAME_EXCHANGE) }

// renameToFree fails if the new name is taken.
func renameToFree(dir int, from, to string) error {
	return unix.Renameat2(dir, from, dir, to, unix.RENAME_NOREPLACE)
}

// birth returns when a file was made, or if that is not known, last modified.
func birth(path string, stat *unix.Stat_t) int64 {
	var x unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &x)
	if err != nil || x.Mask&unix.STATX_BTIME == 0 || x.Btime.Sec == 0 {
		return stat.Mtim.Nano()
	}
	return x.Btime.Sec*1e9 + int64(x.Btime.Nsec)
}
