package checkpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"retake/internal/testenv"
)

func TestGitsObjectsAreLinkedPastTheLimit(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	for mebibytes, linked := range map[int]bool{1: false, 257: true} {
		f := setup(t, fmt.Sprint(`git init -q; touch f; git add f; git commit -qm one
			dd if=/dev/null of=.git/objects/ballast bs=1048576 seek=`, mebibytes))
		dir, warnings := f.copyOf(f.take())
		equal(t, warnings, "")
		original, err := os.Stat(filepath.Join(f.root, ".git/objects/ballast"))
		must(t, err)
		copied, err := os.Stat(filepath.Join(dir, ".git/objects/ballast"))
		must(t, err)
		equal(t, os.SameFile(original, copied), linked)

		sh(t, dir, `git commit -q --amend -m two; git reflog expire --expire=now --all; git gc -q --prune=now`)
		equal(t, f.sh(`git fsck; git log --format=%s`), "one")
	}
}
