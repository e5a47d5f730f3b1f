package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"retake/internal/workspace/realpath"
)

// A mount says what is seen at a path and below it, down to the next mount.
// The shell and the file tools are confined by the same list.
type mount struct {
	at, from string // in the sandbox, and on the machine
	access   access
}

type access int

const (
	readOnly access = iota
	writable
	hidden  // empty
	private // the sandbox's own: its processes, devices and sockets
	rebuilt // read-only, and made of mounts, to have room for one more
)

// credentials are the usual places for them in the home folder.
var credentials = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials", ".npmrc", ".pypirc",
	".password-store", ".vault-token", ".terraform.d", ".cargo/credentials.toml", ".cache/huggingface/token",
	".config/gcloud", ".config/gh", ".config/git/credentials", ".config/op", ".local/share/keyrings",
	".mozilla", ".config/google-chrome", ".config/chromium", ".bash_history", ".zsh_history",
	".claude", ".codex", ".gemini",
}

// plan lists the mounts, each after those that it lies within.
func plan(o Options, tmp string) ([]mount, error) {
	workspace, err := filepath.Abs(o.Workspace)
	if err == nil {
		workspace, err = filepath.EvalSymlinks(workspace)
	}
	if err != nil {
		return nil, err
	}
	if tmp, err = filepath.EvalSymlinks(tmp); err != nil {
		return nil, err
	}
	at, err := realpath.Resolve(cmp.Or(o.MountAt, workspace))
	if err != nil {
		return nil, err
	} else if at == "/" {
		return nil, errors.New("a sandbox around / would confine nothing; start in a project's folder")
	}
	mounts := []mount{
		{"/", "/", readOnly}, {"/dev", "", private}, {"/proc", "", private}, {"/run", "", private},
		{"/tmp", tmp, writable}, {at, workspace, writable},
	}
	// What programs need from /run: NixOS keeps them there, and systemd the name servers.
	if exists("/run/current-system") {
		mounts = append(mounts, mount{"/run/current-system", "/run/current-system", readOnly})
	}
	resolver, err := filepath.EvalSymlinks("/etc/resolv.conf")
	if err == nil && o.Network && innermost(mounts, resolver).access == private {
		mounts = append(mounts, mount{resolver, resolver, readOnly})
	}

	hide := slices.Clone(o.Hide)
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range credentials {
			hide = append(hide, filepath.Join(home, name))
		}
	}
	for _, path := range hide {
		if path, err := realpath.Resolve(realpath.Abs(workspace, path)); err == nil && path != at {
			mounts = protect(mounts, path, hidden)
		}
	}
	if o.MountAt == "" {
		// Git would run what these name when the person next uses it, outside the sandbox.
		for _, name := range []string{".git/hooks", ".git/config"} {
			if path, err := filepath.EvalSymlinks(filepath.Join(at, name)); err == nil {
				mounts = protect(mounts, path, readOnly)
			}
		}
	}
	mounts = makeRoom(mounts, at)
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(a.at) - len(b.at) })
	return mounts, nil
}

// protect restricts a path of the machine, if the sandbox would show it.
func protect(mounts []mount, path string, a access) []mount {
	outer := innermost(mounts, path)
	if outer.from != outer.at || outer.access > writable {
		return mounts
	}
	// A mount cannot be renamed, so making one of each folder on the way holds the path in place.
	for dir := filepath.Dir(path); outer.access == writable && len(dir) > len(outer.at) && exists(path); dir = filepath.Dir(dir) {
		mounts = append(mounts, mount{dir, dir, writable})
	}
	return append(mounts, mount{path, path, a})
}

// makeRoom lets a path that is gone be mounted on, in a read-only folder.
func makeRoom(mounts []mount, at string) []mount {
	dir := filepath.Dir(at)
	if exists(at) || innermost(mounts, dir).access != readOnly {
		return mounts
	}
	for !exists(dir) {
		dir = filepath.Dir(dir)
	}
	return append(slices.DeleteFunc(mounts, func(m mount) bool { return m.at == dir }), mount{dir, dir, rebuilt})
}

// innermost returns the mount that a path without links lies in.
func innermost(mounts []mount, path string) (found mount) {
	for _, m := range mounts {
		_, ok := realpath.Within(m.at, path)
		if ok && len(m.at) >= len(found.at) {
			found = m
		}
	}
	return found
}

// arguments spells the mounts for bwrap.
func arguments(mounts []mount) []string {
	var args, last []string
	for _, m := range mounts {
		switch {
		case m.access == readOnly:
			args = append(args, "--ro-bind", m.from, m.at)
		case m.access == writable:
			args = append(args, "--bind", m.from, m.at)
		case m.at == "/dev" || m.at == "/proc":
			args = append(args, "--"+m.at[1:], m.at)
		default:
			if info, err := os.Stat(m.at); err == nil && !info.IsDir() {
				args = append(args, "--ro-bind", os.DevNull, m.at)
			} else if err == nil {
				args = append(append(args, "--tmpfs", m.at), contents(m, mounts)...)
				last = append(last, "--remount-ro", m.at)
			}
		}
	}
	return append(args, last...)
}

// contents fills a rebuilt folder with what the real one holds.
func contents(m mount, mounts []mount) (args []string) {
	if m.access != rebuilt {
		return nil
	}
	entries, _ := os.ReadDir(m.from)
	for _, entry := range entries {
		path := filepath.Join(m.at, entry.Name())
		if target, err := os.Readlink(path); err == nil {
			args = append(args, "--symlink", target, path)
		} else if innermost(mounts, path) == m {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	return args
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
