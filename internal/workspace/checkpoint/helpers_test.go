package checkpoint

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"retake/recordings"
)

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatal(args ...any)
	Fatalf(format string, args ...any)
}

// A fixture is a workspace with a store beside it.
type fixture struct {
	*Workspace
	t    failer
	last *recordings.Checkpoint
}

func setup(t testing.TB, script string) *fixture {
	t.Helper()
	f := newFixture(t, t.TempDir())
	t.Cleanup(func() {
		_ = f.Close()
		_ = exec.Command("chmod", "-R", "u+rwx", filepath.Dir(f.root)).Run()
	})
	f.sh(script)
	return f
}

func newFixture(t failer, dir string) *fixture {
	root := filepath.Join(dir, "work")
	must(t, os.Mkdir(root, 0o755))
	return &fixture{Workspace: Store{Dir: filepath.Join(dir, "store")}.Workspace(root), t: t}
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) sh(script string) string {
	f.t.Helper()
	return sh(f.t, f.root, script)
}

func sh(t failer, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-euc", script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(dir), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) take() *recordings.Checkpoint {
	f.t.Helper()
	c, err := f.Take(context.Background(), f.last)
	must(f.t, err)
	f.last = c
	return c
}

func (f *fixture) plan(to *recordings.Checkpoint) *Plan {
	f.t.Helper()
	plan, err := f.Plan(f.take(), to)
	must(f.t, err)
	return plan
}

// rewind returns the warnings, and the present as it was.
func (f *fixture) rewind(to *recordings.Checkpoint) (warnings string, undo *recordings.Checkpoint) {
	f.t.Helper()
	plan := f.plan(to)
	_, err := f.Restore(plan)
	must(f.t, err)
	undo, f.last = f.last, to
	return strings.Join(plan.Warnings, "\n"), undo
}

// A picture describes each path below a folder, without this package's help.
type picture map[string]string

func look(t failer, root string) picture {
	t.Helper()
	p, root := picture{}, filepath.Clean(root)
	must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == root {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		p[path[len(root)+1:]] = fmt.Sprintf("%v %s%s", info.Mode(), target, content)
		return err
	}))
	return p
}

func (f *fixture) look() picture { return look(f.t, f.root) }

func (f *fixture) is(want picture) {
	f.t.Helper()
	same(f.t, f.look(), want)
}

func same(t failer, got, want picture) {
	t.Helper()
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		if got[path] != want[path] {
			t.Fatalf("%q is %.200q, want %.200q", path, got[path], want[path])
		}
	}
}

func equal[T comparable](t failer, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func contains(t failer, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}
