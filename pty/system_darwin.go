package pty

import (
	"os"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

func flushInput(fd int) {
	const readQueue = 1
	_ = unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, readQueue)
}

func namelessFile() (*os.File, error) { return unlinkedFile() }

func allProcesses() []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for _, process := range processes {
		if pid := int(process.Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

func isZombie(pid int) bool {
	const zombie = 5
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err != nil || process.Proc.P_stat == zombie
}

// Without cgo, macOS shows neither a process's limits, nor its surroundings,
// nor its system calls.

func (shellTag) isOn(int) bool { return false }

func surroundings(int) (dir string, environment []string) { return "", nil }

func renamed(int, string) (now string, taken bool) { return "", false }

func groupActivity(int, uint64) activity { return activity{hidden: true} }

// commandLine returns only the program's name.
func commandLine(pid int) []string {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return nil
	}
	return []string{unix.ByteSliceToString(process.Proc.P_comm[:])}
}
