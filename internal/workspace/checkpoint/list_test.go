package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestUnignoredFollowsEveryKindOfRule(t *testing.T) {
	top := t.TempDir()
	for name, text := range map[string]string{
		".git/info/exclude": "*.tmp", ".gitignore": "*.log\n/w/out/", "w/.retakeignore": "data", "w/a/.gitignore": "!kept.log",
		"w/a/kept.log": "", "w/b.log": "", "w/b.tmp": "", "w/out/b": "", "w/data/b": "", "w/node_modules/b": "", "w/dist/b": "", "w/z": "",
	} {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{".retakeignore", "z", "a/.gitignore", "a/kept.log", "dist/b"}
	for _, most := range []int{3, 9} {
		if got := Unignored(top+"/w", most); !slices.Equal(got, want[:min(most, len(want))]) {
			t.Errorf("at most %d: %q", most, got)
		}
	}
}
