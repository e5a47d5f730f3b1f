package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"retake/internal/workspace/project"
	"retake/internal/workspace/realpath"
	"retake/internal/workspace/textfile"
)

// mostSkills keeps the list in the prompt within bounds.
const mostSkills = 200

// ProjectFolder is where, within a workspace, new skills go.
const ProjectFolder = ".agents/skills"

// A Set is the skills on offer to a model. It is also the tool that reads them.
type Set []Skill

// With adds those of other skills whose names are free.
func (set Set) With(others Set) Set {
	taken := func(other Skill) bool { return set.named(other.Name) != nil }
	return slices.Concat(set, slices.DeleteFunc(slices.Clone(others), taken))
}

// Find reads the skills from a workspace up to its project's root, and then
// those in the user's folders. A folder is one skill, or holds many. Of two with
// one name, the first counts. Each that cannot be used is named in a warning.
func Find(workspace string, userFolders []string) (_ Set, warnings []string) {
	dirs := project.Folders(workspace)
	f := finder{root: dirs[0]}
	for _, dir := range slices.Backward(dirs) {
		for _, name := range []string{ProjectFolder, ".claude/skills"} {
			if folder := filepath.Join(dir, name); !slices.Contains(userFolders, folder) {
				f.scan(folder, true)
			}
		}
	}
	for _, folder := range userFolders {
		f.scan(folder, false)
	}
	return f.set, f.warnings
}

type finder struct {
	root     string // the project's
	set      Set
	warnings []string
	full     bool
}

func (f *finder) scan(folder string, ofProject bool) {
	entries, err := os.ReadDir(folder)
	if err != nil && !absent(err) {
		f.warnings = append(f.warnings, fmt.Sprintf("the skills in %s are skipped: %v", folder, err))
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == fileName }) {
		f.add(folder, ofProject)
	}
	for _, entry := range entries {
		if !f.full && !strings.HasPrefix(entry.Name(), ".") {
			f.add(filepath.Join(folder, entry.Name()), ofProject)
		}
	}
}

func (f *finder) add(dir string, ofProject bool) {
	s, err := f.read(dir, ofProject)
	switch {
	case absent(err):
	case err != nil:
		f.warnings = append(f.warnings, fmt.Sprintf("the skill %s is skipped: %v", filepath.Join(dir, fileName), err))
	case s.manual, f.set.named(s.Name) != nil:
	case len(f.set) == mostSkills:
		f.full, f.warnings = true, append(f.warnings, fmt.Sprintf("there are more than %d skills; %s and the rest are skipped", mostSkills, dir))
	default:
		f.set = append(f.set, s)
	}
}

func (f *finder) read(dir string, ofProject bool) (Skill, error) {
	file, err := filepath.EvalSymlinks(filepath.Join(dir, fileName))
	if err != nil {
		return Skill{}, err
	}
	place, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Skill{}, err
	}
	_, fileInside := realpath.Within(f.root, file)
	_, inside := realpath.Within(f.root, place)
	if ofProject && (!inside || !fileInside) {
		return Skill{}, errors.New("it links outside the project; to use it, add its folder to skills in your settings")
	}
	text, err := textfile.Read(file)
	if errors.Is(err, textfile.ErrNotUTF8) {
		f.warnings = append(f.warnings, err.Error())
	} else if err != nil {
		return Skill{}, err
	}
	s, err := parse(text, filepath.Base(dir))
	s.dir, s.root = place, place
	if inside {
		s.root = f.root
	}
	return s, err
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (set Set) named(name string) *Skill {
	if i := slices.IndexFunc(set, func(s Skill) bool { return s.Name == name }); i >= 0 {
		return &set[i]
	}
	return nil
}

// list gives each skill a line with its name and description.
func (set Set) list() string {
	var b strings.Builder
	for _, s := range set {
		fmt.Fprintf(&b, "- %s: %s\n", s.Name, s.Description)
	}
	return b.String()
}
