package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"retake/internal/testenv"
	"retake/recordings"
)

// A story is a workspace in which a session and a person take turns.
type story struct {
	*fixture
	start   *recordings.Checkpoint
	history History
}

func tell(t *testing.T, script string) *story {
	t.Parallel()
	s := &story{fixture: setup(t, script)}
	s.start = s.take()
	return s
}

func tellWithGit(t *testing.T, script string) *story {
	testenv.Need(t, "git")
	return tell(t, "git init -q -b main; echo 1 >f; git add f; git commit -qm one\n"+script)
}

func (s *story) session(script string) {
	s.history.Starts = append(s.history.Starts, Start{time.Now(), s.last})
	s.sh(script)
	s.take()
}

func (s *story) person(script string) {
	before := s.last
	s.sh(script)
	s.history.Outside = append(s.history.Outside, Outside{Before: before, After: s.take()})
}

// back rewinds to the start, and returns all that was said, and a way to undo it.
func (s *story) back() (said string, undo func()) {
	s.t.Helper()
	present := s.take()
	travel := func(to *recordings.Checkpoint, since History) string {
		r, err := s.PlanRewind(s.take(), to, since)
		must(s.t, err)
		late, err := r.Restore()
		must(s.t, err)
		return strings.Join(slices.Concat(r.Git, r.Warnings, late), "\n")
	}
	return travel(s.start, s.history), func() { travel(present, History{}) }
}

func TestWhatThePersonChangedIsKept(t *testing.T) {
	s := tell(t, `seq 9 >shared; echo 1 >theirs; echo 1 >gone; echo 1 >fought; echo 1 >first; echo 1 >tool`)
	s.session(`sed -i.bak s/^1/one/ shared; rm *.bak; echo 2 >fought; mkdir made dropped; echo a >made/a; echo a >dropped/a; echo 2 >tool`)
	s.person(`echo ten >>shared; echo 2 >theirs; rm gone; echo 3 >fought; echo 2 >first; echo b >made/b; rm dropped/a; chmod +x tool`)
	s.session(`echo 3 >first; echo 1 >later`)
	before := s.look()
	said, undo := s.back()
	equal(t, s.sh(`echo * made/*; echo $(cat shared theirs fought first tool); test -x tool`),
		"first fought made shared theirs tool made/b\n1 2 3 4 5 6 7 8 9 ten 2 3 2 1")
	contains(t, said, `outside the session: "first", "gone" (deleted), "made/b", "shared", "theirs", "tool".`, `its own changes: "fought".`)
	undo()
	s.is(before)
}

func TestAFileSavedInMidRestoreIsKept(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo 1 >edited; echo 1 >deleted; echo 1 >other`)
	start := f.take()
	f.sh(`echo 2 >edited; echo 2 >added; rm deleted; echo 2 >other`)
	plan := f.plan(start)
	f.sh(`for f in edited added deleted; do echo mine >$f; done`)
	root, err := os.Open(f.root)
	must(t, err)
	defer root.Close()
	r := restorer{store: f.store, cursor: cursor{root: int(root.Fd())}}
	must(t, r.applyAll(slices.Concat(plan.early, plan.removals)))
	equal(t, fmt.Sprint(r.saved), `["deleted" "edited" "added"]`)
	equal(t, f.sh(`echo $(ls -A; cat *)`), "added deleted edited other mine mine mine 1")
}

func TestNoSaveIsLostInARaceWithARestore(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo old >f`)
	start, path := f.take(), filepath.Join(f.root, "f")
	for round := range 200 {
		must(t, os.WriteFile(path, []byte("new"), 0o644))
		plan, saved := f.plan(start), make(chan error)
		must(t, os.WriteFile(f.root+".save", []byte("mine"), 0o644))
		go func() {
			time.Sleep(time.Duration(round) * 10 * time.Microsecond) // to land on each part of the restore
			saved <- os.Rename(f.root+".save", path)
		}()
		_, err := f.Restore(plan)
		must(t, <-saved)
		data, _ := os.ReadFile(path)
		if string(data) != "mine" || err != nil && !errors.Is(err, ErrStale) {
			t.Fatalf("round %d left %q: %v", round, data, err)
		}
	}
}

func TestMovedIgnoredDataIsNotDeleted(t *testing.T) {
	s := tell(t, `mkdir node_modules .venv; echo only >node_modules/a; echo also >.venv/c; echo 1 >source; echo 1 >spot`)
	s.session(`echo 1 >made; echo 1 >>made`)
	s.person(`echo too >node_modules/b`)
	s.settle()
	s.session(`mkdir out; mv node_modules/a out/a; mv node_modules/b spot; mv .venv env; mv source renamed; mv made out; echo new >out/new`)
	said, _ := s.back()
	equal(t, s.sh(`echo $(ls . out; cat out/a spot env/c)`), ".: env node_modules out source spot out: a only too also")
	contains(t, said, `last copy of data moved from where no checkpoint looks: "env/c", "out/a", "spot".`)
}

const gitsView = `git symbolic-ref -q HEAD || git rev-parse HEAD; git for-each-ref refs/heads refs/tags; git status --porcelain; git ls-files -s`

