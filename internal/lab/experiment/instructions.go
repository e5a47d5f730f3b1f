package experiment

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

const instructionsFile = "AGENTS.md"

// renewInstructions gives the copy each AGENTS.md as it is now: a person who
// edits one and tries again means to try the edit. What the recording's own
// steps wrote is no such edit, and may tell of what came later.
func (s *Scratch) renewInstructions(rec *recordings.Recording) error {
	if s.lab.Source == "" {
		return nil
	}
	source, err := os.OpenRoot(checkpoint.Above(s.lab.Source, s.copy.Prefix))
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenRoot(s.copy.Into)
	if err != nil {
		return err
	}
	defer target.Close()
	workspace := path.Clean(s.copy.Prefix)
	for dir := workspace; ; dir = path.Dir(dir) {
		file := path.Join(dir, instructionsFile)
		was, _ := target.ReadFile(file)
		now, err := source.ReadFile(file)
		gone := errors.Is(err, fs.ErrNotExist)
		switch {
		case bytes.Equal(was, now), err != nil && !gone: // the harness tells of one that it cannot read
			err = nil
		case dir == workspace && s.lab.wroteInstructions(rec, now):
			s.lab.Warn("The attempts use AGENTS.md as recorded at that step, since the session itself changed it.")
			err = nil
		default:
			s.lab.Warn(file + " has changed since that step; the attempts use it as it is now.")
			err = target.WriteFile(file, now, 0o644)
			if gone && err == nil {
				err = target.Remove(file)
			}
		}
		if err != nil || dir == "." {
			return err
		}
	}
}

// wroteInstructions reports whether a model's step left AGENTS.md with this content.
func (l *Lab) wroteInstructions(rec *recordings.Recording, content []byte) bool {
	return slices.ContainsFunc(rec.Events, func(e *recordings.Event) bool {
		step := rec.Event(e.Parent)
		if e.Checkpoint == nil || step == nil || step.Author != recordings.Model {
			return false
		}
		if !slices.ContainsFunc(e.Checkpoint.Files, func(f recordings.FileChange) bool { return f.Path == instructionsFile }) {
			return false
		}
		written, _ := l.checkpoints().ReadFile(e.Checkpoint, instructionsFile)
		return bytes.Equal(written, content)
	})
}
