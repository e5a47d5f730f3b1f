package guard

import (
	"retake/harness"
	"retake/internal/workspace/textfile"
)

// Confine is that of tools.Files, so that a guard sees files as the tools do. It may be nil.
type Confine func(path string, write bool) (string, error)

func (c Confine) open(m *harness.Moment, path string) (*textfile.File, error) {
	return textfile.Workspace{Root: m.Workspace, Dir: func() string { return m.Dir }, Confine: c}.Open(path, false)
}
