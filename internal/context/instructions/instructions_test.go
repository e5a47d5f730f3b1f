package instructions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheUsersComeFirstAndThenTheProjectsFromTheRootDown(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for name, text := range map[string]string{
		"own.md":             "Own.",
		"private.md":         "Private.",
		"repo/.git/HEAD":     "",
		"repo/CLAUDE.md":     "See @docs/style.md, not `@docs/code.md`, me@docs/code.md or @gone.md.\n@~/private.md",
		"repo/docs/style.md": "Style.\n@../CLAUDE.md",
		"repo/docs/code.md":  "Code.",
		"repo/a/AGENTS.md":   "A.",
		"repo/a/CLAUDE.md":   "Passed over.",
	} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	var names, warnings []string
	r := NewReader(home+"/repo/a", func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) })
	for _, file := range r.AtStart([]string{home + "/missing.md", home + "/own.md", home + "/private.md"}) {
		names = append(names, file.Name)
	}
	if !slices.Equal(names, []string{"~/own.md", "../CLAUDE.md", "../docs/style.md", "AGENTS.md"}) {
		t.Errorf("it read %q", names)
	}
	if !slices.Equal(warnings, []string{"../../private.md is left out: it links outside the project"}) {
		t.Errorf("it warned %q", warnings)
	}
}

func FuzzImports(f *testing.F) {
	f.Add("@a.md `@b.md`\n```\n@c.md")
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range imports(text, "/") {
			if !strings.HasSuffix(path, ".md") {
				t.Errorf("%q imports %q", text, path)
			}
		}
	})
}
