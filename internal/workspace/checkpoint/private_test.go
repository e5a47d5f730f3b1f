package checkpoint

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/testenv"
	"retake/recordings"
)

func TestARewindCoversSmallIgnoredFiles(t *testing.T) {
	t.Parallel()
	f := setup(t, `printf '.env\nlocal/\n*.db\n' >.gitignore; mkdir local; echo 1 >.env; echo 1 >local/notes; echo 1 >dev.db`)
	start, before := f.take(), f.look()
	f.sh(`echo 2 >.env; rm -r local; echo 2 >new.db`)
	equal(t, len(f.take().Files), 0)
	warnings, _ := f.rewind(start)
	equal(t, warnings, "")
	f.is(before)
	f.sh(`[ local/notes -ot .gitignore ]`)
}

func TestIgnoredBulkIsOnlyMarked(t *testing.T) {
	t.Parallel()
	f := setup(t, `printf 'many\nheavy\nlarge\nlater\n' >.gitignore; mkdir -p many/sub heavy later node_modules; touch node_modules/x many/sub/{1..300}
		dd if=/dev/null of=heavy/f bs=1048576 seek=5; dd if=/dev/null of=large bs=1048576 seek=2`)
	equal(t, fmt.Sprint(f.take().Omitted), "[{heavy ignored} {large ignored} {many ignored} {node_modules ignored}]")
	f.sh(`touch later/{0..1000}`)
	for range 2 {
		contains(t, fmt.Sprint(f.take().Omitted), "{later ignored}")
	}
}

func TestAHeapOfIgnoredFilesIsBoundedAndSparesSettings(t *testing.T) {
	t.Parallel()
	f := setup(t, `printf '*.o\n*.env\n' >.gitignore; for i in {1..40}; do dd if=/dev/null of=$i.o bs=1048576 seek=1; done; echo 1 >z.env`)
	for range 2 {
		f.take()
		equal(t, len(f.last.Omitted), 40-privateBudget/smallFile)
		equal(t, strings.Contains(fmt.Sprint(f.last.Omitted), "z.env"), false)
	}
}

func TestCoverReachesIntoBulk(t *testing.T) {
	t.Parallel()
	f := setup(t, `mkdir -p node_modules/{a,b}; mkdir node_modules/a/.git; echo 1 | tee node_modules/{a,b}/{f,g} >main`)
	start, before := f.take(), f.look()
	f.sh(`echo 2 >main`)
	for _, path := range []string{"node_modules/a/f", "node_modules/b/new"} {
		wider, err := f.Cover(t.Context(), f.last, path)
		must(t, err)
		f.last = wider
		f.sh(`echo 2 >` + path)
		start, err = f.store.Fill(start, wider)
		must(t, err)
	}
	_, err := f.store.ReadFile(f.take(), "node_modules/a/g")
	contains(t, fmt.Sprint(err), "has no file")
	f.rewind(start)
	f.is(before)
}

func TestACopyGetsACoveredFileAsItWas(t *testing.T) {
	t.Parallel()
	f := setup(t, `mkdir node_modules; echo old >node_modules/f`)
	start := f.take()
	wider, err := f.Cover(t.Context(), start, "node_modules/f")
	must(t, err)
	f.sh(`echo new >node_modules/f`)
	dir, _ := f.copyOf(start)
	_, err = Copy{Store: f.store, Into: dir, Source: f.root}.Advance(t.Context(), start, wider)
	must(t, err)
	equal(t, sh(t, dir, `cat node_modules/f`), "old")
}

func TestCredentialsInTheHomeFolderAreNeverStored(t *testing.T) {
	f := setup(t, `mkdir -p .ssh .aws .config/gh; echo key | tee .ssh/config .aws/credentials .netrc .config/gh/hosts.yml key.pem >/dev/null; echo 1 >.bashrc`)
	t.Setenv("HOME", f.root)
	_, err := f.Cover(t.Context(), f.take(), ".ssh/config")
	must(t, err)
	equal(t, f.files(f.take()), ".bashrc")
	equal(t, f.store.freshen(sha256.Sum256([]byte("key\n"))), false)
	dir, warnings := f.copyOf(f.last)
	equal(t, sh(t, dir, `find . -type f`), "./.bashrc")
	contains(t, warnings, `".ssh" (may hold secrets)`)
}

// The first checkpoint is taken before the user's excludes are set, and so
// holds what they name without a sign, as those of format 1 do.
func TestASieveJudgesTreesAnew(t *testing.T) {
	testenv.Need(t, "git")
	f := setup(t, `git init -q; mkdir sub .idea; echo '*.log' >.gitignore; echo '!wanted.log' >.retakeignore
		touch .env .env.example sub/{key.pem,mine.notes,later} tracked.notes .idea/x {wanted,small}.log; git add tracked.notes`)
	first := f.take()
	t.Setenv("HOME", filepath.Dir(f.root))
	f.sh(`printf '*.notes\n.idea/\n' >~/excludes; git config --global core.excludesFile '~/excludes'; echo later >sub/.gitignore`)
	must(t, f.Close())
	sieve, err := f.store.Sieve(f.root, first, nil, f.take())
	must(t, err)
	equal(t, fmt.Sprint(sieve.Withheld()), "[{.env may hold secrets} {.idea ignored} {small.log ignored} "+
		"{sub/key.pem may hold secrets} {sub/later ignored} {sub/mine.notes ignored} {wanted.log ignored}]")
	for _, c := range []*recordings.Checkpoint{first, f.last} {
		public, err := sieve.Sift(c)
		must(t, err)
		equal(t, strings.Replace(f.files(public), " sub/.gitignore", "", 1), ".env.example .gitignore .retakeignore tracked.notes")
	}
	e, err := f.store.lookUp(f.last, "sub/mine.notes")
	must(t, err)
	equal(t, e.private, true)
}
