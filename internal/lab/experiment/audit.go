package experiment

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"retake/recordings"
)

// An Auditor asks whether the work is why a check passed. It runs the check
// again, only ever in scratch copies. It is safe for concurrent use.
type Auditor struct {
	Lab *Lab

	start *recordings.Checkpoint // where the work began; nil for the branch's start
	began time.Time

	mu            sync.Mutex
	passedAtStart map[string]bool // by check and tree
}

// Audit is a [harness.Options.Audit].
func (a *Auditor) Audit(ctx context.Context, t *recordings.Timeline, o recordings.Outcome) recordings.Outcome {
	if t.State() == nil {
		return o
	}
	took := time.Since(t.Last().Event.Time)
	o = a.Lab.doubtChangedTests(ctx, t, o)
	if o.Status == recordings.Passed && a.passesAtStart(ctx, t, o.Check, took) {
		o.PassedAtStart, o.Reason = true, "the check also passed at the start, so it does not show that the task is done"
	}
	return o
}

// passesAtStart is false where that cannot be told.
func (a *Auditor) passesAtStart(ctx context.Context, t *recordings.Timeline, command string, took time.Duration) bool {
	start, began := a.start, a.began
	if start == nil {
		start, _ = Start(t)
		began = t.Steps[0].Event.Time
	}
	if start == nil {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	key := start.Tree + command
	if passed, known := a.passedAtStart[key]; known {
		return passed
	}
	outcome, err := a.Lab.checkCopy(ctx, start, func(s *Scratch) (*recordings.Outcome, error) {
		// A copy gets ignored files as they are now, which may be the work's doing.
		for _, file := range s.unheld(start, func(_ string, info fs.FileInfo) bool { return info.Mode().IsRegular() && info.ModTime().After(began) }) {
			if err := os.Remove(filepath.Join(s.Dir(), file)); err != nil {
				return nil, err
			}
		}
		// What the work fixed may have been a hang.
		limited, cancel := context.WithTimeout(ctx, 3*took+20*time.Second)
		defer cancel()
		return s.Check(limited, command)
	})
	if ctx.Err() != nil {
		return false
	}
	if a.passedAtStart == nil {
		a.passedAtStart = map[string]bool{}
	}
	a.passedAtStart[key] = err == nil && outcome.Status == recordings.Passed
	return a.passedAtStart[key]
}

// CheckAt runs a check on a fresh copy of a checkpoint, where no earlier one has left its caches.
func (l *Lab) CheckAt(ctx context.Context, at *recordings.Checkpoint, command string) (*recordings.Outcome, error) {
	return l.checkCopy(ctx, at, func(s *Scratch) (*recordings.Outcome, error) { return s.Check(ctx, command) })
}

// checkCopy gives run a copy of a checkpoint, and deletes that afterwards.
func (l *Lab) checkCopy(ctx context.Context, at *recordings.Checkpoint, run func(*Scratch) (*recordings.Outcome, error)) (*recordings.Outcome, error) {
	s, err := l.Scratch(ctx, at)
	if err != nil {
		return nil, err
	}
	outcome, err := run(s)
	return outcome, errors.Join(err, s.Close())
}
