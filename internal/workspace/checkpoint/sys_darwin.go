package checkpoint

import "golang.org/x/sys/unix"

// swap exchanges two names of a folder in one step.
func swap(dir int, a, b string) error { return unix.RenameatxNp(dir, a, dir, b, unix.RENAME_SWAP) }

// renameToFree fails if the new name is taken.
func renameToFree(dir int, from, to string) error {
	return unix.RenameatxNp(dir, from, dir, to, unix.RENAME_EXCL)
}

// birth returns when a file was made.
func birth(_ string, stat *unix.Stat_t) int64 { return stat.Btim.Nano() }
