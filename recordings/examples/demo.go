package examples

import (
	"io/fs"
	"os"
	"path/filepath"

	"retake/recordings"
)

// Demo returns the demo's recording.
func Demo() (*recordings.Timeline, error) {
	data, err := Files.ReadFile("demo.jsonl")
	if err != nil {
		return nil, err
	}
	rec, err := recordings.Parse(data)
	if err != nil {
		return nil, err
	}
	return rec.Timeline(""), nil
}

// UnpackDemo puts the demo's project into a new temporary folder, and returns that.
func UnpackDemo() (dir string, err error) {
	if dir, err = os.MkdirTemp("", "retake-demo-"); err != nil {
		return "", err
	}
	project, err := fs.Sub(Files, "demo")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, project); err != nil {
		return "", err
	}
	scripts, _ := filepath.Glob(filepath.Join(dir, "*.sh"))
	for _, script := range scripts {
		if err := os.Chmod(script, 0o755); err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(dir)
}
