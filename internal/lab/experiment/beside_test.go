package experiment

import (
	"os"
	"path/filepath"
	"testing"

	"retake/internal/testenv"
	"retake/recordings"
)

func TestAConfinedWorkspaceBelowTheTopStaysInPlace(t *testing.T) {
	testenv.Need(t, "git")
	r := newRig(t)
	r.confine()
	r.runs("git init -q; mkdir -p a/b; touch a/b/f")
	r.lab.Source = filepath.Join(r.dir, "a/b")
	workspace := r.lab.checkpoints().Workspace(r.lab.Source)
	defer workspace.Close()
	at, err := workspace.Take(t.Context(), nil)
	r.must(err)
	for _, r.lab.Origin = range []string{r.lab.Source, "/moved/a/b"} {
		scratch, err := r.lab.Scratch(t.Context(), at)
		r.must(err)
		outcome, err := scratch.Check(t.Context(), `test -f f && git add f && cd ../.. && touch new && ! mv a/b a/c && ! mv a c`)
		r.must(err)
		r.must(scratch.Close())
		_, err = os.Stat(filepath.Join(r.dir, "new"))
		if outcome.Status != recordings.Passed || err == nil {
			t.Errorf("from %s: %+v; the original's new file: %v", r.lab.Origin, outcome, err)
		}
	}
}