func TestCommitsAndStagingGoBackAndForth(t *testing.T) {
	for name, script := range map[string]string{
		"commit":   `git commit -qam two; echo 4 >g; git add g; echo 5 >g`,
		"staging":  `git rm -qf --cached f; mkdir d; echo only staged >d/g; git add d; rm -r d`,
		"branch":   `git checkout -qb feature/x; git commit -qam two; git tag -am tag v1; git branch -qD old`,
		"clone":    `git update-ref refs/remotes/origin/main HEAD; git commit -qam two; git tag v1; git tag -am tag v2`,
		"detached": `git checkout -q --detach; git commit -qam two`,
		"amend":    `git commit -q --amend -m other; git branch -m old old2; git branch old/sub`,
	} {
		t.Run(name, func(t *testing.T) {
			s := tellWithGit(t, `git branch old; echo 2 >f; git add f; echo 3 >f`)
			before := s.sh(gitsView)
			s.session(script)
			after := s.sh(gitsView)
			_, undo := s.back()
			equal(t, s.sh(gitsView), before)
			s.sh(`git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --no-dangling`)
			undo()
			equal(t, s.sh(gitsView), after)
		})
	}
}

func TestAFirstCommitGoesBack(t *testing.T) {
	testenv.Need(t, "git")
	s := tell(t, `git init -q -b main; echo 1 >f`)
	s.session(`git add f; git commit -qm one`)
	s.back()
	equal(t, s.sh(gitsView), "refs/heads/main\n?? f")
}

func TestWhatIsNotTheSessionsStaysInGit(t *testing.T) {
	const commit = `echo 2 >f; git commit -qam two`
	for _, c := range []struct{ name, session, person, says string }{
		{"pushed", commit + `; git tag v1; git push -q origin main v1`, ``, "branch main stays at"},
		{"pushed branch", `git checkout -qb new; ` + commit + `; git push -q origin new; git branch -qD main`, ``, "branch new stays at"},
		{"pushed later", commit, `git push -q origin main`, "a remote has"},
		{"built upon", commit, `git commit -q --allow-empty -m mine; git branch mine`, "outside the session: branch main, branch mine"},
		{"another tree", `git worktree add -q -b side ../side; git -C ../side commit -q --allow-empty -m side`, ``, "another working tree"},
		{"merging", `git checkout -qb a; ` + commit + `; git checkout -q main; git merge -q --no-ff --no-commit a`, ``, "under way"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := tellWithGit(t, `git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main`)
			s.session(c.session)
			s.person(c.person)
			refs := s.sh(`git for-each-ref`)
			said, _ := s.back()
			contains(t, s.sh(`git for-each-ref`), strings.Split(refs, "\n")...)
			contains(t, said, c.says)
			equal(t, s.sh(`cat f`), "1")
		})
	}
}

func TestWhatThePersonStagedStaysStaged(t *testing.T) {
	s := tellWithGit(t, ``)
	s.session(`echo 2 >f; git commit -qam two`)
	s.person(`echo 1 >mine; git add mine; git branch keep`)
	s.back()
	equal(t, s.sh(`git status --porcelain; git log --format=%s; git log -1 --format=%s keep`), "A  mine\none\ntwo")
}

func TestADestroyedRepositoryOrStashIsNamed(t *testing.T) {
	for script, says := range map[string]string{
		`rm -rf .git`:   `Destroyed or missing, and no checkpoint holds a repository: ".git"`,
		`rm -rf nested`: `"nested/.git"`,
		`rm -rf .git; git init -q; git commit -q --allow-empty -m new`: ".git was destroyed or replaced",
		`git stash drop -q 'stash@{1}'`:                                "git stash apply",
	} {
		t.Run(script, func(t *testing.T) {
			s := tellWithGit(t, `git init -q nested; echo 2 >f; git stash -q; echo 3 >f; git stash -q`)
			s.settle()
			s.take()
			s.session(script)
			said, _ := s.back()
			contains(t, said, says)
		})
	}
}

func TestARewindRunsNothingThatTheRepositoryNames(t *testing.T) {
	s := tellWithGit(t, ``)
	// A file that is newer than the index makes git read it, through its filter, at each write.
	s.session(`echo '* filter=x' >.git/info/attributes; touch -t 203701010000 f; echo 1 >g; git add f g; git commit -qm two
		printf '#!/bin/sh\ntouch %s/../ran\ncat\n' "$PWD" >../program; chmod +x ../program
		for key in filter.x.clean core.fsmonitor; do git config $key "$PWD/../program"; done; git config filter.x.required true
		for hook in reference-transaction post-index-change; do cp ../program .git/hooks/$hook; done`)
	s.back()
	equal(t, s.sh(`test ! -e ../ran; git log --format=%s`), "one")
}

func TestARewindAndATurnExcludeEachOther(t *testing.T) {
	t.Parallel()
	store, ctx := Store{Dir: t.TempDir()}, context.Background()
	refused := func(folder, why string) {
		t.Helper()
		_, err := store.BeginRewind("mine", folder)
		equal(t, errors.Is(err, ErrBusy), true)
		contains(t, err.Error(), why)
	}
	turn, err := store.BeginTurn(ctx, "other", "/work/a")
	must(t, err)
	for _, folder := range []string{"/work", "/work/a", "/work/a/b"} {
		refused(folder, "session other is in mid-turn")
	}
	rewind, err := store.BeginRewind("third", "/work/ab")
	must(t, err)
	refused("/work/ab", "session third is rewinding")
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err = store.BeginTurn(cancelled, "waits", "/work/ab")
	equal(t, errors.Is(err, context.Canceled), true)

	rewind.End()
	must(t, turn.file.Close()) // as when its owner is killed
	rewind, err = store.BeginRewind("mine", "/work")
	must(t, err)
	rewind.End()
}
