package wrap

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"retake/internal/lazy"
	"retake/internal/workspace/lifeline"
)

// sane undoes what an agent that was killed may have left on: the other screen, a
// hidden cursor, and reports of the mouse, the focus, pastes and keys.
const sane = "\x1b[?1047l\x1b[?1000;1002;1003;1004;1006;2004;2026l\x1b[<u\x1b[>4m" + ansi.ResetStyle + ansi.ShowCursor

// A terminal is the agent's pty, joined to the person's.
type terminal struct {
	command Command
	agent   *os.Process
	master  *os.File
	saved   *term.State
	line    *lifeline.Line
	resized chan os.Signal
	drained chan struct{}
}

func startOnTerminal(cmd *exec.Cmd, c Command) (_ *terminal, err error) {
	t := &terminal{command: c, resized: make(chan os.Signal, 1), drained: make(chan struct{})}
	cmd.Stdin, cmd.Stdout = nil, nil
	if term.IsTerminal(int(c.Stderr.Fd())) {
		cmd.Stderr = nil
	}
	size, _ := pty.GetsizeFull(c.Stdout) // without one, the pty has none either
	if t.master, err = pty.StartWithSize(cmd, size); err != nil {
		return nil, err
	}
	t.agent, t.line = cmd.Process, mendAfterKill(c)
	t.saved, _ = term.MakeRaw(int(c.Stdin.Fd())) // if it fails, keys arrive by the line
	signal.Notify(t.resized, syscall.SIGWINCH)
	go func() {
		for range t.resized {
			_ = pty.InheritSize(c.Stdout, t.master)
		}
	}()
	go t.passKeys(int32(c.Stdin.Fd()))
	go func() {
		defer close(t.drained)
		_, _ = io.Copy(c.typist.watch(c.Stdout, t.master), t.master)
	}()
	return t, nil
}

// passKeys reads only when there is something to read, so that it takes no key once the agent has ended.
func (t *terminal) passKeys(stdin int32) {
	keys := make([]byte, 4096)
	for {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: stdin, Events: unix.POLLIN}}, 100)
		select {
		case <-t.drained:
			return
		default:
		}
		if ready < 1 {
			continue
		}
		n, err := t.command.Stdin.Read(keys)
		if err != nil {
			return
		}
		t.command.heard()
		_, _ = t.master.Write(keys[:n])
		if suspendKey().Match(keys[:n]) {
			go t.wake()
		}
	}
}

// suspendKey matches Ctrl-Z: plain, and as kitty and xterm report it.
var suspendKey = lazy.Regexp(`\x1a|\x1b\[122[:\d]*;(5|69|133|197)(:1)?u|\x1b\[27;5;122~`)

// wake continues an agent that has suspended itself. Its terminal has no shell to do that, so it would wait for ever.
func (t *terminal) wake() {
	select {
	case <-t.drained:
	case <-time.After(time.Second):
		_ = syscall.Kill(-t.agent.Pid, syscall.SIGCONT) // it may have ended
	}
}

// mendAfterKill puts the person's terminal right if this process is killed. It returns nil if it cannot.
func mendAfterKill(c Command) *lifeline.Line {
	ask := exec.Command("stty", "-g")
	ask.Stdin = c.Stdin
	modes, err := ask.Output()
	if err != nil {
		return nil
	}
	line, _ := lifeline.New(`stty "$1" <&3; printf %s "$2" >&4`, []*os.File{c.Stdin, c.Stdout}, strings.TrimSpace(string(modes)), sane)
	return line
}

// close gives the terminal back. It may be nil.
func (t *terminal) close(killed bool) (err error) {
	if t == nil {
		return nil
	}
	select {
	case <-t.drained:
	case <-time.After(time.Second): // a process that the agent left running holds the pty
	}
	signal.Stop(t.resized)
	close(t.resized)
	if killed {
		_, _ = io.WriteString(t.command.Stdout, sane)
	}
	if t.saved != nil {
		err = term.Restore(int(t.command.Stdin.Fd()), t.saved)
	}
	t.line.Dismiss()
	return errors.Join(err, t.master.Close())
}
