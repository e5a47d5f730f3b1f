package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// A network is a loopback, with no way out, that a sandbox's shells share: a
// server in one terminal must answer a command in another.
type network struct {
	namespaces []*os.File // which last as long as these are open
	enter      []string   // the command that runs another in them
}

// newNetwork has bubblewrap make the namespaces, and tries the way in.
func newNetwork(bwrap string) (_ *network, err error) {
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		return nil, err
	}
	kinds := []string{"net"}
	if os.Geteuid() != 0 {
		kinds = append(kinds, "user")
	}
	maker := exec.Command(bwrap, "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read -r _")
	maker.Env = []string{}
	hold, err := maker.StdinPipe()
	if err != nil {
		return nil, err
	}
	said, err := maker.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := maker.Start(); err != nil {
		return nil, err
	}
	n := &network{enter: []string{nsenter, "--preserve-credentials"}}
	defer func() {
		hold.Close()
		_ = maker.Wait()
		if err != nil {
			n.close()
		}
	}()
	var pid int
	if _, err := fmt.Fscan(said, &pid); err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/%s", pid, kind))
		if err != nil {
			return nil, err
		}
		n.namespaces = append(n.namespaces, namespace)
		n.enter = append(n.enter, fmt.Sprintf("--%s=/proc/%d/fd/%d", kind, os.Getpid(), namespace.Fd()))
	}
	if isOwnNetwork(n.namespaces[0]) {
		return nil, errors.New("the new network is this machine's")
	}
	trial := slices.Concat(n.enter, []string{bwrap}, isolation, []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", bwrap, "--version"})
	return n, exec.Command(trial[0], trial[1:]...).Run()
}

// isOwnNetwork is true if there is any doubt.
func isOwnNetwork(namespace *os.File) bool {
	its, err := namespace.Stat()
	own, ownErr := os.Stat("/proc/self/ns/net")
	return err != nil || ownErr != nil || os.SameFile(its, own)
}

func (n *network) close() {
	for _, namespace := range n.namespaces {
		namespace.Close()
	}
}
