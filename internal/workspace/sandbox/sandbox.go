// Package sandbox confines the shell, with bubblewrap, and the file tools to
// one view of the machine. In it only the workspace and a private temporary
// folder can be written, credentials are hidden, and there is no network.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"retake/internal/secrets/redact"
)

// Options says what a sandbox lets through.
type Options struct {
	Workspace string
	// MountAt, if set, is where the workspace appears. A scratch copy uses it
	// to stand in for the original, which need not exist any more.
	MountAt string
	// Start, if set, leads from the workspace down to where commands start.
	Start   string
	Network bool
	// Hide lists paths that cannot be read, besides the usual credentials.
	Hide []string
	// Env names the secret variables that commands keep.
	Env []string
}

// A Sandbox is a view of the machine. All that run in it share its temporary folder.
type Sandbox struct {
	argv    []string
	mounts  []mount
	tmp     *temporary
	kept    []string
	network *network // nil unless its shells share a private one
}

// isolation is what every sandbox asks of the kernel. It has no --new-session,
// which would end job control; the only terminal within reach is the shell's own.
var isolation = []string{"--unshare-pid", "--unshare-ipc", "--unshare-uts", "--die-with-parent", "--cap-drop", "ALL"}

// Available returns why no sandbox can run here, or nil if one can.
func Available() error {
	_, err := bubblewrap()
	return err
}

var bubblewrap = sync.OnceValues(probe)

func probe() (path string, err error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("the sandbox needs Linux; elsewhere, run retake in a container or a virtual machine")
	}
	if path, err = exec.LookPath("bwrap"); err != nil {
		return "", errors.New("the sandbox needs bwrap; install the bubblewrap package")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	args := slices.Concat(isolation, []string{"--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", path, "--version"})
	if said, err := exec.CommandContext(ctx, path, args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("the sandbox cannot start (%w: %s); allow unprivileged user namespaces, or on Ubuntu give bwrap an AppArmor profile",
			err, bytes.TrimSpace(said))
	}
	return path, nil
}

// New prepares a sandbox. It fails where none is [Available].
func New(o Options) (*Sandbox, error) {
	bwrap, err := bubblewrap()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{kept: o.Env}
	if s.tmp, err = newTemporary(); err != nil {
		return nil, err
	}
	if s.mounts, err = plan(o, s.tmp.dir); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.argv = slices.Concat([]string{bwrap}, isolation, arguments(s.mounts))
	if !o.Network {
		s.cutOff(bwrap)
	}
	if o.MountAt != "" || o.Start != "" {
		s.argv = append(s.argv, descend(o)...)
	}
	// Compilers fail outright if they cannot write their caches.
	s.argv = append(s.argv, "--setenv", "TMPDIR", "/tmp", "--setenv", "XDG_CACHE_HOME", "/tmp/.cache", "--unsetenv", "GOCACHE", "--")
	return s, nil
}

// cutOff takes the network away. Where the shells cannot share a loopback, each has its own.
func (s *Sandbox) cutOff(bwrap string) {
	shared, err := newNetwork(bwrap)
	if err != nil {
		s.argv = append(s.argv, "--unshare-net")
		return
	}
	s.network, s.argv = shared, slices.Concat(shared.enter, s.argv)
}

// descend returns the arguments that lead to where commands start. Each folder on
// the way becomes a mount, which cannot be renamed. A link in its place would
// lead whoever uses the folder from outside to anywhere.
func descend(o Options) (args []string) {
	from, at := o.Workspace, cmp.Or(o.MountAt, o.Workspace)
	for name := range strings.FieldsFuncSeq(o.Start, func(r rune) bool { return r == '/' }) {
		from, at = filepath.Join(from, name), filepath.Join(at, name)
		args = append(args, "--bind", from, at)
	}
	return append(args, "--chdir", at)
}

// Wrap returns the command that runs argv in the sandbox.
func (s *Sandbox) Wrap(argv []string) []string { return slices.Concat(s.argv, argv) }

// Environ returns env less the secret variables that were not named. Bubblewrap
// must start with it, as its own environment can be read from inside.
func (s *Sandbox) Environ(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return redact.SecretVariable(variable) && !slices.Contains(s.kept, name)
	})
}

// Close removes the temporary folder and the network.
func (s *Sandbox) Close() error {
	if s.network != nil {
		s.network.close()
	}
	return s.tmp.remove()
}
