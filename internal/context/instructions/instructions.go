// Package instructions reads what people have written for any agent that works
// in their project: AGENTS.md, or else CLAUDE.md.
package instructions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"retake/internal/workspace/project"
	"retake/internal/workspace/realpath"
	"retake/internal/workspace/textfile"
)

// These keep instructions from filling the window.
const (
	mostBytes   = 32 << 10 // of one file
	mostImports = 8        // by one file and those that it imports
)

// Names are the files that may hold a folder's instructions. The first that exists counts.
var Names = []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"}

// A File is one text of instructions.
type File struct {
	Name string // its path, from the workspace unless it is the user's own
	Text string
	Own  bool // it is the user's, for all projects
}

// String returns the file as a model gets it.
func (f File) String() string {
	if f.Own {
		return "The user's own instructions:\n\n" + f.Text
	}
	return "The project's " + f.Name + ":\n\n" + f.Text
}

// A Reader reads the instructions that hold in one workspace.
type Reader struct {
	workspace string
	folders   []string // from the project's root down
	warn      func(format string, args ...any)
}

// NewReader returns a reader that tells warn of each file that it cannot use whole.
func NewReader(workspace string, warn func(format string, args ...any)) *Reader {
	workspace, _ = realpath.Resolve(workspace)
	return &Reader{workspace, project.Folders(workspace), warn}
}

// AtStart reads the first of the user's own files that exists, and then the
// project's from its root down to the workspace.
func (r *Reader) AtStart(own []string) (files []File) {
	if i := slices.IndexFunc(own, exists); i >= 0 {
		files = r.withImports(own[i], true)
	}
	for _, dir := range r.folders {
		if name := r.NameIn(dir); name != "" {
			files = append(files, r.Read(name)...)
		}
	}
	return files
}

// NameIn returns the name of the file that has a folder's instructions, or "".
func (r *Reader) NameIn(dir string) string {
	for _, name := range Names {
		if path := filepath.Join(dir, name); exists(path) {
			return r.name(path, false)
		}
	}
	return ""
}

// Read returns one of the project's files, and those that it imports.
func (r *Reader) Read(name string) []File {
	return r.withImports(filepath.Join(r.workspace, name), false)
}

// foreign folders hold other people's code, whose instructions are not the user's.
var foreign = []string{".git", "node_modules", "site-packages", "vendor"}

// Towards lists the project's folders that lead to a path, but for those that
// [Reader.AtStart] covers. The path starts at the workspace.
func (r *Reader) Towards(path string) (dirs []string) {
	dir := r.folders[0]
	below, inside := realpath.Within(dir, filepath.Join(r.workspace, path))
	if !inside {
		return nil
	}
	for name := range strings.SplitSeq(below, "/") {
		if slices.Contains(foreign, name) || name == ".claude" {
			break
		}
		dir = filepath.Join(dir, name)
		if !slices.Contains(r.folders, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (r *Reader) withImports(first string, own bool) (files []File) {
	paths := []string{first}
	for i := 0; i < len(paths); i++ {
		file := File{Name: r.name(paths[i], own), Own: own}
		if i > mostImports {
			r.warn("%s is left out: %s imports more than %d files", file.Name, r.name(first, own), mostImports)
			break
		}
		file.Text = r.text(paths[i], file)
		if file.Text != "" {
			files = append(files, file)
		}
		for _, path := range imports(file.Text, filepath.Dir(paths[i])) {
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return files
}

// imports returns the Markdown files that a text names as @PATH, outside code.
func imports(text, dir string) (paths []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	codeOrImport := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`|(?:^|\\s)@(\\S+\\.md)\\b")
	for _, match := range codeOrImport.FindAllStringSubmatch(text, -1) {
		path := filepath.Clean(realpath.Abs(dir, match[1]))
		if match[1] != "" && exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (r *Reader) text(path string, file File) string {
	target, _ := realpath.Resolve(path)
	_, inside := realpath.Within(r.folders[0], target)
	if !inside && !file.Own {
		r.warn("%s is left out: it links outside the project", file.Name)
		return ""
	}
	text, err := textfile.Read(path)
	if errors.Is(err, textfile.ErrNotUTF8) {
		r.warn("%v", err)
	} else if err != nil {
		r.warn("%s is left out: %v", file.Name, err)
	}
	text = strings.TrimSpace(text)
	if len(text) > mostBytes {
		r.warn("%s is past the limit of 32 KiB; the model gets its start", file.Name)
		return fmt.Sprintf("%s\n[The rest is in %s.]", strings.ToValidUTF8(text[:mostBytes], ""), file.Name)
	}
	return text
}

func (r *Reader) name(path string, own bool) string {
	if !own {
		name, _ := filepath.Rel(r.workspace, path)
		return name
	}
	home, err := os.UserHomeDir()
	name, inside := realpath.Within(home, path)
	if err == nil && inside {
		return "~/" + name
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
