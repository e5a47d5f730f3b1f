package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/recordings"
)

// forge stores a tree as a stranger's bundle could have it.
func (f *fixture) forge(entries ...entry) sum {
	data := []byte(treeMagic)
	for _, e := range entries {
		data = e.appendTo(data)
	}
	return f.object(string(data))
}

func (f *fixture) object(content string) sum {
	hash, err := f.store.Put([]byte(content))
	must(f.t, err)
	h, _ := parseSum(hash)
	return h
}

func TestAForgedTreeIsRefused(t *testing.T) {
	t.Parallel()
	f := setup(t, `echo 1 >f`)
	file := func(name string) entry {
		return entry{name: name, kind: File, mode: 0o644, size: 1, hash: f.object("x")}
	}
	folder := func(name string, h sum) entry { return entry{name: name, kind: Folder, mode: 0o755, size: 0, hash: h} }
	f.limits.entries = 5000
	wide, deep := f.forge(), f.forge()
	for range 3 {
		var entries []entry
		for i := range 1000 {
			entries = append(entries, folder(fmt.Sprintf("%03d", i), wide))
		}
		wide = f.forge(entries...)
	}
	for range maxDepth + 5 {
		deep = f.forge(folder("d", deep))
	}
	for name, tree := range map[string]string{
		"parent":      f.forge(folder("..", f.forge(file("escaped")))).String(),
		"slash":       f.forge(file("../escaped")).String(),
		"absolute":    f.forge(file(filepath.Dir(f.root) + "/escaped")).String(),
		"dot":         f.forge(folder(".", f.forge(file("x")))).String(),
		"empty":       f.forge(file("")).String(),
		"git":         f.forge(folder(".GiT", f.forge(file("config")))).String(),
		"twice":       f.forge(entry{name: "l", kind: Link, mode: 0, size: 0, hash: f.object("..")}, folder("l", f.forge(file("escaped")))).String(),
		"wrong size":  f.forge(entry{name: "f", kind: File, mode: 0o644, size: 0, hash: f.object("x")}).String(),
		"not a tree":  f.object("x").String(),
		"not a hash":  "../../../work/f",
		"endless":     wide.String(),
		"very deep":   deep.String(),
		"not present": strings.Repeat("0", 64),
	} {
		c := &recordings.Checkpoint{Tree: tree}
		if _, err := f.Plan(f.take(), c); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAForgedTreeCannotWriteThroughItsOwnLink(t *testing.T) {
	t.Parallel()
	f := setup(t, `mkdir -p deps; echo 1 >deps/lib`)
	inner := f.forge(entry{name: "escaped", kind: File, mode: 0o4755, size: 1, hash: f.object("x")})
	c := &recordings.Checkpoint{Tree: f.forge(entry{name: "L", kind: Link, mode: 0, size: 0, hash: f.object("..")}, entry{name: "l", kind: Folder, mode: 0o755, size: 0, hash: inner}).String()}
	dir := filepath.Join(f.root, "../copy")
	_, err := Copy{Store: f.store, Into: dir}.Make(context.Background(), c)
	info, statErr := os.Stat(dir + "/l/escaped")
	if err == nil { // it fails where case does not count
		must(t, statErr)
		equal(t, info.Mode(), 0o755)
	}
	equal(t, f.sh(`ls ..`), "copy\nstore\nwork")
}

func TestObjectsCarryACheckpointToAnotherStore(t *testing.T) {
	t.Parallel()
	from, to := setup(t, `mkdir -p d/e; echo 1 >d/e/f; ln -s d l; printf 'retake tree 1\n' >a; mkdir b`), setup(t, "")
	c := from.take()
	must(t, from.store.Objects(c, map[string]bool{}, func(hash string) error {
		data, err := from.store.Get(hash)
		equal(t, to.object(string(data)).String(), hash)
		return err
	}))
	to.rewind(c)
	to.is(from.look())
}

func FuzzParseTree(f *testing.F) {
	f.Add((&entry{name: "a b", kind: File, mode: 0o644, size: 3, hash: sum{1}}).appendTo([]byte(treeMagic)))
	f.Add((&entry{name: ".git", kind: repository}).appendTo([]byte(treeMagic)))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parseTree(data)
		for _, e := range entries {
			if !filepath.IsLocal(e.name) || filepath.Base(e.name) != e.name || e.name == "." || e.kind.held() && isGit(e.name) {
				t.Fatalf("took the name %q", e.name)
			}
		}
	})
}

func FuzzParseIndex(f *testing.F) {
	for _, version := range []string{"\x02", "\x04"} {
		f.Add([]byte("DIRC\x00\x00\x00" + version + "\x00\x00\x00\x01" + strings.Repeat("\x00", 62) + "\x00a" + strings.Repeat("\x00", 28)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if listing, _ := parseIndex(data, 20); len(listing) > 0 && listing[len(listing)-1] != 0 {
			t.Fatalf("the listing ends within a record: %q", listing)
		}
	})
}

func FuzzParseStamps(f *testing.F) {
	f.Add([]byte(strings.Repeat("\x00", 32) + "\x19\x0a\x55\xad"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, stamps, _ := parseStamps(data)
		stamps.find(stamp{inode: 1})
		equal(t, len(stamps)%recordSize, 0)
	})
}
