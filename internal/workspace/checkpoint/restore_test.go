package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"retake/internal/testenv"
)

func TestEverythingGoesBackAndForth(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo a >f; echo g >g; echo x >becomes-folder; mkdir -p empty becomes-file/deep locked; echo y >becomes-file/deep/y
		echo z >locked/z; chmod 555 locked; ln -s nowhere dangling; seq 100000 >long; echo n >Notes
		for name in 'with space' $'new\nline' -dash '修复' '*' 'back\slash'; do echo odd >"./$name"; done`)
	start, before := f.take(), f.look()
	f.sh(`sed -i.bak s/a/b/ f; rm g; mkdir d; ln -s f l; chmod +x f; rmdir empty; mv Notes notes
		rm becomes-folder; mkdir becomes-folder; echo in >becomes-folder/in; rm -r becomes-file; echo file >becomes-file
		chmod 755 locked; echo changed >locked/z; touch locked/new; chmod 500 locked; ln -sfn f dangling; echo more >>long
		rm 'with space' $'new\nline' ./-dash '修复' '*' 'back\slash'`)
	after := f.look()

	warnings, undo := f.rewind(start)
	f.is(before)
	equal(t, warnings, "")
	equal(t, f.take().Tree, start.Tree)
	f.rewind(undo)
	f.is(after)
}

func TestTakeListsWhatChanged(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo 1 >edited; echo 1 >gone; echo 1 >same; echo '*.o' >.retakeignore`)
	equal(t, len(f.take().Files), 0)
	f.sh(`echo 2 >edited; rm gone; mkdir empty full; echo 1 >full/new; touch same main.o`)
	c := f.take()
	equal(t, fmt.Sprint(c.Files), "[{edited changed} {empty/ added} {full/new added} {gone deleted}]")
	equal(t, fmt.Sprint(c.Omitted), "[{main.o ignored}]")

	f.sh(`touch $(seq 130)`)
	c = f.take()
	equal(t, len(c.Files), listedChanges)
	equal(t, c.More, 130-listedChanges)
}

func TestARewindWritesOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	f := setup(t, `mkdir d; echo 1 >d/same; echo 1 >d/edited`)
	start := f.take()
	before, err := os.Stat(filepath.Join(f.root, "d/same"))
	must(t, err)
	f.sh(`echo 2 >d/edited`)
	equal(t, fmt.Sprint(f.plan(start).Changes), "[{d/edited changed}]")
	f.rewind(start)
	after, err := os.Stat(filepath.Join(f.root, "d/same"))
	must(t, err)
	equal(t, os.SameFile(before, after) && before.ModTime().Equal(after.ModTime()), true)
}

func TestWhatTheStoreLacksIsNeverDeleted(t *testing.T) {
	t.Parallel()
	f := setup(t, `touch .retakeignore; echo file >spot; echo small >grows`)
	start := f.take()
	f.sh(`echo data/ >>.retakeignore; mkdir -p data new/data; echo x >data/only; echo y >new/data/only; echo z >new/held
		rm spot; mkdir -p spot/data; echo w >spot/data/only; dd if=/dev/null of=grows bs=1048576 seek=60`)
	warnings, _ := f.rewind(start)
	equal(t, f.sh(`cat data/only new/data/only spot/data/only; ls new; echo $(wc -c <grows)`), "x\ny\nw\ndata\n62914560")
	contains(t, warnings, `"data" (ignored)`, `"new/data" (ignored)`, `"spot" (now a folder`, `"grows" (larger than 50 MiB)`)
}

