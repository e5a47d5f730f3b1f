package checkpoint

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"retake/internal/testenv"
	"retake/recordings"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(restoreInto); dir != "" {
		restoreAndExit(dir)
	}
	_ = flag.Set("rapid.seed", "1") // the command line overrides these
	_ = flag.Set("rapid.checks", "40")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = os.Setenv("HOME", "/nonexistent") // the developer's own git settings must not count
	_ = os.Unsetenv("XDG_CONFIG_HOME")
	os.Exit(m.Run())
}

var (
	somePath = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", "b c", "é\"\n"}), 1, 3), func(names []string) string { return filepath.Join(names...) })
	someText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"x\n", "y\n", "z\r\n", "\n", "-- w", "\x00\xff", strings.Repeat("long\n", 200)}), 0, 12),
		func(parts []string) []byte { return []byte(strings.Join(parts, "")) })
)

// meddle does one random thing to the workspace, if it can. Links lead nowhere,
// so that it stays inside.
func meddle(t *rapid.T, root string) {
	path := filepath.Join(root, somePath.Draw(t, "path"))
	switch rapid.IntRange(0, 6).Draw(t, "operation") {
	case 0, 1:
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, someText.Draw(t, "text"), 0o644)
	case 2:
		_ = os.MkdirAll(path, 0o755)
	case 3:
		_ = os.RemoveAll(path)
	case 4:
		_ = os.RemoveAll(path)
		_ = os.Symlink(rapid.SampledFrom([]string{"no/where", "else/where"}).Draw(t, "target"), path)
	case 5:
		_ = os.Chmod(path, rapid.SampledFrom([]os.FileMode{0o700, 0o755, 0o555}).Draw(t, "mode"))
	case 6:
		_ = os.Rename(path, filepath.Join(root, somePath.Draw(t, "to")))
	}
}

func rapidFixture(t *rapid.T) *fixture {
	dir, err := os.MkdirTemp("", "checkpoint")
	must(t, err)
	f := newFixture(t, dir)
	t.Cleanup(func() {
		_ = f.Close()
		_ = Copy{Store: f.store, Into: dir}.Remove()
	})
	return f
}

func TestRewindingToAnyCheckpointGivesItsFiles(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		f := rapidFixture(t)
		points, pictures := []*recordings.Checkpoint{f.take()}, []picture{f.look()}
		t.Repeat(map[string]func(*rapid.T){
			"step": func(t *rapid.T) {
				for range rapid.IntRange(1, 6).Draw(t, "operations") {
					meddle(t, f.root)
				}
				points, pictures = append(points, f.take()), append(pictures, f.look())
			},
			"outside edit": func(t *rapid.T) { meddle(t, f.root) },
			"restart":      func(t *rapid.T) { must(t, f.Close()) },
			// Any checkpoint will do: an ancestor, another branch's, or an undo.
			"rewind": func(t *rapid.T) {
				i, before := rapid.IntRange(0, len(points)-1).Draw(t, "to"), f.look()
				_, undo := f.rewind(points[i])
				f.is(pictures[i])
				points, pictures = append(points, undo), append(pictures, before)
			},
		})
	})
}

func TestGitAppliesEveryPatch(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	// A patch has no folders, and of a mode only the owner's executable bit.
	asGitSees := func(p picture) picture {
		maps.DeleteFunc(p, func(_, look string) bool { return look[0] == 'd' })
		for path, look := range p {
			p[path] = look[:1] + look[3:4] + look[10:]
		}
		return p
	}
	rapid.Check(t, func(t *rapid.T) {
		f := rapidFixture(t)
		step := func() *recordings.Checkpoint {
			for range 12 {
				meddle(t, f.root)
			}
			f.sh(`chmod -R u+w .; find . -mindepth 1 -type d -empty -delete`)
			return f.take()
		}
		from, to, want := step(), step(), asGitSees(f.look())
		var patch bytes.Buffer
		differences, err := f.store.Compare(from, to)
		must(t, err)
		must(t, f.store.Patch(&patch, differences))
		f.rewind(from)
		if patch.Len() > 0 {
			must(t, os.WriteFile(f.root+".patch", patch.Bytes(), 0o600))
			f.sh(`git apply ../work.patch || { cat ../work.patch; false; }`)
		}
		same(t, asGitSees(f.look()), want)
	})
}

const restoreInto = "CHECKPOINT_TEST_RESTORE"

// restoreAndExit is the process that TestAKillInMidRestoreLosesNothing kills.
func restoreAndExit(root string) {
	w := Store{Dir: filepath.Join(root, "../store")}.Workspace(root)
	plan, err := w.Plan(&recordings.Checkpoint{Tree: os.Args[1]}, &recordings.Checkpoint{Tree: os.Args[2]})
	if err == nil {
		_, err = w.Restore(plan)
	}
	fmt.Println(err)
	os.Exit(0)
}

func TestAKillInMidRestoreLosesNothing(t *testing.T) {
	t.Parallel()
	f := setup(t, `for i in $(seq 100 399); do echo old >$i; done`)
	old, oldLook := f.take(), f.look()
	f.sh(`for i in $(seq 100 399); do echo new >$i; done; echo only >only`)
	present, presentLook := f.take(), f.look()

	for halfway, attempt := 0, 0; halfway < 2; attempt++ {
		if attempt == 100 {
			t.Fatal("no kill came in mid-restore")
		}
		child := exec.Command(os.Args[0], present.Tree, old.Tree)
		child.Env = append(os.Environ(), restoreInto+"="+f.root)
		must(t, child.Start())
		exited := make(chan error, 1)
		go func() { exited <- child.Wait() }()
		for first := []byte(nil); string(first) != "old\n" && len(exited) == 0; {
			first, _ = os.ReadFile(filepath.Join(f.root, "100"))
		}
		_ = child.Process.Kill()
		<-exited

		now := f.look()
		for path := range presentLook {
			if now[path] != presentLook[path] && now[path] != oldLook[path] {
				t.Fatalf("%s is neither old nor new: %q", path, now[path])
			}
		}
		if now["100"] == oldLook["100"] && now["399"] == presentLook["399"] {
			equal(t, now["only"], presentLook["only"])
			halfway++
			if halfway == 1 { // once finished, and once undone
				f.rewind(old)
				f.is(oldLook)
			}
		}
		f.rewind(present)
		f.is(presentLook)
	}
}
