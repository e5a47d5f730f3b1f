package checkpoint

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/sys/unix"
)

const (
	// ownIgnoreFile has the syntax of .gitignore, and overrides the one beside it.
	ownIgnoreFile = ".retakeignore"
	// alwaysIgnored holds where no ignore file says otherwise.
	alwaysIgnored = "node_modules/\n__pycache__/\n.venv/\n"
	maxIgnoreFile = 1 << 20
)

// ignoreFiles are those of one folder, the weakest first.
var ignoreFiles = [...]string{".git/info/exclude", ".gitignore", ownIgnoreFile}

// rules are the ignore patterns in force in a folder. A change to any of them
// makes a new value, so that a node can keep its verdict until then.
type rules struct {
	outer   *rules
	dir     string // from the top of the repository
	prefix  string // from there to the workspace
	global  []byte // the user's excludes file
	files   [len(ignoreFiles)]watchedFile
	matcher *gitignore.Matcher
	own     *gitignore.Matcher // without git's patterns
}

func (r *rules) ignores(path string, isFolder bool) bool {
	return r.matcher.MatchPath(join(r.prefix, path), isFolder)
}

// bars reports whether a path is ignored by retake's own patterns, which name bulk.
func (r *rules) bars(path string, isFolder bool) bool {
	return r.own.MatchPath(join(r.prefix, path), isFolder)
}

func (r *rules) addTo(all, own *gitignore.Matcher) {
	if r.outer == nil {
		addPatterns(all, []byte(alwaysIgnored), r.prefix)
		addPatterns(own, []byte(alwaysIgnored), r.prefix)
		addPatterns(all, r.global, r.dir)
	} else {
		r.outer.addTo(all, own)
	}
	for i, file := range r.files {
		addPatterns(all, file.data, r.dir)
		if ignoreFiles[i] == ownIgnoreFile {
			addPatterns(own, file.data, r.dir)
		}
	}
}

func addPatterns(m *gitignore.Matcher, file []byte, dir string) {
	if len(file) > 0 {
		m.AddPatterns(bytes.TrimPrefix(file, []byte("\xef\xbb\xbf")), dir)
	}
}

// globalExcludes returns the patterns that git, in dir, takes from the user's
// settings. Only git can follow all the files that those include.
func globalExcludes(dir string) []byte {
	git := exec.Command("git", "config", "--path", "core.excludesFile")
	if exists(dir) {
		git.Dir = dir
	}
	named, _ := git.Output() // it is not set, or there is no git
	home, _ := os.UserHomeDir()
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	top, _ := findTop(dir)
	return readWhole(resolve(top, cmp.Or(strings.TrimSuffix(string(named), "\n"), usual)))
}

// update returns r if it still holds, or else next with its files read. They
// are at base, from the open folder dir.
func (r *rules) update(next rules, dir int, base string, now time.Time) *rules {
	changed := r == nil || r.outer != next.outer || r.dir != next.dir || r.prefix != next.prefix
	if !changed {
		next.files = r.files
	}
	for i, name := range ignoreFiles {
		changed = next.files[i].refresh(dir, join(base, name), maxIgnoreFile, now) || changed
	}
	if !changed {
		r.files = next.files
		return r
	}
	next.matcher, next.own = &gitignore.Matcher{}, &gitignore.Matcher{}
	next.addTo(next.matcher, next.own)
	return &next
}

// rulesOf returns the rules in force in the open folder dir.
func (s *scan) rulesOf(dir int, path string, f *node, outer *rules) *rules {
	nested := f.child(".git") != nil && !f.private
	if outer != nil && !nested && f.child(".gitignore") == nil && f.child(ownIgnoreFile) == nil {
		return outer
	}
	return f.rules.update(s.rulesWithin(outer, path, nested), dir, "", s.began)
}

// rulesWithin returns a folder's rules, before its own files are read.
func (w *Workspace) rulesWithin(outer *rules, path string, nested bool) rules {
	next := rules{outer: outer, dir: path, global: w.global}
	if outer != nil {
		next.prefix, next.dir = outer.prefix, strings.TrimSuffix(join(outer.prefix, path), "/")
	}
	if nested { // as in git, a repository has only its own rules
		next.outer = nil
	}
	return next
}

// outerRules returns the rules of the folders from the top of the repository
// down to the workspace's parent. It returns none if they ignore the workspace
// itself, since the user means to work there all the same.
func (w *Workspace) outerRules(now time.Time) *rules {
	if w.git.prefix == "" {
		return nil
	}
	var known []*rules
	for r := w.outer; r != nil; r = r.outer {
		known = append(known, r)
	}
	var outer *rules
	dir := ""
	for name := range strings.SplitSeq(w.git.prefix, "/") {
		var old *rules
		if last := len(known) - 1; last >= 0 {
			old, known = known[last], known[:last]
		}
		outer = old.update(rules{outer: outer, dir: dir, prefix: w.git.prefix, global: w.global}, unix.AT_FDCWD, filepath.Join(w.git.top, dir), now)
		dir = join(dir, name)
	}
	if outer.matcher.MatchPath(w.git.prefix, true) {
		return nil
	}
	return outer
}
