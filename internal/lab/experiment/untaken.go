package experiment

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"retake/internal/view/termtext"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// auditAttempt is Audit for work in a copy, of which a rewind takes only what a checkpoint holds.
func (a *Auditor) auditAttempt(ctx context.Context, s *Scratch, t *recordings.Timeline, o recordings.Outcome) recordings.Outcome {
	if t.State() == nil {
		return o
	}
	untaken := s.unheld(t.State(), func(file string, now fs.FileInfo) bool {
		was, err := os.Lstat(filepath.Join(a.Lab.Source, file))
		return a.Lab.Source == "" || err != nil || now.Mode().IsRegular() && !now.ModTime().Equal(was.ModTime())
	})
	if len(untaken) > 0 {
		again, err := a.Lab.CheckAt(ctx, t.State(), o.Check)
		if err != nil {
			o.Status, o.Reason = recordings.Doubted, fmt.Sprintf("the check could not be run without the ignored files: %v", err)
			return o
		}
		if again.Status != recordings.Passed {
			o.Status, o.Reason = recordings.Doubted, "the check fails without ignored files that a rewind does not take: "+strings.Join(termtext.Some(untaken, 3), ", ")
			return o
		}
	}
	return a.Audit(ctx, t, o)
}

// unheld lists the files of the copy that a checkpoint does not hold, and that match.
func (s *Scratch) unheld(at *recordings.Checkpoint, match func(file string, info fs.FileInfo) bool) (files []string) {
	held := map[string]bool{}
	_ = s.lab.checkpoints().Walk(at, func(file string, _ checkpoint.Entry) error { // damage shows when a copy is made
		held[file] = true
		return nil
	})
	_ = fs.WalkDir(os.DirFS(s.Dir()), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, held[file]:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "__pycache__"):
			return fs.SkipDir
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil && match(file, info) {
				files = append(files, file)
			}
		}
		return nil
	})
	return files
}
