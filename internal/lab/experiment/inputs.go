package experiment

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"retake/internal/workspace/checkpoint"
)

// bring copies into the sandbox's private /tmp each file of the real one that a
// command names, such as a check's script, if it was last written before a time.
// A file that cannot be brought shows as the command's own error.
func (s *Scratch) bring(command string, before time.Time) {
	if s.box == nil {
		return
	}
	for _, word := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n<>|;&()'\"=", r) }) {
		path := filepath.Clean(word)
		if !strings.HasPrefix(path, "/tmp/") || strings.HasPrefix(path, s.origin+"/") {
			continue
		}
		if resolved, _ := filepath.EvalSymlinks(path); resolved != path { // a link could lead to what the sandbox hides
			continue
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > checkpoint.MaxFileSize || !info.ModTime().Before(before) {
			continue
		}
		inside, err := s.box.Confine(path, true)
		_, statErr := os.Lstat(inside)
		if err != nil || statErr == nil {
			continue
		}
		data, err := os.ReadFile(path)
		if err == nil && os.MkdirAll(filepath.Dir(inside), 0o700) == nil {
			_ = os.WriteFile(inside, data, info.Mode().Perm())
		}
	}
}
