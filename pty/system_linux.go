package pty

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

func flushInput(fd int) { _ = unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }

// namelessFile returns a file in memory, so that no variable reaches a disk
// and nothing is left to clean up.
func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("retake", unix.MFD_CLOEXEC)
	if err != nil {
		return unlinkedFile()
	}
	return os.NewFile(uintptr(fd), "retake"), nil
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// numbered lists the entries of a folder whose names are numbers.
func numbered(path string) []int {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	var numbers []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func allProcesses() []int { return numbered("/proc") }

func isZombie(pid int) bool {
	stat, err := os.ReadFile(procPath(pid, "stat"))
	return err != nil || bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}

func (t shellTag) isOn(pid int) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == uint64(t)
}

func procList(pid int, name string) []string {
	data, _ := os.ReadFile(procPath(pid, name))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

func commandLine(pid int) []string { return procList(pid, "cmdline") }

// surroundings returns a process's directory and its environment at its start.
func surroundings(pid int) (dir string, environment []string) {
	dir, _ = os.Readlink(procPath(pid, "cwd"))
	return dir, procList(pid, "environ")
}

// renamed returns a process's directory, if dir does not name it. Taken says
// that dir names another. Both are as the process sees them, inside its sandbox.
func renamed(pid int, dir string) (now string, taken bool) {
	var here, named unix.Stat_t
	if unix.Stat(procPath(pid, "cwd"), &here) != nil || here.Nlink == 0 {
		return "", false
	}
	taken = unix.Stat(procPath(pid, "root")+dir, &named) == nil
	if taken && named.Dev == here.Dev && named.Ino == here.Ino {
		return "", false
	}
	now, _ = os.Readlink(procPath(pid, "cwd"))
	return now, taken
}

// groupActivity looks at the system call that each thread of a group is in.
func groupActivity(group int, terminal uint64) (doing activity) {
	for _, pid := range groupMembers(group) {
		for _, thread := range numbered(procPath(pid, "task")) {
			call, err := os.ReadFile(procPath(pid, "task/"+strconv.Itoa(thread)+"/syscall"))
			switch {
			case err != nil:
				// A thread that has just ended hides nothing.
				_, gone := os.Stat(procPath(pid, "task/"+strconv.Itoa(thread)))
				doing.hidden = doing.hidden || !errors.Is(gone, fs.ErrNotExist)
			case bytes.HasPrefix(call, []byte("running")):
				doing.busy = true
			case !doing.reading:
				doing.reading = slices.ContainsFunc(awaited(pid, string(call)), func(fd int) bool { return isTerminal(pid, fd, terminal) })
			}
		}
	}
	return doing
}

func isTerminal(pid, fd int, terminal uint64) bool {
	var stat unix.Stat_t
	if unix.Stat(procPath(pid, "fd/"+strconv.Itoa(fd)), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFCHR {
		return false
	}
	device := uint64(stat.Rdev)                             //nolint:unconvert // narrower on some processors
	return device == terminal || device == unix.Mkdev(5, 0) // the latter is /dev/tty
}

// awaited returns the descriptors whose input would end a system call, given
// as in /proc/PID/syscall.
func awaited(pid int, call string) []int {
	const most = 256 // programs open the terminal early, so it is among the first
	fields := strings.Fields(call)
	if len(fields) < 3 {
		return nil
	}
	number, _ := strconv.Atoi(fields[0])
	first, _ := strconv.ParseUint(fields[1], 0, 64)
	second, _ := strconv.ParseUint(fields[2], 0, 64)
	var fds []int
	switch modernCall(number) {
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_SPLICE:
		fds = append(fds, int(first))
	case unix.SYS_PSELECT6:
		count := min(first, most)
		for i, bits := range peek(pid, second, (count+7)/8) {
			for bit := range 8 {
				if bits>>bit&1 != 0 {
					fds = append(fds, 8*i+bit)
				}
			}
		}
	case unix.SYS_PPOLL:
		for entry := range slices.Chunk(peek(pid, first, 8*min(second, most)), 8) {
			if binary.NativeEndian.Uint16(entry[4:])&unix.POLLIN != 0 {
				fds = append(fds, int(binary.NativeEndian.Uint32(entry)))
			}
		}
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2:
		info, _ := os.ReadFile(procPath(pid, "fdinfo/"+strconv.Itoa(int(first))))
		for line := range strings.Lines(string(info)) {
			words := strings.Fields(line)
			if len(words) > 3 && words[0] == "tfd:" {
				fd, _ := strconv.Atoi(words[1])
				events, _ := strconv.ParseUint(words[3], 16, 32)
				if events&unix.EPOLLIN != 0 && fd < most {
					fds = append(fds, fd)
				}
			}
		}
	}
	return fds
}

// peek returns size bytes of a process's memory, or nil.
func peek(pid int, address, size uint64) []byte {
	memory, err := os.Open(procPath(pid, "mem"))
	if err != nil {
		return nil
	}
	defer memory.Close()
	data := make([]byte, size)
	if _, err := memory.ReadAt(data, int64(address)); err != nil {
		return nil
	}
	return data
}

// modernCall maps the calls that only x86-64 has to those that all processors have.
func modernCall(number int) int {
	if runtime.GOARCH == "amd64" {
		switch number {
		case 7:
			return unix.SYS_PPOLL
		case 23:
			return unix.SYS_PSELECT6
		case 232:
			return unix.SYS_EPOLL_PWAIT
		}
	}
	return number
}
