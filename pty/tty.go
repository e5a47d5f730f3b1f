package pty

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	creack "github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A tty is both ends of a pseudo-terminal. Once it is closed, its methods do
// nothing and return zero values.
type tty struct {
	master, slave *os.File
	device        uint64 // the slave's
	sane          unix.Termios
}

func openTTY(cols, rows int) (*tty, error) {
	blocking, slave, err := creack.Open()
	if err != nil {
		return nil, err
	}
	defer blocking.Close()
	// Deadlines need a descriptor that was non-blocking when Go first saw it.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		slave.Close()
		return nil, err
	}
	t := &tty{slave: slave}
	var stat unix.Stat_t
	err = errors.Join(unix.SetNonblock(fd, true), unix.Fstat(int(slave.Fd()), &stat))
	t.master, t.device = os.NewFile(uintptr(fd), "pty"), uint64(stat.Rdev) //nolint:unconvert // narrower on macOS
	if err != nil {
		t.close()
		return nil, err
	}
	t.change(func(modes *unix.Termios) {
		modes.Iflag = modes.Iflag&^unix.IXON | unix.IUTF8 // a stray ctrl+s would hold back our marks
		t.sane = *modes
	})
	t.resize(cols, rows)
	return t, nil
}

func control(file *os.File, use func(fd int)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { use(int(fd)) })
	}
}

func (t *tty) change(edit func(*unix.Termios)) {
	control(t.slave, func(fd int) {
		if modes, err := unix.IoctlGetTermios(fd, getTermios); err == nil {
			before := *modes
			edit(modes)
			if *modes != before {
				_ = unix.IoctlSetTermios(fd, setTermios, modes)
			}
		}
	})
}

// resetModes undoes whatever a command left behind, such as `stty raw`.
func (t *tty) resetModes() { t.change(func(modes *unix.Termios) { *modes = t.sane }) }

// lineModes is how the terminal treats what is typed.
type lineModes struct {
	canonical bool // programs get whole lines
	echo      bool
}

func (t *tty) modes() (m lineModes) {
	t.change(func(modes *unix.Termios) {
		m = lineModes{canonical: modes.Lflag&unix.ICANON != 0, echo: modes.Lflag&unix.ECHO != 0}
	})
	return m
}

// suspendProcessing stops the kernel from turning LF into CRLF, unless a
// program has set modes of its own.
func (t *tty) suspendProcessing() (suspended bool) {
	t.change(func(modes *unix.Termios) {
		suspended = *modes == t.sane
		if suspended {
			modes.Oflag &^= unix.OPOST
		}
	})
	return suspended
}

// resumeProcessing undoes suspendProcessing, unless a program has since made
// the terminal raw, and so wants none.
func (t *tty) resumeProcessing() {
	t.change(func(modes *unix.Termios) {
		if modes.Lflag&(unix.ICANON|unix.ISIG) != 0 {
			modes.Oflag |= unix.OPOST
		}
	})
}

func (t *tty) resize(cols, rows int) {
	control(t.master, func(fd int) {
		_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
	})
}

// foreground returns the process group that has the terminal, or 0.
func (t *tty) foreground() (group int) {
	control(t.master, func(fd int) { group, _ = unix.IoctlGetInt(fd, unix.TIOCGPGRP) })
	return group
}

// hasInput reports whether a program could read something that was typed.
func (t *tty) hasInput() bool { return readable(t.slave) }

// hasOutput reports whether something was printed that we have yet to read.
func (t *tty) hasOutput() bool { return readable(t.master) }

func readable(file *os.File) (has bool) {
	control(file, func(fd int) {
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(polled, 0)
		has = err == nil && polled[0].Revents&unix.POLLIN != 0
	})
	return has
}

func (t *tty) discardInput() { control(t.slave, flushInput) }

// send types data, and gives up if no program makes room for it in time.
func (t *tty) send(data []byte, patience time.Duration) error {
	for len(data) > 0 {
		_ = t.master.SetWriteDeadline(time.Now().Add(patience))
		n, err := t.master.Write(data)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			if n == 0 {
				return errors.New("the program is not reading its input")
			}
		} else if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

// leaveOpen leaves the terminal to a cat, which drains it until the last
// program has closed it. Otherwise their next write would fail.
func (t *tty) leaveOpen() {
	control(t.master, func(fd int) { _ = unix.SetNonblock(fd, false) })
	cat := exec.Command("cat")
	cat.Dir, cat.Stdin, cat.SysProcAttr = "/", t.master, &syscall.SysProcAttr{Setsid: true}
	if cat.Start() == nil {
		go func() { _ = cat.Wait() }()
	}
}

func (t *tty) close() {
	t.master.Close()
	t.slave.Close()
}

// unlinkedFile returns a temporary file that has no name.
func unlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "retake-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
