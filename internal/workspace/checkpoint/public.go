package checkpoint

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"retake/internal/secrets/redact"
	"retake/recordings"
)

// A Sieve keeps out of an export the files that are secret by their names, and
// those that git ignores at any of some checkpoints. It judges the trees anew,
// since an older one may hold such a file with nothing to say so.
type Sieve struct {
	store     Store
	workspace string
	prefix    string // from the top of the repository to the workspace
	global    []byte
	withheld  map[string]Kind
	judged    map[judgement]bool
	sifted    map[place]entry
}

// A place is a folder's content at a path.
type place struct {
	path string
	hash sum
}

// A judgement is of a folder, under the ignore files above it and an index.
type judgement struct {
	place
	patterns, index string
}

// Sieve judges the checkpoints of a workspace, which need not exist any more.
// Any of them may be nil. What the store lacks of them it cannot leak.
func (s Store) Sieve(workspace string, points ...*recordings.Checkpoint) (*Sieve, error) {
	v := &Sieve{
		store: s, workspace: workspace, prefix: Prefix(workspace, workspace), global: globalExcludes(workspace),
		withheld: map[string]Kind{}, judged: map[judgement]bool{}, sifted: map[place]entry{},
	}
	above := []patterns{{"", v.global}}
	if top, found := findTop(workspace); found {
		_, common, _ := findGit(top)
		above = append(above, patterns{"", readWhole(filepath.Join(common, "info", "exclude"))})
	}
	if matcher(above).MatchPath(v.prefix, true) { // the user meant to work there all the same
		v.prefix = ""
	}
	git := &gitReader{}
	for _, c := range points {
		root, err := rootOf(c)
		if c == nil || err != nil {
			continue
		}
		git = v.index(c, git)
		if err := v.judge(&walker{store: s, room: maxEntries}, "", root, above, git); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// index returns what git tracked at a checkpoint, which may be what it did at the last.
func (v *Sieve) index(c *recordings.Checkpoint, last *gitReader) *gitReader {
	if c.Git == nil || c.Git.Index == last.indexHash {
		return last
	}
	git := &gitReader{prefix: v.prefix, indexHash: c.Git.Index}
	listing, _ := v.store.Get(c.Git.Index) // without it, more is withheld
	for record := range bytes.SplitSeq(listing, []byte{0}) {
		if _, name, found := bytes.Cut(record, []byte("\t")); found {
			git.tracked = append(git.tracked, string(name))
		}
	}
	return git
}

// patterns are an ignore file, and the folder that it is for.
type patterns struct {
	dir  string
	file []byte
}

func matcher(all []patterns) *gitignore.Matcher {
	m := &gitignore.Matcher{}
	for _, p := range all {
		addPatterns(m, p.file, p.dir)
	}
	return m
}

func (v *Sieve) judge(w *walker, dir string, folder entry, rules []patterns, git *gitReader) error {
	key := judgement{place: place{dir, folder.hash}, index: git.indexHash}
	for _, p := range rules[1:] {
		key.patterns += p.dir + "\x00" + string(p.file) + "\x00"
	}
	if v.judged[key] {
		return nil
	}
	v.judged[key] = true
	t, err := w.list(folder)
	if errors.Is(err, ErrDamaged) {
		return nil
	} else if err != nil {
		return err
	}
	here := path.Join(v.prefix, dir)
	if dir != "" && t.find(".git").kind != 0 { // a repository has only its own rules
		rules = []patterns{{here, v.global}}
	}
	if e := t.find(".gitignore"); e.kind == File {
		file, _ := v.store.get(e.hash)
		rules = append(slices.Clip(rules), patterns{here, file})
	}
	m := matcher(rules)
	return w.pairs(dir, entry{}, folder, func(path string, _, e entry) error {
		switch {
		case e.kind == repository:
		case e.kind == secret, e.kind != Folder && redact.SecretFile(join(v.workspace, path)):
			v.withheld[path] = secret
		case e.kind == ignored, e.private, m.MatchPath(join(v.prefix, path), e.kind == Folder) && !git.tracks(path):
			v.withheld[path] = ignored
		case e.kind == Folder:
			return v.judge(w, path, e, rules, git)
		}
		return nil
	})
}

// Withholds reports whether a path is kept out, or lies in a folder that is.
func (v *Sieve) Withholds(name string) bool {
	for p := path.Clean(name); p != "." && p != "/"; p = path.Dir(p) {
		if v.withheld[p] != 0 {
			return true
		}
	}
	return redact.SecretFile(name)
}

// Withheld lists what is kept out.
func (v *Sieve) Withheld() []recordings.Omission {
	var list []recordings.Omission
	for _, path := range slices.Sorted(maps.Keys(v.withheld)) {
		list = append(list, recordings.Omission{Path: path, Reason: v.withheld[path].reason()})
	}
	return list
}

// Differing lists those of the withheld paths in which two checkpoints differ.
func (v *Sieve) Differing(from, to *recordings.Checkpoint) []recordings.Omission {
	return slices.DeleteFunc(v.Withheld(), func(o recordings.Omission) bool {
		a, _ := v.store.lookUp(from, o.Path) // damage shows when the files are read
		b, _ := v.store.lookUp(to, o.Path)
		a.private = b.private
		return a == b
	})
}

// Sift returns one of the checkpoints with only a mark for each withheld path.
// Its new trees are in the store, where it takes a [Store.Hold] to keep them.
func (v *Sieve) Sift(c *recordings.Checkpoint) (*recordings.Checkpoint, error) {
	root, err := rootOf(c)
	if c == nil || err != nil || len(v.withheld) == 0 {
		return c, nil //nolint:nilerr // a bad hash names no file
	}
	root, err = v.sift("", root)
	public := *c
	public.Tree = root.hash.String()
	return &public, err
}

func (v *Sieve) sift(path string, e entry) (entry, error) {
	why := v.withheld[path]
	if why != 0 && e.kind.held() {
		return entry{name: e.name, kind: why}, nil
	}
	if e.kind != Folder || strings.Count(path, "/") > maxDepth {
		return e, nil
	}
	key := place{path, e.hash}
	done, known := v.sifted[key]
	if !known {
		var err error
		done, err = v.store.rewrite(path, e, v.sift)
		if err != nil && !errors.Is(err, ErrDamaged) {
			return e, err
		}
		v.sifted[key] = done
	}
	e.hash = done.hash
	return e, nil
}
