package checkpoint

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/testenv"
	"retake/recordings"
)

func (f *fixture) copyOf(c *recordings.Checkpoint) (dir, warnings string) {
	f.t.Helper()
	dir = filepath.Join(f.root, "..", "copy")
	list, err := Copy{Store: f.store, Into: dir, Source: f.root}.Make(context.Background(), c)
	must(f.t, err)
	return dir, strings.Join(list, "\n")
}

func TestACopyHasTheIgnoredFilesOfItsTime(t *testing.T) {
	t.Parallel()
	f := setup(t, `printf 'deps\nbuild\ngone\nhuge\n' >.retakeignore; mkdir deps locked; echo lib >deps/lib; touch gone locked/f; chmod 555 locked
		echo 1 >f; ln -s "$PWD/f" link; ln -s "$PWD/deps/lib" deps/link; dd if=/dev/null of=huge bs=1048576 seek=5120`)
	start := f.take()
	f.sh(`echo 2 >f; mkdir build; rm gone`)
	dir, warnings := f.copyOf(start)
	equal(t, sh(t, dir, `ls; cat f deps/lib`), "deps\nf\nlink\nlocked\n1\nlib")
	contains(t, warnings, `"gone" (ignored)`, `"huge" (past the limit of 4 GiB)`)

	sh(t, dir, `echo copy >link; echo copy >deps/link; echo copy >>deps/lib`)
	equal(t, f.sh(`cat f deps/lib`), "2\nlib")
	must(t, Copy{Store: f.store, Into: dir}.Remove())
}

func TestACopyHasARepositoryOfItsOwnAsItWas(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	const (
		commit = `git init -q -b main; echo 1 >f; echo 1 >dir-with-a-long-name-1; echo 1 >dir-with-a-long-name-2; git add .; git commit -qm one; git tag -am old old; `
		state  = `git status --porcelain --branch; git ls-files --stage; git for-each-ref; git diff-files --name-only`
	)
	for name, script := range map[string]string{
		"dirty":     commit + `echo 2 >f; git add f; echo 3 >f; touch untracked`,
		"packed":    commit + `git branch topic/x; git pack-refs --all`,
		"detached":  commit + `git checkout -q --detach`,
		"version 4": commit + `git update-index --index-version 4`,
		"split":     commit + `git update-index --split-index`,
		"unborn":    `git init -q -b main; echo 1 >f; git add f`,
		"sha256":    `export GIT_DEFAULT_HASH=sha256; ` + commit,
		"worktree":  `mkdir ../real; cd ../real; ` + commit + `git worktree add -q ../work -b side`,
		"elsewhere": `git init -q --separate-git-dir ../real; git config core.worktree "$PWD"; ` + commit,
		"conflict":  commit + `git checkout -qb side; echo 2 >f; git commit -qam two; git checkout -q main; echo 3 >f; git commit -qam three; ! git merge side`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setup(t, script)
			want := f.sh(state)
			start := f.take()
			const later = `echo 9 >f; git add -A; git commit -qm later; git checkout -qb fix; git tag v1`
			f.sh(later)
			before := f.sh(state)

			dir, warnings := f.copyOf(start)
			equal(t, warnings, "")
			equal(t, sh(t, dir, state), want)
			sh(t, dir, later+`; git commit -q --allow-empty -m more; git rm -q f`)
			equal(t, f.sh(state), before)
		})
	}
}

func TestANestedRepositoryIsPrivateToo(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	f := setup(t, `git init -q --separate-git-dir ../real nested; cd nested; echo 1 >f; git add f; git commit -qm one`)
	dir, _ := f.copyOf(f.take())
	equal(t, sh(t, dir, `cd nested; git commit -q --allow-empty -m two; git log --format=%s`), "two\none")
	equal(t, f.sh(`git -C nested log --format=%s`), "one")
}

func TestACopyNeedsAnEmptyFolder(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo 1 >f`)
	_, err := Copy{Store: f.store, Into: f.root}.Make(context.Background(), f.take())
	contains(t, err.Error(), "not an empty folder")
}

func TestACopyFollowsChangesThoughItHasItsOwn(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo deps >.gitignore; mkdir d; touch a b gone d/f`)
	start := f.take()
	dir, _ := f.copyOf(start)
	sh(t, dir, `echo mine >a; echo mine >new; rm -r gone d; mkdir ../outside; ln -s ../outside d`)
	f.sh(`echo theirs >b; echo theirs >new; rm gone; echo theirs >d/f; echo lib >deps; touch d/deps`)
	_, err := Copy{Store: f.store, Into: dir, Source: f.root}.Advance(context.Background(), start, f.take())
	must(t, err)
	equal(t, sh(t, dir, `cat a b new deps; ls ../outside`), "mine\ntheirs\ntheirs\nlib")
}
