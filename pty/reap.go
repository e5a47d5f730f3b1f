package pty

import (
	_ "embed"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"retake/internal/workspace/lifeline"

	"golang.org/x/sys/unix"
)

//go:embed watchdog.sh
var watchdogScript string

// A shellTag tells a shell's descendants from all other processes. It is their
// limit on file locks, which Linux no longer enforces, and which even a daemon
// keeps when it has shed its session, parent, descriptors and environment.
type shellTag uint64

func newShellTag() shellTag { return 1<<48 + rand.N[shellTag](1<<48) }

func (t shellTag) String() string { return strconv.FormatUint(uint64(t), 10) }

// startWatchdog has a shell and its jobs ended if this process dies without doing so.
func (p *process) startWatchdog() (*lifeline.Line, error) {
	files := []*os.File{p.tty.master, p.orders}
	return lifeline.New(watchdogScript, files, strconv.Itoa(p.cmd.Process.Pid), p.tag.String(), p.tty.slave.Name())
}

// members returns the live processes of the shell's session, and those that left it.
func (p *process) members() []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		session, err := unix.Getsid(pid)
		return err != nil || session != p.cmd.Process.Pid && !p.tag.isOn(pid) || isZombie(pid)
	})
}

// HasJobs reports whether any program that a command started still runs.
func (t *Terminals) HasJobs() bool { return slices.ContainsFunc(t.all(), (*Shell).hasJobs) }

func (s *Shell) hasJobs() bool {
	p := s.current()
	return p != nil && !isClosed(p.gone) && len(p.jobs()) > 0
}

// jobs returns the members that commands started.
func (p *process) jobs() []int {
	return slices.DeleteFunc(p.members(), func(pid int) bool { return slices.Contains(p.core, pid) })
}

func groupMembers(group int) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		its, err := unix.Getpgid(pid)
		return err != nil || its != group || isZombie(pid)
	})
}

func (p *process) stopJobs() []string {
	if isClosed(p.gone) {
		return nil
	}
	j := p.running()
	if j != nil && j.internal {
		p.interrupt(j)
	}
	var names []string
	for _, pid := range p.jobs() {
		names = append(names, strings.Join(commandLine(pid), " "))
	}
	if j != nil {
		p.interrupt(j)
	}
	terminate(p.jobs)
	return names
}

// terminate asks the listed processes to end, and kills those that will not.
func terminate(list func() []int) {
	pids := list()
	signalAll(pids, syscall.SIGTERM)
	signalAll(pids, syscall.SIGCONT)
	for start, pause := time.Now(), time.Millisecond; len(pids) > 0 && time.Since(start) < 3*grace; pause = min(2*pause, glance) {
		time.Sleep(pause)
		pids = list()
		if time.Since(start) > grace {
			signalAll(pids, syscall.SIGKILL)
		}
	}
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have ended by itself
	}
}
