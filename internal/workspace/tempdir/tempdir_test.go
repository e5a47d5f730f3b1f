package tempdir

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASweepTakesOnlyWhatWasLeftBehind(t *testing.T) {
	parent, precious := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", parent)
	live, err := New()
	must(t, err)
	dead, err := New()
	must(t, err)
	cache := filepath.Join(dead.Path, "cache")
	must(t, errors.Join(
		os.WriteFile(filepath.Join(precious, "file"), nil, 0o600), os.Symlink(precious, filepath.Join(parent, prefix+"link")),
		os.Mkdir(cache, 0o700), os.Symlink(precious, filepath.Join(cache, "link")), os.Chmod(cache, 0o500),
		os.Mkdir(filepath.Join(parent, "retake-notes"), 0o700),
		dead.lock.Close(), // as a kill does
	))
	if deleted := Sweep(); deleted != 1 {
		t.Errorf("deleted %d folders", deleted)
	}
	for path, stays := range map[string]bool{
		dead.Path: false, live.Path: true, filepath.Join(precious, "file"): true, filepath.Join(parent, "retake-notes"): true,
	} {
		if _, err := os.Lstat(path); (err == nil) != stays {
			t.Errorf("%s: %v", path, err)
		}
	}
	must(t, live.Close())
}

func TestASweepNeverTakesAFolderThatWasJustMade(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 50 {
				dir, err := New()
				if err == nil {
					err = errors.Join(os.WriteFile(filepath.Join(dir.Path, "file"), nil, 0o600), dir.Close())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
}
