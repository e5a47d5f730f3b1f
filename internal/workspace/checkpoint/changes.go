package checkpoint

import (
	"retake/recordings"
)

// A Difference is a path that two checkpoints do not agree on.
type Difference struct {
	Path     string
	Old, New Entry
}

// Compare lists what differs between two checkpoints, either of which may be
// nil. A folder is listed only if it is empty or its mode changed. A path that
// either leaves out is not listed, since nothing is known of it. Nor is an
// ignored one, which is no part of the work.
func (s Store) Compare(from, to *recordings.Checkpoint) ([]Difference, error) {
	return s.compare(from, to, func(e entry) bool { return e.private })
}

// CompareWithIgnored is [Store.Compare] with the ignored files that are held,
// but for those in ignored folders.
func (s Store) CompareWithIgnored(from, to *recordings.Checkpoint) ([]Difference, error) {
	return s.compare(from, to, func(e entry) bool { return e.private && e.kind == Folder })
}

func (s Store) compare(from, to *recordings.Checkpoint, skip func(entry) bool) ([]Difference, error) {
	a, b, err := rootsOf(from, to)
	if err != nil || a == b {
		return nil, err
	}
	w := walker{store: s, room: 2 * maxEntries}
	var list []Difference
	var visit func(path string, a, b entry) error
	visit = func(path string, a, b entry) error {
		if a == b || a.kind.omitted() || b.kind.omitted() || skip(a) || skip(b) {
			return nil
		}
		list = appendDifference(list, path, a, b)
		if a.hash == b.hash && a.kind == b.kind || a.kind != Folder && b.kind != Folder {
			return nil
		}
		return w.pairs(path, a, b, visit)
	}
	if err := w.pairs("", a, b, visit); err != nil {
		return nil, err
	}
	return list, nil
}

func appendDifference(list []Difference, path string, a, b entry) []Difference {
	if a.kind == Folder && b.kind == Folder {
		if a.mode == b.mode {
			return list
		}
		return append(list, Difference{path, a.public(), b.public()})
	}
	// What is in a folder speaks for it.
	for _, e := range []*entry{&a, &b} {
		if e.kind == Folder && e.hash != emptyTree() {
			*e = entry{}
		}
	}
	if a == b {
		return list
	}
	return append(list, Difference{path, a.public(), b.public()})
}

// Changes is [Store.Compare] in the words of the log. A folder's path ends in a slash.
func (s Store) Changes(from, to *recordings.Checkpoint) ([]recordings.FileChange, error) {
	list, err := s.Compare(from, to)
	return describe(list), err
}

func describe(list []Difference) []recordings.FileChange {
	var changes []recordings.FileChange
	for _, d := range list {
		change, kind := recordings.FileChange{Path: d.Path, Kind: recordings.FileChanged}, d.New.Kind
		if d.Old.Kind == 0 {
			change.Kind = recordings.FileAdded
		} else if d.New.Kind == 0 {
			change.Kind, kind = recordings.FileDeleted, d.Old.Kind
		}
		if kind == Folder {
			change.Path += "/"
		}
		changes = append(changes, change)
	}
	return changes
}

// Alike reports whether two checkpoints have the same files and the same state of git.
func Alike(a, b *recordings.Checkpoint) bool { return a.Tree == b.Tree && sameGit(a.Git, b.Git) }
