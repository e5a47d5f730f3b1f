package checkpoint

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"retake/recordings"
)

// A Kind is what a path is in a checkpoint.
type Kind byte

// The kinds that a checkpoint holds. The zero value is a path that is not there.
const (
	File   Kind = 'f'
	Folder Kind = 'd'
	Link   Kind = 'l'
)

// The kinds that a checkpoint only marks.
const (
	ignored    Kind = 'I'
	oversized  Kind = 'L'
	repository Kind = 'G'
	special    Kind = 'S'
	unreadable Kind = 'U'
	ownStore   Kind = 'R'
	secret     Kind = 'K'
)

func (k Kind) held() bool    { return k == File || k == Folder || k == Link }
func (k Kind) omitted() bool { return k != 0 && !k.held() }

// reason says why a kind is left out.
func (k Kind) reason() string {
	switch k {
	case ignored:
		return "ignored"
	case oversized:
		return fmt.Sprintf("larger than %d MiB", MaxFileSize>>20)
	case repository:
		return "git's own data"
	case special:
		return "a pipe, socket or device"
	case ownStore:
		return recordings.OmittedStore
	case secret:
		return recordings.OmittedSecret
	}
	return "unreadable"
}

// An entry is one name in a folder.
type entry struct {
	name string
	kind Kind
	mode uint32 // permissions
	size int64  // of a file
	hash sum    // of a file's bytes, a link's target or a folder's tree
	// private marks what is ignored, and held only so that a rewind can bring it back.
	private bool
}

// A tree is a folder's entries, sorted by name. Stored, it is treeMagic and
// then "kind mode size hash name\0" for each entry. A "-" follows a private one's kind.
type tree []entry

const treeMagic = "retake tree 1\n"

func (e *entry) appendTo(data []byte) []byte {
	data = append(data, byte(e.kind))
	if e.private {
		data = append(data, '-')
	}
	data = append(strconv.AppendUint(append(data, ' '), uint64(e.mode), 8), ' ')
	data = append(strconv.AppendInt(data, e.size, 10), ' ')
	if e.kind.held() {
		data = hex.AppendEncode(data, e.hash[:])
	}
	return append(append(append(data, ' '), e.name...), 0)
}

