package experiment

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"retake/internal/context/instructions"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// renewInstructions gives the copy its instructions as they are now: a person who
// edits them and tries again means to try the edit. What the recording's own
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
	for dir := path.Clean(s.copy.Prefix); ; dir = path.Dir(dir) {
		for _, name := range instructions.Names {
			if err := s.renew(rec, source, target, path.Join(dir, name)); err != nil {
				return err
			}
		}
		if dir == "." {
			return nil
		}
	}
}

func (s *Scratch) renew(rec *recordings.Recording, source, target *os.Root, file string) error {
	was, _ := target.ReadFile(file)
	now, err := source.ReadFile(file)
	gone := errors.Is(err, fs.ErrNotExist)
	if bytes.Equal(was, now) || err != nil && !gone { // the harness tells of one that it cannot read
		return nil
	}
	name, _ := filepath.Rel(s.copy.Prefix, file)
	if s.lab.wrote(rec, name, now) {
		s.lab.Warn("The attempts use " + name + " as recorded at that step, since the session itself changed it.")
		return nil
	}
	s.lab.Warn(file + " has changed since that step; the attempts use it as it is now.")
	if gone {
		return target.Remove(file)
	}
	return errors.Join(target.MkdirAll(path.Dir(file), 0o755), target.WriteFile(file, now, 0o644))
}

// wrote reports whether a model's step left a file with this content.
func (l *Lab) wrote(rec *recordings.Recording, file string, content []byte) bool {
	return slices.ContainsFunc(rec.Events, func(e *recordings.Event) bool {
		step := rec.Event(e.Parent)
		if e.Checkpoint == nil || step == nil || step.Author != recordings.Model {
			return false
		}
		if !slices.ContainsFunc(e.Checkpoint.Files, func(f recordings.FileChange) bool { return f.Path == file }) {
			return false
		}
		written, _ := l.checkpoints().ReadFile(e.Checkpoint, file)
		return bytes.Equal(written, content)
	})
}
