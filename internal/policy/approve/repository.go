package approve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Even git's reading commands run the programs that these settings and hooks name.
const (
	runningKeys = "core.fsmonitor core.pager pager.* core.alternaterefscommand diff.external diff.*.command diff.*.textconv " +
		"filter.*.clean filter.*.smudge filter.*.process merge.*.driver gpg.*program hook.*.command lfs.extension.* lfs.customtransfer.*"
	runningHooks = "post-index-change"

	// A partial clone fetches what it lacks as it reads, which brings these in.
	fetchingKeys = "core.sshcommand core.gitproxy core.askpass credential.*helper remote.*.uploadpack remote.*.vcs " +
		"protocol.*allow gc.recentobjectshook"
	fetchingHooks = "reference-transaction pre-auto-gc"
)

const maxRepositories = 64 // submodules included

// quietRepository refuses a repository whose own settings or hooks, or those of
// a submodule, would have git run a program. They may have come in an archive.
// The user's and the system's settings are theirs to choose.
func quietRepository(dir string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	for pending, n := []string{dir}, 0; len(pending) > 0; n++ {
		if n == maxRepositories {
			return errors.New("the repository has too many submodules to check")
		}
		submodules, err := repository{ctx, pending[0]}.check()
		if err != nil {
			return err
		}
		pending = append(pending[1:], submodules...)
	}
	return nil
}

// A repository is what git finds from a folder. Git itself is asked, since it
// alone knows which files count.
type repository struct {
	ctx context.Context
	dir string
}

var errUnreadRepository = errors.New("the repository's settings cannot be read")

// check returns the folders of the submodules that are there.
func (r repository) check() (submodules []string, err error) {
	hooks, err := r.git("rev-parse", "--git-path", "hooks")
	if err != nil && r.ctx.Err() == nil {
		return nil, nil // there is no repository, or no git, for the command either
	}
	settings, err := r.git("config", "--list", "--show-scope", "-z")
	if err != nil {
		return nil, errUnreadRepository
	}
	keys, hookNames := runningKeys, runningHooks
	if strings.Contains(settings, ".promisor") || strings.Contains(settings, "extensions.partialclone") {
		keys, hookNames = keys+" "+fetchingKeys, hookNames+" "+fetchingHooks
	}
	if key := programSetting(settings, strings.Fields(keys)); key != "" {
		return nil, fmt.Errorf("git may run a program, by %s in the repository's settings", key)
	}
	for name := range strings.FieldsSeq(hookNames) {
		if _, err := os.Lstat(resolve(r.dir, strings.TrimSuffix(hooks, "\n")+"/"+name)); err == nil {
			return nil, fmt.Errorf("git may run the repository's %s hook", name)
		}
	}
	return r.submodules()
}

// programSetting returns the first of the repository's own settings that is one of these keys, or "".
func programSetting(settings string, keys []string) string {
	for pair := range slices.Chunk(strings.Split(settings, "\x00"), 2) {
		if len(pair) < 2 || oneOf(pair[0], "system global command") {
			continue
		}
		key, value, _ := strings.Cut(pair[1], "\n")
		switch {
		case key == "diff.submodule" && value == "diff": // as --submodule does
			return key
		case (key == "core.fsmonitor" || strings.HasPrefix(key, "pager.")) && oneOf(value, "true false"):
		case slices.ContainsFunc(keys, func(pattern string) bool { return wildcard(pattern, key) }):
			return key
		}
	}
	return ""
}

// submodules goes by the index, as git status does, and not by .gitmodules.
func (r repository) submodules() (dirs []string, err error) {
	index, err := r.git("ls-files", "--stage", "-z", ":/")
	if err != nil {
		return nil, errUnreadRepository
	}
	for entry := range strings.SplitSeq(index, "\x00") {
		if !strings.HasPrefix(entry, "160000 ") {
			continue
		}
		_, path, _ := strings.Cut(entry, "\t")
		dir := resolve(r.dir, literal(path))
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

func (r repository) git(args ...string) (string, error) {
	cmd := exec.CommandContext(r.ctx, "git", append([]string{"-C", r.dir}, args...)...)
	// GIT_CONFIG would hide the repository's file from git config alone.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_CONFIG=") })
	out, err := cmd.Output()
	return string(out), err
}
