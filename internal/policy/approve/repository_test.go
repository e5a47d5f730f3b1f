package approve

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"retake/internal/testenv"
)

// Git itself is the judge: where a command asks, it does run the program.
func TestGitAsksIfTheRepositoryNamesAProgram(t *testing.T) {
	testenv.Need(t, "git")
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("CDPATH", "")
	bash := func(t *testing.T, dir, script string) {
		cmd := exec.Command("bash", "-c", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "P="+filepath.Join(dir, "program"))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
	bash(t, home, `git config --global user.name a; git config --global user.email a@example.com; git config --global diff.mine.textconv cat`)
	const start = `printf '#!/bin/sh\ntouch %s/ran\n' "$PWD" >program; chmod +x program; git init -q; mkdir src
		echo '* diff=x filter=x' >.gitattributes; echo 1 >f; echo 1 >g; git add .; git commit -qm 1; echo 2 >f; touch -t 200001010000 g; `
	for name, test := range map[string]struct {
		setUp, command string
		asks           bool
	}{
		"monitor":   {`git config core.fsmonitor $P`, "git status", true},
		"external":  {`git config diff.external $P`, "cd src && git diff", true},
		"textconv":  {`git config diff.x.textconv $P`, "git -C src log -p", true},
		"filter":    {`git config filter.x.clean $P`, "timeout 9 git diff", true},
		"included":  {`git config -f more Diff.External $P; git config include.path ../more`, "git diff", true},
		"hook":      {`mkdir h; cp $P h/post-index-change; git config core.hooksPath h`, "cd src && git status", true},
		"submodule": {`git init -q in; git -C in commit -qm 1 --allow-empty; git add in; git -C in config core.fsmonitor $P`, "git -C src status", true},
		"everyday": {`mkdir h; cp $P h/pre-commit; git config core.hooksPath h; git config core.sshCommand $P
			git config alias.st '!$P'; git config core.fsmonitor false`, "git status && git diff", false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			bash(t, dir, start+test.setUp)
			ran := func() bool {
				_, err := os.Stat(filepath.Join(dir, "ran"))
				return err == nil
			}
			ok, why := ReadOnly(shell(test.command), Context{Root: dir})
			if ok == test.asks || ran() {
				t.Fatalf("read-only is %v (%s); judging it ran the program: %v", ok, why, ran())
			}
			bash(t, dir, "timeout() { shift; \"$@\"; }; "+test.command)
			if ran() != test.asks {
				t.Errorf("git ran the program: %v", ran())
			}
		})
	}
}
