package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestASavedRuleHoldsInItsProjectAlone(t *testing.T) {
	home := Home{Config: t.TempDir(), Data: t.TempDir()}
	root, _ := filepath.EvalSymlinks(t.TempDir())
	const mine = "# mine\n[guards]\ntab = true"
	err := errors.Join(os.MkdirAll(root+"/.git", 0o700), os.MkdirAll(root+"/api", 0o700), os.WriteFile(home.File(), []byte(mine), 0o600),
		home.SaveRule(root, `shell(=echo "a")`), home.SaveRule(root, "edit(src/**)"), home.SaveRule(root, "edit(src/**)"))
	if err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string][]string{
		root: {`shell(=echo "a")`, "edit(src/**)"}, root + "/api": {`shell(=echo "a")`, "edit(../src/**)"}, t.TempDir(): nil,
	} {
		c, _, err := Load(home, dir)
		if err != nil || !slices.Equal(c.Allow, want) || !c.Guards.Tab {
			t.Errorf("in %s the rules are %q (%v), want %q", dir, c.Allow, err, want)
		}
	}
	if text, _ := os.ReadFile(home.File()); !strings.HasPrefix(string(text), mine+"\n") {
		t.Errorf("the file is now %q", text)
	}
}

func TestAStrangerMayOnlyTightenTheMode(t *testing.T) {
	for _, c := range []struct{ user, project, want string }{
		{"ask", "edits", "ask"}, {"edits", "auto", "edits"}, {"plan", "ask", "plan"}, {"plan", "step", "plan"}, {"step", "plan", "step"},
		{"ask", "plan", "plan"}, {"auto", "edits", "edits"},
	} {
		home, dir := Home{Config: t.TempDir(), Data: t.TempDir()}, t.TempDir()
		err := errors.Join(os.WriteFile(home.File(), []byte(`mode = "`+c.user+`"`), 0o600),
			os.WriteFile(filepath.Join(dir, ProjectFile), []byte(`mode = "`+c.project+`"`), 0o600))
		got, _, loadErr := Load(home, dir)
		if err != nil || loadErr != nil || got.Mode != c.want {
			t.Errorf("%+v: the mode is %q (%v, %v)", c, got.Mode, err, loadErr)
		}
	}
}
