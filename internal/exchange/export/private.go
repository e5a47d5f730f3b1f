package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"retake/internal/secrets/redact"
	"retake/internal/view/termtext"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// sieveOf returns what keeps a session's ignored and secret files out of an export.
func (j *job) sieveOf(source *recordings.Recording) (*checkpoint.Sieve, error) {
	var points []*recordings.Checkpoint
	for _, e := range source.Events {
		points = append(points, checkpoint.Of(e)...)
	}
	return checkpoint.Store{Dir: j.Store.Dir}.Sieve(source.Session().Workspace, points...)
}

// secretFiles returns the content of the secret files that a session started and ended with.
func (j *job) secretFiles(rec *recordings.Recording) (contents []string) {
	files, t := checkpoint.Store{Dir: j.Store.Dir}, rec.Timeline("")
	last := t.LastKnown()
	if last == nil {
		return nil
	}
	for _, state := range []*recordings.Checkpoint{cmp.Or(t.Steps[0].Checkpoint, last), last} {
		_ = files.Walk(state, func(path string, e checkpoint.Entry) error { // a format that needs the files reports any damage
			if e.Kind == checkpoint.File && redact.SecretFile(path) {
				content, _ := files.Content(e)
				contents = append(contents, string(content))
			}
			return nil
		})
	}
	return contents
}

// withoutPrivateDiffs drops the diffs of private files from a redacted copy of
// source. They show lines that are no part of the conversation.
func withoutPrivateDiffs(rec, source *recordings.Recording, sieve *checkpoint.Sieve) *recordings.Recording {
	public := &recordings.Recording{ID: rec.ID, Warnings: rec.Warnings}
	for i, e := range rec.Events {
		r := source.Events[i].Result
		if r != nil && r.Diff != "" && sieve.Withholds(r.Path) {
			e = new(*e)
			e.Result = new(*e.Result)
			e.Result.Diff = ""
		}
		public.Add(e)
	}
	return public
}

// warnOfOmissions names the files that an export goes without, secrets first.
func (j *job) warnOfOmissions(id string, list []recordings.Omission) {
	weight := map[string]int{recordings.OmittedSecret: -1}
	slices.SortFunc(list, func(a, b recordings.Omission) int {
		return cmp.Or(weight[a.Reason]-weight[b.Reason], cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Path, b.Path))
	})
	var lines []string
	for _, o := range list {
		lines = append(lines, fmt.Sprintf("%q (%s)", o.Path, o.Reason))
	}
	if len(lines) > 0 {
		j.Warn("session %s: these files are left out:\n  %s", id, strings.Join(termtext.Some(lines, 50), "\n  "))
	}
}
