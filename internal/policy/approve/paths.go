package approve

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/workspace/realpath"
)

const (
	maxDirs    = 16     // that one command may be in
	maxMatches = 10_000 // of one glob
)

var errLost = errors.New("the directory that it runs in is not known")

// lose records that the shell may now be anywhere.
func (j *judge) lose() { j.here, j.anywhere = []string{""}, []string{""} }

// literal keeps a shell word's tilde from being expanded a second time.
func literal(path string) string {
	if strings.HasPrefix(path, "~") {
		return "./" + path
	}
	return path
}

// resolve returns where a path leads from dir. One that goes through /proc is
// left there: its links would lead elsewhere for the shell than for us.
func resolve(dir, path string) string {
	viaProc := false
	resolved, err := realpath.ResolveWith(realpath.Abs(dir, path), func(path string) (string, error) {
		viaProc = viaProc || path == "/proc"
		return os.Readlink(path)
	})
	if err != nil || viaProc {
		return "/proc"
	}
	return resolved
}

func (j *judge) inside(resolved string) bool {
	_, ok := realpath.Within(j.root, resolved)
	return ok
}

// each judges a path from every directory that the shell may be in.
func (j *judge) each(path string, judge func(resolved string) error) error {
	for _, dir := range j.here {
		if dir == "" && !filepath.IsAbs(path) {
			return errLost
		} else if err := judge(resolve(dir, path)); err != nil {
			return err
		}
	}
	return nil
}

func (j *judge) ruled(tool, resolved string) bool {
	return slices.ContainsFunc(j.rules, func(r Rule) bool { return r.allowsPath(tool, j.root, resolved) })
}

func (j *judge) read(path string) error {
	return j.each(path, func(resolved string) error {
		if j.inside(resolved) || j.ruled(reading, resolved) {
			return nil
		}
		return fmt.Errorf("%s is outside the workspace", path)
	})
}

func (j *judge) write(path string) error {
	return j.each(path, func(resolved string) error {
		switch {
		case j.ruled(editing, resolved):
			return nil
		case j.inside(resolved):
			return fmt.Errorf("it writes %s", path)
		}
		return fmt.Errorf("it writes %s, outside the workspace", path)
	})
}

// mention judges a word that may or may not be a path. A pattern such as
// /api/v1 names nothing outside, so nothing outside can be read through it.
func (j *judge) mention(text string) error {
	return j.each(literal(text), func(resolved string) error {
		if j.inside(resolved) || resolved == os.DevNull || j.ruled(reading, resolved) {
			return nil
		} else if _, err := os.Lstat(resolved); os.IsNotExist(err) {
			return nil
		}
		return fmt.Errorf("%s is outside the workspace", text)
	})
}

// operand judges every path that an argument may hold.
func (j *judge) operand(w word) error {
	paths := []string{w.text}
	if _, value, ok := strings.Cut(w.text, "="); ok {
		paths = append(paths, value)
	}
	// In -nf/etc/passwd, any of the letters may be the one that takes a file.
	for letters := w.letters(); len(letters) > 1 && isLetter(letters[0]) && len(paths) < 64; {
		letters = letters[1:]
		paths = append(paths, letters)
	}
	for _, path := range paths {
		if err := j.mention(path); err != nil {
			return err
		}
	}
	return nil
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

// glob judges what a glob matches now.
func (j *judge) glob(w word) error {
	for _, dir := range j.here {
		matches, ok := expand(dir, w)
		if !ok {
			return fmt.Errorf("what %s matches cannot be told", w.text)
		}
		for _, match := range matches {
			if strings.HasPrefix(match, "-") {
				return fmt.Errorf("%s matches %s, which would be taken for a flag", w.text, match)
			} else if err := j.mention(match); err != nil {
				return err
			}
		}
	}
	return nil
}

// expand returns all that a glob may match, whatever the shell's options. It
// gives up on brackets, whose meaning depends on the locale, and on **.
func expand(dir string, w word) (matches []string, ok bool) {
	if dir == "" || strings.Contains(w.text, "[") || strings.Contains(w.text, "**") {
		return nil, false
	}
	matches = []string{""}
	for part := range strings.SplitSeq(w.text, "/") {
		var next []string
		for _, parent := range matches {
			if !strings.ContainsAny(part, "*?") {
				next = append(next, parent+part+"/")
				continue
			}
			for _, name := range names(realpath.Abs(dir, literal(parent)), part[0] == '.') {
				if wildcard(strings.ToLower(part), strings.ToLower(name)) {
					next = append(next, parent+name+"/")
				}
			}
			if len(next) > maxMatches {
				return nil, false
			}
		}
		matches = next
	}
	for i, match := range matches {
		matches[i] = strings.TrimSuffix(match, "/")
	}
	return matches, true
}

// names lists a folder. Before bash 5.2, a glob that starts with a dot matches "..".
func names(dir string, withParent bool) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if withParent {
		names = append(names, "..")
	}
	return names
}

// enter judges a change of directory, and follows it.
func (j *judge) enter(path string) error {
	if os.Getenv("CDPATH") != "" && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "./") {
		return errors.New("CDPATH may lead cd anywhere")
	} else if err := j.read(literal(path)); err != nil {
		return err
	}
	var next []string
	for _, dir := range j.here {
		// Bash takes ".." by the name it came by, and by the links if that fails.
		logical := filepath.Clean(realpath.Abs(dir, literal(path)))
		if !j.inside(resolve("/", logical)) {
			return fmt.Errorf("%s is outside the workspace", path)
		}
		next = append(next, logical, resolve(dir, literal(path)))
	}
	j.here, j.anywhere = union(next), union(next, j.anywhere)
	if len(j.anywhere) > maxDirs {
		j.lose()
	}
	return nil
}

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
