package pty

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"retake/recordings"
)

// OpenJob returns a new shell for a command that is to run in the background,
// with the main one's directory and variables. Without a name, it is the first
// free one of job1, job2 and so on.
func (t *Terminals) OpenJob(name string) (*Shell, error) {
	name, err := t.vacate(name)
	if err != nil {
		return nil, err
	}
	return t.Get(name)
}

// MoveToJob gives the main shell, with the command that runs in it, a name as
// [Terminals.OpenJob] would. A new main shell takes its place, in the state
// from before that command.
func (t *Terminals) MoveToJob(name string) (*Shell, error) {
	name, err := t.vacate(name)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	moved := t.shells[0]
	main := t.newShell("", moved.changes())
	moved.mu.Lock()
	main.history = slices.Clone(moved.history)
	moved.mu.Unlock()
	t.shells = slices.Concat([]*Shell{main}, t.shells[1:], []*Shell{moved})
	moved.rename(name)
	return moved, nil
}

// vacate closes the shell that has a job's name, if there is one, and returns that name.
func (t *Terminals) vacate(name string) (string, error) {
	if name == "" {
		name = t.freeName()
	}
	if name == "" {
		return "", fmt.Errorf("%d terminals are in use, which is the limit; stop one of %q", maxTerminals, t.Names()[1:])
	}
	if err := checkName(name); err != nil {
		return "", err
	}
	if old := t.Find(name); old != nil {
		if old.Name() == "" {
			return "", errors.New("a job cannot have the main terminal")
		}
		t.mu.Lock()
		t.shells = slices.DeleteFunc(t.shells, func(s *Shell) bool { return s == old })
		t.mu.Unlock()
		old.close(false)
	}
	return name, nil
}

// freeName gives up output that nobody has read only when no other name is left.
func (t *Terminals) freeName() (unread string) {
	full := len(t.all()) >= maxTerminals
	for n := 1; n < maxTerminals; n++ {
		name := fmt.Sprint("job", n)
		shell := t.Find(name)
		if shell == nil {
			if !full {
				return name
			}
			continue
		}
		last := shell.last.Load()
		switch {
		case last == nil || !isClosed(last.done) || shell.hasJobs():
		case last.reported.Load():
			return name
		case unread == "":
			unread = name
		}
	}
	return unread
}

// SetJob marks the shell's latest command as one that runs in the background.
func (s *Shell) SetJob() { s.last.Load().background.Store(true) }

// IsJob reports whether it has that mark.
func (s *Shell) IsJob() bool {
	j := s.last.Load()
	return j != nil && j.background.Load()
}

// Release makes the calls that watch a command come back, with
// [Report.Released] set. It reports whether there was one.
func (t *Terminals) Release() (released bool) {
	for _, shell := range t.all() {
		if release := shell.release.Swap(nil); release != nil {
			close(*release)
			released = true
		}
	}
	return released
}

// releasable makes a call that [Terminals.Release] can end.
func (s *Shell) releasable(w watch, call func(watch) (Report, error)) (Report, error) {
	release := make(chan struct{})
	s.release.Store(&release)
	w.release = release
	report, err := call(w)
	report.Released = !s.release.CompareAndSwap(&release, nil) && report.Unfinished()
	return report, err
}

// Last returns how the shell's latest command stands, and a channel that
// closes when that has ended. The channel is nil if there has been none.
func (s *Shell) Last() (recordings.Job, <-chan struct{}) {
	j := s.last.Load()
	if j == nil {
		return recordings.Job{}, nil
	}
	last := recordings.Job{Terminal: s.Name(), Command: j.script, State: recordings.Running}
	switch {
	case !isClosed(j.done):
	case j.stopped.Load():
		last.State = recordings.Stopped
	default:
		last.State, last.ExitCode = recordings.Finished, j.status
	}
	return last, j.done
}

// Stop ends the running command, unless that ends by itself within the delay.
// Its output stays for the next [Shell.Wait].
func (s *Shell) Stop(ctx context.Context, delay time.Duration) {
	j := s.last.Load()
	if j == nil || isClosed(j.done) {
		return
	}
	select {
	case <-j.done:
	case <-ctx.Done():
	case <-time.After(delay):
		j.stopped.Store(true)
		s.current().interrupt(j)
	}
}

// rename moves the shell's output to another screen.
func (s *Shell) rename(name string) {
	p, j := s.current(), s.last.Load()
	if j == nil {
		s.name.Store(&name)
		return
	}
	p.output.move("moved to "+name, func() { s.name.Store(&name) })
	p.output.echo(j.script)
}

// move takes leave of one screen, and after change readies the next.
func (o *output) move(farewell string, change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endFlood()
	o.tap(recordings.Frame{Output: []byte(o.screen.reset() + o.freshLine() + "\x1b[2m[" + farewell + "]\x1b[m\r\n")})
	change()
	o.tap(recordings.Frame{Cols: o.screen.cols, Rows: o.screen.rows})
	o.last = '\n'
}
