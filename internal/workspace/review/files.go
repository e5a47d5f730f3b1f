package review

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// MaxSize is that of the largest file whose lines are compared.
const MaxSize = 2 << 20

const (
	contextLines = 3
	allBytes     = 32 << 20 // of the files whose lines are compared
)

// A File is the net change to one path.
type File struct {
	Path, Was string // they differ if it was renamed
	Old, New  checkpoint.Entry
	// From has Old, and To has New.
	From, To *recordings.Checkpoint
	// Opaque says why its lines are not compared, if they are not.
	Opaque             string
	OldLines, NewLines []string // with their ends
	Added, Removed     int
	// Hunks has one without edits if no line is shown, as for a binary file.
	Hunks []Hunk

	versions []version
}

// A Hunk is edits that lie close together.
type Hunk struct {
	Span  Edit // all of them, with the lines around
	Edits []Edit
	// Steps made it, and the first made most of it. A 0 stands for a change outside any step.
	Steps []int
}

// A version is a file as a move left it.
type version struct {
	checkpoint.Entry
	move, step int
}

// Files returns the net change of some turns, by path, and who made each hunk.
// It leaves out a file that no step touched.
func Files(store checkpoint.Store, turns []Turn) ([]*File, error) {
	files, err := net(store, movesOf(turns))
	for _, f := range files {
		f.credit(store)
	}
	return files, err
}

// Tally sums up what a branch's last turn changed. It is nil if that is nothing, or not known.
func Tally(store checkpoint.Store, t *recordings.Timeline) *recordings.Tally {
	turns := Turns(t)
	files, err := net(store, turns[len(turns)-1].Moves)
	if err != nil || len(files) == 0 {
		return nil
	}
	return Sum(files)
}

// Sum counts files and their lines.
func Sum(files []*File) *recordings.Tally {
	const named = 3
	tally := &recordings.Tally{Files: len(files)}
	for i, f := range files {
		tally.Added, tally.Removed = tally.Added+f.Added, tally.Removed+f.Removed
		if i < named {
			tally.Paths = append(tally.Paths, f.Path)
		}
	}
	return tally
}

func net(store checkpoint.Store, moves []Move) ([]*File, error) {
	files, err := touched(store, moves)
	if err != nil {
		return nil, err
	}
	room := int64(allBytes)
	for _, f := range files {
		room -= f.read(store, room)
	}
	files = joinRenames(files)
	for _, f := range files {
		f.compare()
	}
	return files, nil
}

// touched follows each path from the first step that changed it.
func touched(store checkpoint.Store, moves []Move) ([]*File, error) {
	byPath := map[string]*File{}
	for i, m := range moves {
		differences, err := store.Compare(m.Before, m.After)
		if err != nil {
			return nil, err
		}
		for _, d := range differences {
			if byPath[d.Path] == nil && m.Step > 0 {
				byPath[d.Path] = &File{Path: d.Path, Was: d.Path, Old: unlessFolder(d.Old), From: m.Before}
			}
			if f := byPath[d.Path]; f != nil {
				f.New, f.To = unlessFolder(d.New), m.After
				f.versions = append(f.versions, version{f.New, i, m.Step})
			}
		}
	}
	maps.DeleteFunc(byPath, func(_ string, f *File) bool { return f.Old == f.New })
	return slices.SortedFunc(maps.Values(byPath), func(a, b *File) int { return Order(a.Path, b.Path) }), nil
}

// Order compares paths as the files are listed: a folder's own come together, before its subfolders'.
func Order(a, b string) int {
	folderA, nameA := path.Split(a)
	folderB, nameB := path.Split(b)
	return cmp.Or(strings.Compare(folderA, folderB), strings.Compare(nameA, nameB))
}

func unlessFolder(e checkpoint.Entry) checkpoint.Entry {
	if e.Kind == checkpoint.Folder {
		return checkpoint.Entry{}
	}
	return e
}

// read loads both sides, if there is room for them and they are text. It returns the room that they take.
func (f *File) read(store checkpoint.Store, room int64) int64 {
	if max(f.Old.Size, f.New.Size) > min(MaxSize, room) {
		f.Opaque = "too large to compare"
		return 0
	}
	before, beforeErr := store.Content(f.Old)
	after, afterErr := store.Content(f.New)
	switch {
	case beforeErr != nil || afterErr != nil: // as after a scrub
		f.Opaque = "missing from the store"
	case isBinary(before) || isBinary(after):
		f.Opaque = "binary"
	default:
		f.OldLines, f.NewLines = split(before), split(after)
	}
	return f.Old.Size + f.New.Size
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

// linesOf returns the bare lines of an entry, and none if it is no text that can be compared.
func linesOf(store checkpoint.Store, e checkpoint.Entry) ([]string, error) {
	if e.Size > MaxSize {
		return nil, nil
	}
	data, err := store.Content(e)
	if isBinary(data) {
		return nil, err
	}
	return bare(split(data)), err
}

// compare finds the edits, and gathers them into hunks.
func (f *File) compare() {
	for _, e := range diff(f.OldLines, f.NewLines) {
		f.Added, f.Removed = f.Added+e.ReplEnd-e.ReplStart, f.Removed+e.End-e.Start
		above, below := min(contextLines, e.Start, e.ReplStart), min(contextLines, len(f.OldLines)-e.End)
		if len(f.Hunks) == 0 || e.Start-above > f.Hunks[len(f.Hunks)-1].Span.End {
			f.Hunks = append(f.Hunks, Hunk{Span: Edit{Start: e.Start - above, ReplStart: e.ReplStart - above}})
		}
		h := &f.Hunks[len(f.Hunks)-1]
		h.Edits, h.Span.End, h.Span.ReplEnd = append(h.Edits, e), e.End+below, e.ReplEnd+below
	}
	if len(f.Hunks) == 0 {
		f.Hunks = []Hunk{{}}
	}
}
