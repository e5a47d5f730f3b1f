package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"retake/internal/workspace/checkpoint"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

// errStale means that what was to be taken back has changed since.
var errStale = errors.New("no longer applies")

// mostDiff bounds what the model is shown of a revert.
const mostDiff = 3000

// A Part names a hunk or a whole file's change, and survives JSON.
type Part struct {
	From, To  string // trees
	Was, Path []byte // a name need not be UTF-8
	Hunk      int    // counted from 1; 0 for the whole file
}

// Part names one of the file's hunks, counted from 1, or with 0 all of its change.
func (f *File) Part(hunk int) Part {
	return Part{From: f.From.Tree, To: f.To.Tree, Was: []byte(f.Was), Path: []byte(f.Path), Hunk: hunk}
}

// Revert returns the present files without a part, and what to log of that.
// It touches only the store.
func Revert(store checkpoint.Store, now *recordings.Checkpoint, p Part) (*recordings.Checkpoint, *recordings.Revert, error) {
	f, err := p.file(store)
	if err != nil {
		return nil, nil, err
	}
	if p.Hunk < 0 || p.Hunk > len(f.Hunks) {
		return nil, nil, fmt.Errorf("%q has no hunk %d", f.Path, p.Hunk)
	}
	r := reverter{store: store, File: f, now: now, hunks: f.Hunks, whole: true}
	name := f.Path
	if p.Hunk > 0 && f.Old.Kind == f.New.Kind && len(f.Hunks[0].Edits) > 0 {
		r.hunks, r.whole = f.Hunks[p.Hunk-1:p.Hunk], false
		name = fmt.Sprintf("%s:%d", f.Path, r.hunks[0].Line())
	}
	to, logged, err := r.revert()
	if err == nil && to.Tree == now.Tree {
		err = fmt.Errorf("%w, since it is gone already", errStale)
	}
	if errors.Is(err, errStale) {
		return nil, nil, fmt.Errorf("the change to %s %w. Nothing was reverted", name, err)
	} else if err != nil {
		return nil, nil, fmt.Errorf("cannot revert %s: %w", name, err)
	}
	return to, logged, nil
}

// Line is the number of the hunk's first changed line, in the new file.
func (h Hunk) Line() int {
	if len(h.Edits) == 0 {
		return 1
	}
	return h.Edits[0].ReplStart + 1
}

func (p Part) file(store checkpoint.Store) (*File, error) {
	f := &File{Was: string(p.Was), Path: string(p.Path), From: &recordings.Checkpoint{Tree: p.From}, To: &recordings.Checkpoint{Tree: p.To}}
	before, beforeErr := store.Entry(f.From, f.Was)
	after, afterErr := store.Entry(f.To, f.Path)
	f.Old, f.New = unlessFolder(before), unlessFolder(after)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	f.read(store, allBytes)
	f.compare()
	return f, nil
}

// A reverter takes hunks out of a file as it is now.
type reverter struct {
	*File
	store checkpoint.Store
	now   *recordings.Checkpoint
	hunks []Hunk
	whole bool // its name and mode go back too
}

func (r reverter) revert() (*recordings.Checkpoint, *recordings.Revert, error) {
	present, err := r.store.Entry(r.now, r.Path)
	if err != nil {
		return nil, nil, err
	}
	logged := &recordings.Revert{Path: r.Path}
	result := r.Old
	switch {
	case r.Old.Kind == checkpoint.File && r.New.Kind == checkpoint.File && present.Kind == checkpoint.File && r.Opaque == "":
		if result, err = r.rewrite(present, logged); err != nil {
			return nil, nil, err
		}
	case present.Kind != r.New.Kind || present.Hash != r.New.Hash:
		return nil, nil, fmt.Errorf("%w, since the file has changed again", errStale)
	}
	if !r.whole || r.Was == r.Path {
		to, err := r.store.Graft(r.now, r.From, r.Path, result)
		return to, logged, err
	}
	squatter, err := r.store.Entry(r.now, r.Was)
	if err != nil || squatter.Kind != 0 {
		return nil, nil, cmp.Or(err, fmt.Errorf("%w, since there is a new %s", errStale, r.Was))
	}
	logged.Renamed = r.Was
	to, err := r.store.Graft(r.now, r.From, r.Path, checkpoint.Entry{})
	if err == nil {
		to, err = r.store.Graft(to, r.From, r.Was, result)
	}
	return to, logged, err
}

// rewrite stores the present text with the old lines in it. As in a merge, a
// later edit that touches those lines is a collision.
func (r reverter) rewrite(present checkpoint.Entry, logged *recordings.Revert) (checkpoint.Entry, error) {
	data, err := r.store.Content(present)
	if err != nil {
		return present, err
	}
	lines := split(data)
	since := diff(lines, r.NewLines)
	for _, h := range slices.Backward(r.hunks) {
		for _, e := range slices.Backward(h.Edits) {
			if slices.ContainsFunc(since, func(s Edit) bool { return s.ReplStart <= e.ReplEnd && e.ReplStart <= s.ReplEnd }) {
				return present, fmt.Errorf("%w, since those lines have changed again", errStale)
			}
			at, _ := back(since, e.ReplStart)
			lines = slices.Replace(lines, at, at+e.ReplEnd-e.ReplStart, r.OldLines[e.Start:e.End]...)
			if !r.whole {
				logged.Line = at + 1
			}
		}
	}
	text := strings.Join(lines, "")
	logged.Diff = textfile.Diff("a/"+r.Path, "b/"+r.Path, string(data), text, mostDiff)
	if r.whole && r.Old.Mode != r.New.Mode {
		present.Mode = r.Old.Mode
	}
	present.Size = int64(len(text))
	present.Hash, err = r.store.Put([]byte(text))
	return present, err
}

// LastRevert names the change that a branch's newest revert made, passing over those that were undone.
func LastRevert(t *recordings.Timeline) (_ Part, found bool) {
	undone := 0
	for _, m := range slices.Backward(movesOf(Turns(t))) {
		r := m.After.Revert
		switch {
		case r == nil || m.Step > 0:
		case r.Undo:
			undone++
		case undone > 0:
			undone--
		default:
			return Part{From: m.Before.Tree, To: m.After.Tree, Was: []byte(r.Path), Path: []byte(cmp.Or(r.Renamed, r.Path))}, true
		}
	}
	return Part{}, false
}
