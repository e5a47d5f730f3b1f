package checkpoint

import (
	"fmt"
	"slices"
	"strings"

	"retake/recordings"
)

// Entry returns what a checkpoint holds at a path, which may be nothing.
func (s Store) Entry(c *recordings.Checkpoint, path string) (Entry, error) {
	e, err := s.lookUp(c, path)
	return e.public(), err
}

// Graft returns a checkpoint that has a file or a link at a path, or nothing
// there if e is zero. The folders on the way come and go as they are in like.
func (s Store) Graft(onto, like *recordings.Checkpoint, path string, e Entry) (_ *recordings.Checkpoint, err error) {
	leaf := entry{kind: e.Kind, mode: uint32(e.Mode), size: e.Size}
	if e.Kind != 0 {
		if leaf.hash, err = parseSum(e.Hash); err != nil {
			return nil, err
		}
	}
	root, model, err := rootsOf(onto, like)
	if err != nil {
		return nil, err
	}
	if root, err = s.graft(root, model, path, leaf); err != nil {
		return nil, err
	}
	return &recordings.Checkpoint{Tree: root.hash.String(), Git: onto.Git}, nil
}

func (s Store) graft(folder, like entry, path string, leaf entry) (entry, error) {
	inside, err := s.list(folder)
	if err != nil {
		return folder, err
	}
	models, err := s.list(like)
	if err != nil {
		return folder, err
	}
	name, below, isFolder := strings.Cut(path, "/")
	e, model := inside.find(name), models.find(name)
	switch {
	case e.kind.omitted(), e.kind != 0 && (e.kind == Folder) != isFolder:
		return folder, fmt.Errorf("%q is in the way", name)
	case !isFolder:
		e = leaf
	case e.kind == 0:
		e, err = s.graft(entry{mode: model.mode}, model, below, leaf)
	default:
		e, err = s.graft(e, model, below, leaf)
	}
	if err != nil {
		return folder, err
	}
	e.name = name
	inside = slices.DeleteFunc(inside, func(old entry) bool { return old.name == name })
	needless := e.kind == Folder && e.hash == emptyTree() && model.kind != Folder
	if !needless {
		inside = append(inside, e)
	}
	folder.kind = Folder
	folder.hash, err = s.lockAndPut(inside.encode())
	return folder, err
}