func TestWhatTheTargetLeftOutIsNeverTouched(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo .env >.retakeignore; echo old >.env`)
	start := f.take()
	f.sh(`: >.retakeignore; echo new >.env`)
	warnings, _ := f.rewind(start)
	equal(t, f.sh(`cat .env .retakeignore`), "new\n.env")
	contains(t, warnings, `".env" (ignored)`)
}

func TestIgnoringAFileDoesNotPutItOutOfReach(t *testing.T) {
	t.Parallel()
	f := setup(t, `mkdir data; echo precious >data/old`)
	start := f.take()
	f.sh(`echo data/ >.retakeignore; echo ruined >data/old; echo only >data/new`)
	f.rewind(start)
	equal(t, f.sh(`cat data/old data/new`), "precious\nonly")
}

func TestAnEditAfterThePreviewStopsTheRestore(t *testing.T) {
	t.Parallel()
	for _, edit := range []string{`echo mine >edited`, `echo mine >added`, `echo mine >deleted`, `rm -r d; ln -s .. d`} {
		f := setup(t, `echo 1 >edited; echo 1 >deleted; mkdir d; echo 1 >d/f`)
		start := f.take()
		f.sh(`echo 2 >edited; echo 2 >added; rm deleted d/f`)
		plan := f.plan(start)
		f.sh(edit)
		before := f.look()
		if _, err := f.Restore(plan); !errors.Is(err, ErrStale) {
			t.Fatalf("after %s: %v", edit, err)
		}
		f.is(before)
	}
}

func TestRestoringFilesWritesNoRepository(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	f := setup(t, `git init -q -b main; echo 1 >f; git add f; git commit -qm one; echo 2 >f; git add f; echo 3 >f
		git init -q nested; echo 1 >nested/g`)
	start := f.take()
	f.sh(`git commit -qm two f; echo 4 >f; echo 2 >nested/g; git -C nested add g; git init -q later; echo 1 >later/h`)
	outer, inner := look(t, f.root+"/.git"), look(t, f.root+"/nested/.git")
	warnings, _ := f.rewind(start)
	equal(t, f.sh(`cat f nested/g; ls -A later`), "3\n1\n.git")
	same(t, look(t, f.root+"/.git"), outer)
	same(t, look(t, f.root+"/nested/.git"), inner)
	contains(t, warnings, `"later/.git"`)
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	t.Parallel()
	f := setup(t, `mkdir d ../outside; echo inside >d/f; echo inside >soft; echo inside >hard; echo outside >../outside/f`)
	start, before, outside := f.take(), f.look(), look(t, f.root+"/../outside")
	f.sh(`rm -r d soft hard; ln -s ../outside d; ln -s ../outside/f soft; ln ../outside/f hard`)
	f.rewind(start)
	f.is(before)
	same(t, look(t, f.root+"/../outside"), outside)
}

func TestADamagedObjectIsRefusedBeforeAnyFileIsTouched(t *testing.T) {
	t.Parallel()
	for _, damage := range []string{`rm "$o"`, `: >"$o"`, `echo junk >>"$o"`, `echo zjunk >"$o"`} {
		f := setup(t, `echo 1 >a; seq 1000 >z`)
		start := f.take()
		f.sh("o=" + f.objectOf("z") + "; echo 2 >a; echo 2 >z; " + damage)
		_, err := f.Plan(f.take(), start)
		if !errors.Is(err, ErrDamaged) {
			t.Fatalf("after %s: %v", damage, err)
		}
		contains(t, err.Error(), `"z"`)
	}
}

func TestADamagedCopyOfThePresentIsMended(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo 1 >f`)
	start := f.take()
	f.sh(`echo 2 >f`)
	f.take()
	f.sh("echo junk >" + f.objectOf("f"))
	_, undo := f.rewind(start)
	f.rewind(undo)
	equal(t, f.sh(`cat f`), "2")
}

func TestAFailureInMidRestoreDeletesNothing(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo old >b; echo older >c`)
	start, object := f.take(), f.objectOf("c")
	f.sh(`echo new >a; echo new >b; echo new >c`)
	plan, before := f.plan(start), f.look()
	must(t, os.Remove(object))
	if _, err := f.Restore(plan); !errors.Is(err, ErrDamaged) {
		t.Fatal(err)
	}
	equal(t, f.sh(`ls -A; cat a b c`), "a\nb\nc\nnew\nold\nnew")
	f.rewind(f.last)
	f.is(before)
}

// objectOf returns where the store keeps a top-level entry of the last checkpoint.
func (f *fixture) objectOf(name string) string {
	root, err := rootOf(f.last)
	must(f.t, err)
	t, err := f.store.list(root)
	must(f.t, err)
	return f.store.objectPath(t.find(name).hash)
}
