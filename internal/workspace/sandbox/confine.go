package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"retake/internal/workspace/realpath"
)

// Confine takes an absolute path as the sandbox sees it. It returns where that
// is on the machine, or why the file tools may not use it.
func (s *Sandbox) Confine(path string, write bool) (string, error) {
	resolved, err := realpath.ResolveWith(path, func(path string) (string, error) {
		if behind, access := s.behind(path); access != hidden && access != private {
			return os.Readlink(behind)
		}
		return "", fs.ErrNotExist
	})
	if err != nil {
		return "", err
	}
	behind, access := s.behind(resolved)
	switch {
	case access == hidden:
		return "", errors.New("the sandbox hides it")
	case access == private:
		return "", errors.New("the sandbox has its own, which only the shell can see")
	case write && access != writable:
		return "", errors.New("it is read-only in the sandbox; write in the workspace or /tmp")
	}
	return behind, nil
}

func (s *Sandbox) behind(path string) (string, access) {
	m := innermost(s.mounts, path)
	rest, _ := realpath.Within(m.at, path)
	return filepath.Join(m.from, rest), m.access
}
