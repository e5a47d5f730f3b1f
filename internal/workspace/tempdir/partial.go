package tempdir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const partialPrefix = ".retake-partial-"

// PartialName names a file that is renamed into place once it is whole. The
// name holds this process's id, by which [WithoutPartials] knows an orphan.
func PartialName() string { return fmt.Sprintf("%s%d-%s", partialPrefix, os.Getpid(), rand.Text()[:8]) }

// WithoutPartials takes partial files out of the listing of an open folder,
// and deletes those whose writers are dead.
func WithoutPartials(dir int, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		rest, partial := strings.CutPrefix(name, partialPrefix)
		if !partial {
			return false
		}
		owner, _, _ := strings.Cut(rest, "-")
		pid, err := strconv.Atoi(owner)
		if err == nil && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			_ = unix.Unlinkat(dir, name, 0) // the next listing tries again
		}
		return err == nil
	})
}
