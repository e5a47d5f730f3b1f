package sandbox

import (
	"errors"
	"os"
	"path/filepath"

	"retake/internal/workspace/lifeline"
)

// sweep removes the folder $1. Some caches, such as Go's, make their folders
// read-only, and a job that is being killed may still add a file.
const sweep = `rm -rf -- "$1" && exit
for pause in 0 1 2; do
	sleep $pause
	chmod -R u+rwx -- "$1"
	rm -rf -- "$1" && exit
done
exit 1`

// A temporary is a folder that does not outlive this process.
type temporary struct {
	dir     string
	sweeper *lifeline.Line
}

func newTemporary() (*temporary, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "retake-sandbox-")
	if err != nil {
		return nil, err
	}
	sweeper, err := lifeline.New(sweep, nil, dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return &temporary{dir, sweeper}, nil
}

func (t *temporary) remove() error {
	if t.sweeper.Cut() == nil {
		return nil
	}
	return os.RemoveAll(t.dir) // the sweeper may have been killed; if not, this names the cause
}
