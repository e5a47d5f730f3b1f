package checkpoint

import (
	"path/filepath"
	"testing"

	"retake/internal/testenv"
)

const monorepo = `mkdir -p a/work a/other; echo 1 | tee top a/work/f a/other/f a/other/gone; git init -q -b main; git add .; git commit -qm one; `

// below returns the fixture's folder a/work as a workspace, and the plan for a copy of it.
func (f *fixture) below() (*fixture, Copy) {
	root := filepath.Join(f.root, "a/work")
	return &fixture{Workspace: f.store.Workspace(root), t: f.t}, Copy{Store: f.store, Into: filepath.Join(f.root, "../copy"), Source: root}
}

func TestACopyBelowTheTopHasTheRepositoryAsItWas(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	const state = `git status --porcelain --branch; git diff HEAD; git for-each-ref; ls .. ../other`
	for name, script := range map[string]string{
		"dirty":    monorepo + `echo 2 | tee top a/work/f a/new; git add a/work; echo 3 >a/work/f`,
		"worktree": `mkdir ../real; cd ../real; ` + monorepo + `git worktree add -q ../work -b side`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, c := setup(t, script).below()
			defer f.Close()
			start, first := f.take(), f.sh(state)
			f.sh(`echo 9 | tee f ../other/f; mkdir ../more; touch ../more/f; rm ../other/gone; git add . ../other ../more; git commit -qm two`)
			end, last := f.take(), f.sh(state)

			c = c.Widen(f.root)
			warnings, err := c.Make(t.Context(), start)
			must(t, err)
			equal(t, len(warnings), 0)
			equal(t, sh(t, c.Dir(), state), first)
			_, err = c.Advance(t.Context(), start, end)
			must(t, err)
			equal(t, sh(t, c.Dir(), state), last)

			sh(t, c.Dir(), `echo mine >../../top; git commit -qam mine`)
			equal(t, f.sh(state), last)
		})
	}
}

func TestAWorkingTreeThatCannotBeCopiedIsLeftOut(t *testing.T) {
	testenv.Need(t, "git")
	top := setup(t, monorepo)
	top.root, _ = filepath.EvalSymlinks(top.root)
	f, c := top.below()
	defer f.Close()
	equal(t, c.Widen("/elsewhere/a/work").Prefix, "a/work")
	equal(t, c.Widen("/elsewhere/work"), c)

	top.sh(`dd if=/dev/null of=huge bs=1048576 seek=4097`)
	warnings, err := c.Widen(f.root).Make(t.Context(), f.take())
	must(t, err)
	contains(t, warnings[0], "no git repository", "over 4 GiB")
	equal(t, sh(t, c.Into, `ls -A`), "f")

	top.sh(`rm huge`)
	t.Setenv("HOME", top.root)
	equal(t, c.Widen(f.root).Prefix, "")

	for script, want := range map[string]string{
		`mkdir .config; ln -s "$TOP" projects`:               "a/work",
		`ln -s "$TOP" .config`:                               "",
		`ln -s "$TOP/top" .netrc`:                            "",
		`mkdir .config; ln -s "$TOP/a/other" .config/gh`:     "",
		`mkdir .config; ln -s "$TOP/a/work/f" .config/style`: "a/work",
	} {
		home := t.TempDir()
		t.Setenv("HOME", home)
		sh(t, home, "TOP='"+top.root+"'; "+script)
		if got := c.Widen(f.root).Prefix; got != want {
			t.Errorf("after %s the prefix is %q, want %q", script, got, want)
		}
	}
}

func TestALinkThatComesBackFromACopyLeadsWhereItDid(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	f, c := setup(t, monorepo+`ln -s "$PWD/top" a/work/beside; ln -s "$PWD/a/work/f" a/work/within`).below()
	defer f.Close()
	c = c.Widen(f.root)
	_, err := c.Make(t.Context(), f.take())
	must(t, err)
	attempt := &fixture{Workspace: f.store.Workspace(c.Dir()), t: t}
	defer attempt.Close()
	attempt.sh(`echo 2 | tee beside within`)
	end := attempt.take()
	must(t, c.Remove())
	f.rewind(end)
	equal(t, f.sh(`cat beside within`), "1\n2")
}

func TestCopiesInTheWorkingTreeDoNotCopyEachOther(t *testing.T) {
	testenv.Need(t, "git")
	top := setup(t, monorepo+`mkdir -p tmp/another`)
	f, c := top.below()
	defer f.Close()
	t.Setenv("TMPDIR", filepath.Join(top.root, "tmp"))
	_, err := c.Widen(f.root).Make(t.Context(), f.take())
	must(t, err)
	equal(t, sh(t, c.Into, `ls`), "a\ntop")
}
