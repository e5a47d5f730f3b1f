package commands

import (
	_ "embed" // for /init
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/context/frontmatter"
	"retake/internal/workspace/project"
	"retake/internal/workspace/realpath"
	"retake/internal/workspace/textfile"
)

//go:embed init.md
var initText string

// Find reads the commands from a workspace up to its project's root, then those
// in the user's folders, and adds /init. Of two with one name, the first counts.
// A file in a subfolder, such as db/reset.md, is /db:reset.
func Find(workspace string, userFolders []string) (set Set) {
	workspace, _ = realpath.Resolve(workspace)
	dirs := project.Folders(workspace)
	for _, dir := range slices.Backward(dirs) {
		for _, name := range []string{".retake/commands", ".claude/commands"} {
			if folder := filepath.Join(dir, name); !slices.Contains(userFolders, folder) {
				set.scan(folder, dirs[0])
			}
		}
	}
	for _, folder := range userFolders {
		set.scan(folder, "/")
	}
	if set.Named("init") == nil {
		builtIn, _ := parse("init", initText)
		set = append(set, builtIn)
	}
	return set
}

// scan adds a folder's commands, whose files must lie within root.
func (set *Set) scan(folder, root string) {
	target, _ := realpath.Resolve(folder)
	_, inside := realpath.Within(root, target)
	_ = fs.WalkDir(os.DirFS(folder), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, file == ".":
			return nil
		case entry.IsDir() && (!inside || entry.Name()[0] == '.'):
			return fs.SkipDir
		case entry.IsDir(), entry.Name()[0] == '.', !strings.EqualFold(filepath.Ext(file), ".md"):
			return nil
		}
		name := strings.NewReplacer("/", ":", " ", "-", ".", "-").Replace(frontmatter.OneLine(file[:len(file)-len(".md")]))
		if set.Named(name) != nil {
			return nil
		}
		path := filepath.Join(folder, file)
		command, err := read(name, path, root)
		if err != nil {
			command = Command{Name: name, Description: "cannot be used", Err: fmt.Errorf("/%s cannot be used: %w", name, err)}
		}
		*set = append(*set, command)
		return nil
	})
}

func read(name, path, root string) (Command, error) {
	target, _ := realpath.Resolve(path)
	if _, inside := realpath.Within(root, target); !inside {
		return Command{}, errors.New(path + " links outside the project")
	}
	text, err := textfile.Read(path)
	if err != nil {
		return Command{}, err
	}
	command, err := parse(name, text)
	if err != nil {
		return Command{}, fmt.Errorf("%s: %w", path, err)
	}
	return command, nil
}
