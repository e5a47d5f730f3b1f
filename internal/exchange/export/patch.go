package export

import (
	"errors"
	"io"
	"slices"

	"retake/internal/workspace/checkpoint"
)

func init() {
	register(Format{Name: "patch", About: "the net change to the files, for git apply", extension: ".patch", write: each(writePatch)})
}

func writePatch(w io.Writer, s *session) error {
	t := s.timelines[0]
	from, to := t.Steps[0].Checkpoint, t.LastKnown()
	if from == nil {
		return refuse("session %s has no checkpoint of its start, so its change is unknown; --format md shows its edits", s.rec.ID)
	}
	last := t.Last()
	if t.State() == nil && len(last.Actions) > 0 {
		s.Warn("session %s: step %d has no checkpoint, so the patch may lack its changes", s.rec.ID, last.N)
	}
	differences, err := s.files().Compare(from, to)
	if errors.Is(err, checkpoint.ErrDamaged) {
		return refuse("the store lacks the files of session %s; if they are in a bundle, retake import it first", s.rec.ID)
	} else if err != nil {
		return err
	}
	withheld := s.sieve.Differing(from, to)
	s.warnOfOmissions(s.rec.ID, withheld)
	differences = slices.DeleteFunc(differences, func(d checkpoint.Difference) bool { return s.sieve.Withholds(d.Path) })
	if len(differences)+len(withheld) == 0 {
		s.Warn("session %s changed no file", s.rec.ID)
	}
	found := map[string][]string{}
	for _, d := range differences {
		// A patch shows what was removed, too.
		for _, side := range []checkpoint.Entry{d.Old, d.New} {
			content, err := s.files().Content(side)
			if err != nil {
				return err
			}
			for _, kind := range s.Redactor.Scan(content) {
				if !slices.Contains(found[d.Path], kind) {
					found[d.Path] = append(found[d.Path], kind)
				}
			}
		}
	}
	s.warnOfSecrets(found)
	return s.files().Patch(w, differences)
}
