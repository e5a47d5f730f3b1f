// Package realpath finds where a path leads. The file tools, approval and the
// sandbox all use it, so they cannot disagree about a link.
package realpath

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is Linux's limit on the links in one path.
const maxLinks = 40

// Abs makes a path absolute as a shell in dir would. It does not clean the
// result, because ".." after a link is the parent of the link's target.
func Abs(dir, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// Resolve follows every link in an absolute path. The path need not exist, and
// a dangling link leads to where its target would be.
func Resolve(path string) (string, error) { return ResolveWith(path, os.Readlink) }

// ResolveWith is [Resolve] in the file system that readlink sees.
func ResolveWith(path string, readlink func(string) (string, error)) (string, error) {
	resolved, rest := "/", path
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, err := readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, nil
}

// Within returns a path relative to root, if it is root or lies below it.
// Both must be clean.
func Within(root, path string) (relative string, ok bool) {
	if path == root {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(root, "/")+"/")
}
