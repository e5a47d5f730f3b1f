// Package lifeline cleans up after this process however it ends, even by kill -9.
package lifeline

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// A Line is a sleeping sh that reads a pipe from this process, and runs a
// script once that closes.
type Line struct {
	sh   *exec.Cmd
	pipe io.Closer
}

// New starts a line. The script gets the files from descriptor 3 on, and the arguments from $1 on.
func New(script string, files []*os.File, arguments ...string) (l *Line, err error) {
	l = &Line{sh: exec.Command("/bin/sh", append([]string{"-c", "read -r _\n" + script, "retake-lifeline"}, arguments...)...)}
	l.sh.ExtraFiles = files
	// The user's PATH may lead into the workspace, where a sandboxed agent writes.
	l.sh.Dir, l.sh.Env = "/", []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}
	l.sh.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's signals
	if l.pipe, err = l.sh.StdinPipe(); err != nil {
		return nil, err
	} else if err := l.sh.Start(); err != nil {
		return nil, err
	}
	return l, nil
}

// Group starts a line that ends a process group. If it cannot, it ends the group at once.
func Group(leader int) (*Line, error) {
	l, err := New(`kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"`, nil, strconv.Itoa(leader))
	if err != nil {
		_ = syscall.Kill(-leader, syscall.SIGKILL)
	}
	return l, err
}

// Cut runs the script now, and waits for it.
func (l *Line) Cut() error { return errors.Join(l.pipe.Close(), l.sh.Wait()) }

// Dismiss ends the line without running the script. The line may be nil.
func (l *Line) Dismiss() {
	if l != nil {
		_ = l.sh.Process.Kill()
		_ = l.sh.Wait()
	}
}
