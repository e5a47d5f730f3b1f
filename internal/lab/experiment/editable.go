package experiment

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/workspace/realpath"
)

// withEditables has Python import from the copy what an editable install would
// take from the original. Or else a check would judge the wrong code.
func (s *Scratch) withEditables(env []string) []string {
	variable := func(name string) (value string) {
		for _, entry := range env {
			if text, ok := strings.CutPrefix(entry, name+"="); ok {
				value = text
			}
		}
		return value
	}
	prefixes := []string{filepath.Join(s.Dir(), "*"), filepath.Join(s.copy.Into, "*"), filepath.Join(variable("HOME"), ".local")}
	for _, bin := range filepath.SplitList(variable("PATH")) {
		prefixes = append(prefixes, filepath.Dir(bin))
	}
	var folders []string
	for _, prefix := range slices.Compact(prefixes) {
		for _, folder := range editableFolders(prefix) {
			moved := realpath.Replace(folder, s.originals(), s.copy.Into)
			if moved != folder && !slices.Contains(folders, moved) {
				folders = append(folders, moved)
			}
		}
	}
	if len(folders) == 0 {
		return env
	}
	folders = append(filepath.SplitList(variable("PYTHONPATH")), folders...)
	return append(env, "PYTHONPATH="+strings.Join(folders, ":"))
}

// editableFolders returns where the Python under a prefix looks for packages, besides its own folders.
func editableFolders(prefix string) (folders []string) {
	read := func(pattern string) (text string) {
		files, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*", "*-packages", pattern)) // a bad pattern matches nothing
		for _, file := range files {
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
				content, _ := os.ReadFile(file) // nor could Python read it
				text += string(content) + "\n"
			}
		}
		return text
	}
	folders = slices.DeleteFunc(strings.Split(read("*.pth"), "\n"), func(line string) bool { return !filepath.IsAbs(line) })
	// For some layouts setuptools writes a module that names each package's own folder.
	for line := range strings.Lines(read("__editable__*_finder.py")) {
		for quoted := range strings.SplitSeq(line, "'") {
			if strings.HasPrefix(line, "MAPPING") && filepath.IsAbs(quoted) {
				folders = append(folders, filepath.Dir(quoted))
			}
		}
	}
	return folders
}
