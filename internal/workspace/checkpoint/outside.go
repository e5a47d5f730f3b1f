package checkpoint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"retake/recordings"
)

// An Outside is a change to the workspace that no step of the session made.
type Outside struct {
	Before, After *recordings.Checkpoint
	// GitOnly says that its changes to files are not to be kept.
	GitOnly bool
}

// maxMerged is the size of the largest file whose lines are merged.
const maxMerged = 1 << 20

// A keeper makes outside changes again on top of a target, as a rebase would.
// Where the two collide, the outside version wins whole.
type keeper struct {
	walker
	mixed map[string]bool // the paths where they collided
	jobs  bool            // the session's programs were running during the change at hand
}

// keep returns the target with the outside changes in it.
func (k *keeper) keep(target entry, changes []Outside) (entry, error) {
	for _, change := range changes {
		before, after, err := rootsOf(change.Before, change.After)
		if err != nil {
			return target, err
		}
		// An empty folder is a place to unpack a session, and nobody's work.
		if change.GitOnly || after.hash == emptyTree() {
			continue
		}
		k.room, k.jobs = 4*maxEntries, change.Before.Jobs
		if target, err = k.entry("", before, after, target); err != nil {
			return target, fmt.Errorf("cannot tell what was changed outside the session: %w; retake rewind --exact does without", err)
		}
	}
	return target, nil
}

func (k *keeper) entry(path string, before, after, target entry) (entry, error) {
	switch {
	case before.like(after), target.like(after), target.kind.omitted() && after.kind != 0:
		return target, nil
	case target.like(before):
		return after, nil
	case before.kind.omitted(), after.kind.omitted():
		return target, nil
	case k.jobs && target.kind == 0 && k.grew(before, after): // the log of such a program
		return target, nil
	case onlyFolders(before, after, target):
		return k.folder(path, before, after, target)
	case before.kind == File && after.kind == File && target.kind == File:
		merged, err := k.file(before, after, target)
		if !errors.Is(err, errCollision) {
			return merged, err
		}
	}
	k.mixed[path] = true
	return after, nil
}

// like overlooks whether an entry is ignored, which is no change to it.
func (e entry) like(other entry) bool {
	e.private = other.private
	return e == other
}

func (k *keeper) grew(before, after entry) bool {
	if before.kind != File || after.kind != File {
		return false
	}
	old, oldErr := k.store.get(before.hash)
	grown, grownErr := k.store.get(after.hash)
	return oldErr == nil && grownErr == nil && bytes.HasPrefix(grown, old)
}

func onlyFolders(entries ...entry) bool {
	return !slices.ContainsFunc(entries, func(e entry) bool { return e.kind != Folder && e.kind != 0 })
}

func (k *keeper) folder(dir string, before, after, target entry) (entry, error) {
	listed, err := k.list(target)
	if err != nil {
		return target, err
	}
	merged := map[string]entry{}
	for _, e := range listed {
		merged[e.name] = e
	}
	err = k.pairs(dir, before, after, func(path string, a, b entry) (err error) {
		name := cmp.Or(a.name, b.name)
		merged[name], err = k.entry(path, a, b, merged[name])
		return err
	})
	if err != nil {
		return target, err
	}
	data := tree(slices.Collect(maps.Values(merged))).encode()
	if len(data) == len(treeMagic) && (after.kind == 0 || target.kind == 0) {
		return entry{}, nil
	}
	if target.kind == 0 || after.kind != 0 && after.mode != before.mode {
		target = after
	}
	target.hash, err = k.store.put(data)
	return target, err
}

var errCollision = errors.New("the changes collide")

func (k *keeper) file(before, after, target entry) (entry, error) {
	if after.mode != before.mode {
		target.mode = after.mode
	}
	switch {
	case after.hash == before.hash, after.hash == target.hash:
		return target, nil
	case target.hash == before.hash:
		target.hash, target.size = after.hash, after.size
		return target, nil
	}
	var texts [3]string
	for i, e := range [...]entry{before, after, target} {
		if e.size > maxMerged {
			return target, errCollision
		}
		data, err := k.store.get(e.hash)
		if err != nil || bytes.IndexByte(data, 0) >= 0 {
			return target, errCollision
		}
		texts[i] = string(data)
	}
	edits := append(udiff.Lines(texts[0], texts[2]), udiff.Lines(texts[0], texts[1])...)
	udiff.SortEdits(edits)
	merged, err := udiff.Apply(texts[0], slices.Compact(edits))
	if err != nil { // the edits overlap
		return target, errCollision
	}
	target.size = int64(len(merged))
	target.hash, err = k.store.put([]byte(merged))
	return target, err
}

// kept lists the paths in which a target differs from what the keeper made of it.
func (k *keeper) kept(target, result entry) (clean, mixed []string, err error) {
	var visit func(path string, a, b entry) error
	visit = func(path string, a, b entry) error {
		switch {
		case a.like(b), a.kind.omitted(), b.kind.omitted():
		case k.mixed[path] && b.kind != 0:
			mixed = append(mixed, fmt.Sprintf("%q", path))
		case b.kind == 0:
			clean = append(clean, fmt.Sprintf("%q (deleted)", path))
		case onlyFolders(a, b) && a.hash != b.hash && (a.kind == Folder || b.hash != emptyTree()):
			return k.pairs(path, a, b, visit)
		default:
			clean = append(clean, fmt.Sprintf("%q", path))
		}
		return nil
	}
	k.room = 4 * maxEntries
	err = visit("", target, result)
	return clean, mixed, err
}
