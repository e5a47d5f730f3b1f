package tools

import "retake/internal/workspace/textfile"

// Files says what paths mean to [Read], [Write] and [Edit].
type Files struct {
	// Root is the workspace, as an absolute path.
	Root string
	// Dir, if set, returns where relative paths start: the shell's directory.
	Dir func() string
	// Confine, if set, takes an absolute path as the shell sees it. It returns
	// where that is on this machine, with links followed, or why it is out of bounds.
	Confine func(path string, write bool) (string, error)
}

func preview(change *textfile.Change, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	// Nobody should approve a change of which they saw only a part.
	return Result{Path: change.File.Name, Diff: change.WholeDiff()}, nil
}

// changed reports a change that was made.
func changed(change *textfile.Change, report string) Result {
	name := change.File.Name
	if change.Idle() {
		return Result{Path: name, Text: name + " already has this content"}
	}
	return Result{Path: name, Text: report, Remark: change.Remark(), Diff: change.Diff()}
}
