package checkpoint

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"retake/recordings"
)

// A gitReader reads a repository's HEAD and index from its files. Running git
// would take longer than all the rest of a checkpoint.
type gitReader struct {
	top    string // the repository's working tree; empty if there is none
	prefix string // from there to the workspace

	refs       refReader
	indexStamp stamp
	indexHash  string
	tracked    []string // sorted, from the top
}

// findGit returns the git folder of the working tree at top, and the one that it
// shares with other working trees.
func findGit(top string) (own, common string, found bool) {
	own = filepath.Join(top, ".git")
	info, err := os.Stat(own)
	if err != nil {
		return "", "", false
	}
	if !info.IsDir() {
		target, ok := strings.CutPrefix(firstLine(own), "gitdir: ")
		if !ok {
			return "", "", false
		}
		own = resolve(top, target)
	}
	return own, resolve(own, firstLine(filepath.Join(own, "commondir"))), true
}

// findTop returns the top of the working tree that dir is in.
func findTop(dir string) (top string, found bool) {
	for top = dir; ; top = filepath.Dir(top) {
		_, _, found := findGit(top)
		if found || top == filepath.Dir(top) {
			return top, found
		}
	}
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func firstLine(path string) string {
	line, _, _ := bytes.Cut(readSmall(unix.AT_FDCWD, path, 1024), []byte("\n"))
	return string(bytes.TrimSpace(line))
}

// read returns the state of the repository that root is in, or nil.
func (g *gitReader) read(store Store, root string) (*recordings.Git, error) {
	top, found := findTop(root)
	if !found {
		*g = gitReader{}
		return nil, nil
	}
	g.top, g.prefix = top, strings.TrimPrefix(root[len(top):], "/")
	own, common, _ := findGit(top)
	return g.state(store, own, common)
}

func (g *gitReader) state(store Store, own, common string) (*recordings.Git, error) {
	if err := cmp.Or(g.refs.read(store, common), g.readIndex(store, own, common)); err != nil {
		return nil, err
	}
	state := &recordings.Git{Index: g.indexHash, Refs: g.refs.hash}
	head := firstLine(filepath.Join(own, "HEAD"))
	if ref, symbolic := strings.CutPrefix(head, "ref: "); symbolic && isRef(ref) {
		state.Ref, state.Head = ref, g.refs.commits[ref]
	} else if isCommit(head) {
		state.Head = head
	}
	return state, nil
}

func idSize(common string) int {
	if bytes.Contains(readSmall(unix.AT_FDCWD, filepath.Join(common, "config"), 4096), []byte("objectformat = sha256")) {
		return sha256.Size
	}
	return sha1.Size
}

// readIndex stores the index as a listing, which unlike the file does not
// change with each git status.
func (g *gitReader) readIndex(store Store, own, common string) error {
	path := filepath.Join(own, "index")
	now := stampAt(path, time.Now())
	if now.matches(g.indexStamp) {
		return nil
	}
	g.indexStamp, g.indexHash, g.tracked = now, "", nil
	listing, ok := parseIndex(readWhole(path), idSize(common))
	if !ok || len(listing) > MaxFileSize {
		return nil
	}
	for record := range bytes.SplitSeq(listing, []byte{0}) {
		if _, name, found := bytes.Cut(record, []byte("\t")); found && bytes.HasPrefix(name, []byte(g.prefix)) {
			g.tracked = append(g.tracked, string(name))
		}
	}
	h, err := store.put(listing)
	if err != nil {
		g.indexStamp = stamp{}
		return err
	}
	g.indexHash = h.String()
	return nil
}

// tracks reports whether the index has path, or anything below it.
func (g *gitReader) tracks(path string) bool {
	path = join(g.prefix, path)
	if _, found := slices.BinarySearch(g.tracked, path); found {
		return true
	}
	i, _ := slices.BinarySearch(g.tracked, path+"/")
	return i < len(g.tracked) && strings.HasPrefix(g.tracked[i], path+"/")
}
