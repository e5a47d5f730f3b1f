package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"retake/recordings"
)

// Up to this size git's objects are copied. Past it they are hard links, as
// after git clone; git never changes an object's file.
const maxCopiedObjects = 256 << 20

// repository gives the working tree to a repository of its own, made from that
// of the working tree from. It is in the given state, or with none, the present one.
func (k *extraCopier) repository(from, to string, state *recordings.Git) (err error) {
	own, common, found := findGit(from)
	_, err = os.Stat(filepath.Join(own, "HEAD"))
	if !found || err != nil {
		return nil
	}
	dir := filepath.Join(to, ".git")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	// What names other working trees, or an operation under way, stays behind.
	parts := []string{filepath.Join(own, "HEAD")}
	for _, name := range []string{"objects", "refs", "packed-refs", "reftable", "shallow", "info", "hooks", "config"} {
		parts = append(parts, filepath.Join(common, name))
	}
	if state == nil || state.Head == "" && state.Ref == "" {
		state, parts = nil, append(parts, filepath.Join(own, "index"))
	}
	for _, part := range parts {
		name := filepath.Base(part)
		if part, err = filepath.EvalSymlinks(part); err != nil {
			continue
		}
		large := name == "objects" && measure(part, maxCopiedObjects) > maxCopiedObjects
		if err := k.carry(part, filepath.Join(dir, name), large); err != nil {
			return err
		}
	}
	git := privateGit{k, dir}
	if err := git.detach(); err != nil {
		k.warnings = append(k.warnings, fmt.Sprintf("The copy lacks the repository of %q: %v.", from, err))
		return os.RemoveAll(dir)
	}
	if state != nil {
		if err := git.reset(state); err != nil {
			k.warnings = append(k.warnings, fmt.Sprintf("The copy's repository is not as it was: %v.", err))
		}
	}
	return k.ctx.Err()
}

type privateGit struct {
	*extraCopier
	dir string
}

// detach removes the settings that would lead git back to the original.
func (g privateGit) detach() error {
	const notSet = 5 // git config's status
	config := filepath.Join(g.dir, "config")
	data, _ := os.ReadFile(config)
	for _, key := range []string{"core.worktree", "extensions.worktreeconfig", "core.bare"} {
		_, name, _ := strings.Cut(key, ".")
		if !bytes.Contains(bytes.ToLower(bytes.ReplaceAll(data, []byte("bare = false"), nil)), []byte(name)) {
			continue
		}
		var exit *exec.ExitError
		err := g.run(nil, "config", "--file", config, "--unset-all", key)
		if err != nil && (!errors.As(err, &exit) || exit.ExitCode() != notSet) {
			return err
		}
	}
	return nil
}

func (g privateGit) reset(state *recordings.Git) error {
	if state.Ref != "" && !isRef(state.Ref) || state.Head != "" && !isCommit(state.Head) {
		return fmt.Errorf("%w: it names no commit or branch", ErrDamaged)
	}
	if state.Head != "" && g.run(nil, "cat-file", "-e", state.Head) != nil {
		return fmt.Errorf("git cannot find commit %.8s", state.Head)
	}
	if err := g.resetRefs(state); err != nil {
		return err
	}
	head := state.Head
	if state.Ref != "" {
		head = "ref: " + state.Ref
	}
	if err := os.WriteFile(filepath.Join(g.dir, "HEAD"), []byte(head+"\n"), 0o600); err != nil {
		return err
	}
	if state.Index == "" {
		if state.Head == "" {
			return nil
		}
		return g.run(nil, "read-tree", "HEAD")
	}
	listing, err := g.Store.Get(state.Index)
	if err != nil {
		return err
	}
	return errors.Join(g.run(listing, "update-index", "-z", "--index-info"),
		g.run(nil, "update-index", "-q", "--unmerged", "--ignore-missing", "--refresh"))
}

// resetRefs puts branches and tags back, so that one made later can be made again.
func (g privateGit) resetRefs(state *recordings.Git) error {
	recorded, err := g.Store.Get(state.Refs)
	if err != nil {
		return err
	}
	packed := filepath.Join(g.dir, "packed-refs")
	present, _ := os.ReadFile(packed)
	refs := map[string]string{}
	addRefs(refs, present, func(name string) bool { return !isRecordedRef(name) })
	addRefs(refs, recorded, isRecordedRef)
	for _, name := range append(recordedRefs[:], "refs/stash") { // a stash is of no use without its log
		if err := os.RemoveAll(filepath.Join(g.dir, name)); err != nil {
			return err
		}
	}
	return os.WriteFile(packed, formatRefs(refs), 0o600)
}

func (g privateGit) run(input []byte, args ...string) error {
	_, err := repo{top: filepath.Dir(g.dir), dir: g.dir}.git(g.ctx, input, args...)
	return err
}
