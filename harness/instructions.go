package harness

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"retake/internal/workspace/project"
	"retake/internal/workspace/realpath"
	"retake/internal/workspace/textfile"
)

// mostInstructions keeps a project's AGENTS.md from filling the window.
const mostInstructions = 32 << 10

// instructions joins each AGENTS.md from the project's root down to the workspace.
func instructions(workspace string, warn func(string, ...any)) string {
	workspace, _ = realpath.Resolve(workspace)
	dirs := project.Folders(workspace)
	var parts []string
	for i, dir := range dirs {
		name := strings.Repeat("../", len(dirs)-1-i) + "AGENTS.md"
		if text := readInstructions(dirs[0], filepath.Join(dir, "AGENTS.md"), name, warn); text != "" {
			parts = append(parts, "The project's "+name+":\n\n"+text+"\n")
		}
	}
	return strings.Join(parts, "\n")
}

func readInstructions(root, path, name string, warn func(string, ...any)) string {
	text, err := textfile.Read(path)
	if errors.Is(err, textfile.ErrNotUTF8) {
		warn("%v", err)
		err = nil
	}
	target, _ := filepath.EvalSymlinks(path)
	_, inside := realpath.Within(root, target)
	if err == nil && !inside {
		err = errors.New("it links outside the project")
	}
	text = strings.TrimSpace(text)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && text == "":
		return ""
	case err != nil:
		warn("%s is left out: %v", name, err)
		return ""
	case len(text) > mostInstructions:
		warn("%s is past the limit of 32 KiB; the model gets its start", name)
		text = strings.ToValidUTF8(text[:mostInstructions], "") + "\n[The rest is in " + name + ".]"
	}
	return text
}