// encode returns entries as a tree is stored: in order, and less those that are not there.
func (t tree) encode() []byte {
	slices.SortFunc(t, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	data := []byte(treeMagic)
	for _, e := range t {
		if e.kind != 0 {
			data = e.appendTo(data)
		}
	}
	return data
}

// parseTree trusts nothing, since a tree may come from a stranger's bundle.
func parseTree(data []byte) (tree, error) {
	body, ok := bytes.CutPrefix(data, []byte(treeMagic))
	if !ok {
		return nil, fmt.Errorf("%w: a folder's listing is not one", ErrDamaged)
	}
	var t tree
	for text := string(body); text != ""; {
		record, rest, whole := strings.Cut(text, "\x00")
		e, ok := parseEntry(record)
		switch {
		case !whole || !ok || len(t) == maxEntries || len(t) > 0 && t[len(t)-1].name >= e.name:
			return nil, fmt.Errorf("%w: a folder's listing has the bad entry %.120q", ErrDamaged, record)
		case e.name == "" || e.name == "." || e.name == ".." || strings.Contains(e.name, "/") || isGit(e.name) && e.kind != repository:
			return nil, fmt.Errorf("%w: it has the forbidden name %.120q", ErrDamaged, e.name)
		}
		t, text = append(t, e), rest
	}
	return t, nil
}

func parseEntry(record string) (e entry, ok bool) {
	fields := strings.SplitN(record, " ", 5)
	kind, private := strings.CutSuffix(fields[0], "-")
	if len(fields) != 5 || len(kind) != 1 {
		return e, false
	}
	mode, modeErr := strconv.ParseUint(fields[1], 8, 32)
	size, sizeErr := strconv.ParseUint(fields[2], 10, 32)
	e = entry{name: fields[4], kind: Kind(kind[0]), size: int64(size), private: private}
	e.mode = permissions(e.kind, uint32(mode))
	var hashErr error
	if e.kind.held() {
		e.hash, hashErr = parseSum(fields[3])
	}
	return e, errors.Join(modeErr, sizeErr, hashErr) == nil && size <= MaxFileSize
}

// permissions returns the bits of a mode that a checkpoint keeps. It never
// brings back a program that runs as its owner.
func permissions(kind Kind, mode uint32) uint32 {
	switch kind {
	case File:
		return mode & 0o777
	case Folder:
		return mode & 0o3777
	}
	return 0
}

// isGit ignores case, as some file systems do.
func isGit(name string) bool { return strings.EqualFold(name, ".git") }

func (t tree) find(name string) entry {
	i, found := slices.BinarySearchFunc(t, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !found {
		return entry{}
	}
	return t[i]
}

// list returns a folder's entries, and none for any other kind.
func (s Store) list(e entry) (tree, error) {
	if e.kind != Folder {
		return nil, nil
	}
	data, err := s.get(e.hash)
	if err != nil {
		return nil, err
	}
	return parseTree(data)
}

// rootOf returns a checkpoint's top folder. A nil checkpoint is an empty one.
func rootOf(c *recordings.Checkpoint) (entry, error) {
	if c == nil {
		return entry{}, nil
	}
	h, err := parseSum(c.Tree)
	return entry{kind: Folder, hash: h}, err
}

func rootsOf(a, b *recordings.Checkpoint) (entry, entry, error) {
	first, firstErr := rootOf(a)
	second, secondErr := rootOf(b)
	return first, second, errors.Join(firstErr, secondErr)
}

// hashesOf returns the objects that a checkpoint names itself. Some may be empty.
func hashesOf(c *recordings.Checkpoint) []string {
	if c.Git == nil {
		return []string{c.Tree, c.Shell}
	}
	return []string{c.Tree, c.Shell, c.Git.Index, c.Git.Refs}
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// A walker reads trees within the limits of a checkpoint. A few stored trees
// can name each other so as to describe billions of files.
type walker struct {
	store  Store
	room   int64 // how many more entries it will read
	last   entry // folders that are alike tend to come together
	listed tree
}

func (w *walker) list(e entry) (t tree, err error) {
	if e.kind != Folder {
		return nil, nil
	}
	if w.last.kind == 0 || w.last.hash != e.hash {
		if t, err = w.store.list(e); err != nil {
			return nil, err
		}
		w.last, w.listed = e, t
	}
	return w.listed, nil
}

// pairs calls visit for each name in either folder, in order.
func (w *walker) pairs(dir string, a, b entry, visit func(path string, a, b entry) error) error {
	left, leftErr := w.list(a)
	right, rightErr := w.list(b)
	if err := errors.Join(leftErr, rightErr); err != nil {
		return err
	}
	w.room -= int64(len(left) + len(right))
	if w.room < 0 || strings.Count(dir, "/") > maxDepth {
		return fmt.Errorf("%w: it has more files or deeper folders than any can", ErrDamaged)
	}
	for len(left)+len(right) > 0 {
		var a, b entry
		switch {
		case len(right) == 0 || len(left) > 0 && left[0].name < right[0].name:
			a, left = left[0], left[1:]
		case len(left) == 0 || right[0].name < left[0].name:
			b, right = right[0], right[1:]
		default:
			a, b, left, right = left[0], right[0], left[1:], right[1:]
		}
		if err := visit(join(dir, max(a.name, b.name)), a, b); err != nil {
			return err
		}
	}
	return nil
}

// walk calls visit for each entry below a folder, parents first. Visit may
// return [fs.SkipDir].
func (w *walker) walk(dir string, folder entry, visit func(path string, e entry) error) error {
	return w.pairs(dir, entry{}, folder, func(path string, _, e entry) error {
		err := visit(path, e)
		if errors.Is(err, fs.SkipDir) {
			return nil
		} else if err != nil || e.kind != Folder {
			return err
		}
		return w.walk(path, e, visit)
	})
}

func (s Store) walk(c *recordings.Checkpoint, visit func(path string, e entry) error) error {
	root, err := rootOf(c)
	if err != nil {
		return err
	}
	return (&walker{store: s, room: maxEntries}).walk("", root, visit)
}

// An Entry is a file, folder or link of a checkpoint. The zero value is none.
type Entry struct {
	Kind Kind
	Mode fs.FileMode // permissions only
	Size int64       // of a file
	Hash string      // for [Store.Get]: a file's bytes or a link's target
}

func (e entry) public() Entry {
	if !e.kind.held() {
		return Entry{}
	}
	return Entry{Kind: e.kind, Mode: fs.FileMode(e.mode).Perm(), Size: e.size, Hash: e.hash.String()}
}

// Walk calls visit for all that a checkpoint holds, parents first. Paths are
// relative, clean and never inside a .git. Visit may return [fs.SkipDir].
func (s Store) Walk(c *recordings.Checkpoint, visit func(path string, e Entry) error) error {
	return s.walk(c, func(path string, e entry) error {
		if !e.kind.held() {
			return nil
		}
		return visit(path, e.public())
	})
}

// Objects calls visit with the hash of each object that a checkpoint needs and
// that is not yet in seen, and adds it there. [Store.Get] and [Store.Put] carry
// them to another store.
func (s Store) Objects(c *recordings.Checkpoint, seen map[string]bool, visit func(hash string) error) error {
	if c == nil {
		return nil
	}
	once := func(hash string) error {
		if hash == "" || seen[hash] {
			return nil
		}
		seen[hash] = true
		return visit(hash)
	}
	// A file may have the very bytes of a tree, so a folder is noted apart.
	enter := func(hash string) bool {
		entered := seen[hash+"/"]
		seen[hash+"/"] = true
		return !entered
	}
	for _, hash := range hashesOf(c) {
		if err := once(hash); err != nil {
			return err
		}
	}
	if !enter(c.Tree) {
		return nil
	}
	return s.Walk(c, func(_ string, e Entry) error {
		err := once(e.Hash)
		if err != nil || e.Kind != Folder || enter(e.Hash) {
			return err
		}
		return fs.SkipDir
	})
}

// ReadFile returns a file of a checkpoint, or an error that wraps
// [fs.ErrNotExist]. It follows no link.
func (s Store) ReadFile(c *recordings.Checkpoint, path string) ([]byte, error) {
	e, err := s.lookUp(c, path)
	if err != nil {
		return nil, err
	}
	if e.kind != File {
		return nil, fmt.Errorf("the checkpoint has no file %q: %w", path, fs.ErrNotExist)
	}
	return s.get(e.hash)
}

// lookUp returns the entry at a path, or the mark of a folder that is left out on the way there.
func (s Store) lookUp(c *recordings.Checkpoint, path string) (entry, error) {
	e, err := rootOf(c)
	for name := range strings.SplitSeq(path, "/") {
		if err != nil || e.kind.omitted() {
			break
		}
		var t tree
		t, err = s.list(e)
		e = t.find(name)
	}
	return e, err
}

// rewrite stores a folder in which change has had its say on each entry.
func (s Store) rewrite(dir string, folder entry, change func(path string, e entry) (entry, error)) (entry, error) {
	t, err := s.list(folder)
	if err != nil {
		return folder, err
	}
	changed := make(tree, len(t))
	for i, e := range t {
		if changed[i], err = change(join(dir, e.name), e); err != nil {
			return folder, err
		}
	}
	if !slices.Equal(changed, t) {
		folder.hash, err = s.lockAndPut(changed.encode())
	}
	return folder, err
}
