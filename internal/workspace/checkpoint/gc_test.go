package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"retake/recordings"
)

// session logs events in a new session, and returns its id.
func (f *fixture) session(events ...recordings.Event) string {
	log, err := recordings.Store{Dir: f.store.Dir}.Create(recordings.Session{})
	must(f.t, err)
	for _, e := range events {
		_, err := log.Append(e)
		must(f.t, err)
	}
	must(f.t, log.Close())
	return log.ID()
}

// age makes all objects old, as if the clock had moved on.
func (f *fixture) age() {
	f.sh(`find ../store/checkpoints/objects -type f -exec touch -t 200001010000 {} +`)
}

func (f *fixture) collect() Collection {
	done, err := f.store.Collect()
	must(f.t, err)
	return done
}

func (f *fixture) whole(c *recordings.Checkpoint) error {
	return f.store.Objects(c, map[string]bool{}, func(hash string) error {
		h, _ := parseSum(hash)
		return f.store.copy(io.Discard, h)
	})
}

func TestCollectFreesOnlyWhatNoSessionNames(t *testing.T) {
	t.Parallel()
	f := setup(t, `mkdir d; echo shared >d/shared`)
	var points []*recordings.Checkpoint
	for i := range 5 {
		f.sh(fmt.Sprintf(`echo %d >f`, i))
		c := f.take()
		c.Shell, _ = f.store.Put(fmt.Append(nil, "shell", i))
		points = append(points, c)
	}
	f.session(recordings.Event{Checkpoint: points[0]}, recordings.Event{Change: points[1]},
		recordings.Event{Restore: &recordings.Restore{From: points[2], To: points[3]}})
	removed := f.session(recordings.Event{Checkpoint: points[4]})
	must(t, f.Close())
	f.age()
	equal(t, f.collect().Objects, 0)

	must(t, recordings.Store{Dir: f.store.Dir}.Remove(removed))
	f.sh(`touch ../store/checkpoints/objects/.retake-partial-$$-left`)
	equal(t, f.collect().Objects, 3) // a file, a tree and a shell
	equal(t, f.sh(`find ../store -name '*partial-*'`), "")
	for i, c := range points {
		equal(t, errors.Is(f.whole(c), ErrDamaged), i == 4)
	}
}

func TestCollectSparesWhatIsNotLoggedYet(t *testing.T) {
	t.Parallel()
	f := setup(t, `mkdir d; for i in $(seq 50); do echo $i >d/$i; done`)
	f.settle()
	f.take()
	must(t, f.Close())
	f.age()
	c := f.take() // from saved stamps, so no file's object is renewed
	equal(t, f.collect().Objects, 0)
	must(t, f.whole(c))

	must(t, f.Close())
	f.age()
	equal(t, f.collect().Left, 0)
	must(t, f.whole(f.take()))
}

func TestCollectBesideARunningSession(t *testing.T) {
	t.Parallel()
	f := setup(t, "")
	stop := make(chan struct{})
	var collector sync.WaitGroup
	defer collector.Wait()
	defer close(stop)
	collector.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				if _, err := f.store.Collect(); err != nil {
					t.Error(err)
				}
			}
		}
	})
	for i := range 100 {
		must(t, os.WriteFile(filepath.Join(f.root, "f"), fmt.Append(nil, i%7), 0o644))
		must(t, f.whole(f.take()))
		if i%5 == 0 {
			must(t, f.Close())
		}
	}
}

func TestCollectStopsAtALogThatItCannotRead(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo 1 >f`)
	c := f.take()
	must(t, f.Close())
	f.age()
	f.sh(`mkdir -p ../store/sessions/x; echo '{"id":1,"type":"session","on":"b1","session":{"format":99}}' >../store/sessions/x/log.jsonl`)
	_, err := f.store.Collect()
	contains(t, err.Error(), "upgrade retake", "nothing was deleted")
	must(t, f.whole(c))
}
