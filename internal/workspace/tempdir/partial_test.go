package tempdir

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyADeadWritersPartialIsDeleted(t *testing.T) {
	dead := exec.Command("bash", "-c", ":")
	dir, err := os.Open(t.TempDir())
	if err != nil || dead.Run() != nil {
		t.Fatal("no folder, or no bash")
	}
	defer dir.Close()
	orphan := fmt.Sprintf("%s%d-X", partialPrefix, dead.Process.Pid)
	names := []string{orphan, PartialName(), partialPrefix + "notes", "plain"}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir.Name(), name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if listed := WithoutPartials(int(dir.Fd()), slices.Clone(names)); !slices.Equal(listed, names[2:]) {
		t.Errorf("listed %q", listed)
	}
	if left, _ := dir.Readdirnames(0); len(left) != 3 || slices.Contains(left, orphan) {
		t.Errorf("left %q", left)
	}
}
