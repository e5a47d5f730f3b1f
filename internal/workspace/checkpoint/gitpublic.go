package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"retake/internal/secrets/redact"
	"retake/recordings"
)

// ErrNoHistory is wrapped by the reason why a repository got one commit in place of its history.
var ErrNoHistory = errors.New("its history is left out")

// PublishRepository gives a copy a new repository that can be shared. It has the
// checkpoint's branches, tags and index, and of the source only the objects that
// those reach: no config, remote, hook, stash or later commit. If they hold
// something private, the copy's files become its one commit.
func (c Copy) PublishRepository(ctx context.Context, state *recordings.Git, sieve *Sieve, secret func(io.Reader) bool) error {
	g := privateGit{&extraCopier{Copy: c, ctx: ctx}, filepath.Join(c.Dir(), ".git")}
	why := g.adopt(state, sieve, secret)
	if why == nil || ctx.Err() != nil {
		return why
	}
	if err := errors.Join(os.RemoveAll(g.dir), g.create()); err != nil {
		return err
	}
	if err := g.runAll([]string{"add", "--all", "--force"}, []string{"commit", "--quiet", "--allow-empty", "--message", "Start"}); err != nil {
		return err
	}
	return fmt.Errorf("%w, since %w", ErrNoHistory, why)
}

// create makes an empty repository, in which a solution can commit.
func (g privateGit) create() error {
	return g.runAll([]string{"init", "--quiet", "--template=", "--initial-branch=main"},
		[]string{"config", "user.name", "retake"}, []string{"config", "user.email", "retake@example.invalid"})
}

func (g privateGit) runAll(commands ...[]string) error {
	for _, args := range commands {
		if err := g.run(nil, args...); err != nil {
			return err
		}
	}
	return nil
}

func (g privateGit) adopt(state *recordings.Git, sieve *Sieve, secret func(io.Reader) bool) error {
	_, common, found := findGit(g.Source)
	if g.Source == "" || !found {
		return errors.New("the workspace is gone, or is not the top of its repository")
	}
	if err := g.create(); err != nil {
		return err
	}
	borrowed := filepath.Join(g.dir, "objects", "info", "alternates")
	if err := os.WriteFile(borrowed, []byte(filepath.Join(common, "objects")+"\n"), 0o600); err != nil {
		return err
	}
	if shallow := readWhole(filepath.Join(common, "shallow")); len(shallow) > 0 {
		if err := os.WriteFile(filepath.Join(g.dir, "shallow"), shallow, 0o600); err != nil {
			return err
		}
	}
	if err := g.reset(state); err != nil {
		return err
	}
	if err := g.vetNames(sieve); err != nil {
		return err
	}
	if err := errors.Join(g.run(nil, "repack", "-a", "-d", "-q", "-n"), os.Remove(borrowed)); err != nil {
		return err
	}
	return g.vetObjects(secret)
}

// vetObjects reads all that would be shared. A log would not show tags' messages or binary files.
func (g privateGit) vetObjects(secret func(io.Reader) bool) error {
	ctx, stop := context.WithCancel(g.ctx)
	defer stop()
	cmd := repo{top: filepath.Dir(g.dir), dir: g.dir}.command(ctx, "cat-file", "--batch-all-objects", "--unordered", "--batch")
	objects, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	refs := bytes.NewReader(readWhole(filepath.Join(g.dir, "packed-refs")))
	if secret(io.MultiReader(refs, objects)) {
		stop()
		_ = cmd.Wait() // it may have been killed
		return errors.New("it seems to hold a secret")
	}
	return cmd.Wait()
}

// vetNames names a private file in the history or the index. The files as they are now are the caller's to judge.
func (g privateGit) vetNames(sieve *Sieve) error {
	var failures []error
	git := func(input string, args ...string) string {
		out, err := repo{top: filepath.Dir(g.dir), dir: g.dir}.git(g.ctx, []byte(input), args...)
		failures = append(failures, err)
		return out
	}
	names := func(list string) []string { return strings.FieldsFunc(list, func(r rune) bool { return r == 0 }) }
	tracked := names(git("", "ls-files", "-z"))
	past := names(git("", "log", "--all", "-m", "--root", "--no-renames", "--format=", "--name-only", "-z"))
	for _, name := range slices.Concat(tracked, past) {
		if sieve.Withholds(name) || redact.SecretFile(name) {
			return errors.New("it holds " + name)
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	// This fails if it finds none, and passes over what is tracked.
	if ignored := names(git(strings.Join(past, "\x00"), "check-ignore", "--stdin", "-z")); len(ignored) > 0 {
		return errors.New("it holds " + ignored[0] + ", which git now ignores")
	}
	return nil
}
