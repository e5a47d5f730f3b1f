package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"retake/internal/checkpoint"
	"retake/internal/realpath"
	"retake/recordings"
)

// snapshots takes checkpoints while the model thinks. Its fields belong to the
// job while there is one, and to the work once [Session.settle] has returned.
type snapshots struct {
	store     checkpoint.Store
	workspace *checkpoint.Workspace  // nil if no checkpoints are taken
	latest    *recordings.Checkpoint // the last known state
	job       chan error
	complaint string // the last failure that the person was told of
}

func (c *snapshots) close() error {
	if c.workspace == nil {
		return nil
	}
	return c.workspace.Close()
}

// begin readies a turn, or a person's time at the shell.
func (s *Session) begin(ctx context.Context) error {
	s.set(func(status *Status) { status.Unsaved = "" })
	if err := s.workspaceExists(); err != nil {
		return err
	}
	for _, warning := range s.warnings {
		if err := s.notify("warning", "%s", warning); err != nil {
			return err
		}
	}
	s.warnings = nil
	if err := errors.Join(s.settle(), s.abandon(s.timeline.Last(), "retake stopped")); err != nil {
		return err
	}
	if s.timeline.Last().N > 0 || s.snapshots.latest != nil {
		return s.scan(ctx)
	}
	// The first request need not wait for the first checkpoint.
	start := s.timeline.Steps[0].Event.ID
	s.inBackground(func() error { return s.snapshot(start, nil) })
	return nil
}

func (s *Session) workspaceExists() error {
	if stat, err := os.Stat(s.options.Workspace); err != nil || !stat.IsDir() {
		return fmt.Errorf("the workspace %s is gone; put it back, or get its files from a checkpoint with retake fork", s.options.Workspace)
	}
	return nil
}

// restoreShell has the shell go on from a checkpoint, which may be nil.
func (s *Session) restoreShell(at *recordings.Checkpoint) error {
	c := &s.snapshots
	var state []byte
	if at != nil && at.Shell != "" && c.workspace != nil && s.trusted() {
		var err error
		if state, err = c.store.Get(at.Shell); err != nil {
			s.warnings = append(s.warnings, fmt.Sprintf("the shell starts afresh: %v", err))
		}
	}
	recorded, present := s.roots()
	return s.terminals.Restore(state, recorded, present)
}

// roots returns the folder that the log speaks of, and the one that the shell
// has in its place. A copy of a workspace brings its whole repository along.
func (s *Session) roots() (recorded, present string) {
	recorded, present = s.origin.Workspace, s.shell.Dir
	if recorded == present {
		return recorded, present
	}
	prefix := checkpoint.Prefix(present, recorded)
	return checkpoint.Above(recorded, prefix), checkpoint.Above(present, prefix)
}

// checkpoint starts the checkpoint of a step that is over.
func (s *Session) checkpoint(step *recordings.Step) error {
	err := s.settle()
	if c := &s.snapshots; c.workspace != nil && c.latest != nil && c.complaint == "" && !mayHaveChanged(step) {
		same := recordings.Checkpoint{Tree: c.latest.Tree, Shell: c.latest.Shell, Git: c.latest.Git}
		_, attachErr := s.attach(recordings.Event{Parent: step.Event.ID, Checkpoint: &same})
		return errors.Join(err, attachErr)
	}
	shell := s.terminals.State()
	s.inBackground(func() error { return s.snapshot(step.Event.ID, shell) })
	return errors.Join(err, s.workspaceExists())
}

func mayHaveChanged(step *recordings.Step) bool {
	return slices.ContainsFunc(step.Actions, func(a *recordings.Action) bool {
		return a.Started != nil && a.Call.Tool != "read" && a.Call.Tool != "recall"
	})
}

func (s *Session) inBackground(job func() error) {
	done := make(chan error, 1)
	s.snapshots.job = done
	go func() { done <- shielded(job) }()
}

// settle waits for the checkpoint under way.
func (s *Session) settle() (err error) {
	if job := s.snapshots.job; job != nil {
		s.snapshots.job, err = nil, <-job
	}
	s.absorb()
	if failed, ok := errors.AsType[uncovered](err); ok {
		return s.complain(failed)
	}
	return err
}

// uncovered is a checkpoint's failure, which costs a rewind and not the turn.
type uncovered struct{ error }

func (s *Session) complain(failed uncovered) error {
	if errors.Is(failed.error, checkpoint.ErrTooLarge) {
		_ = s.snapshots.close()
		s.snapshots.workspace = nil // it would fail, slowly, at every step
	}
	cause := failed.error
	if onPath, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = onPath.Err // a full disk fails on another path each time
	}
	if s.snapshots.complaint == cause.Error() {
		return nil
	}
	s.snapshots.complaint = cause.Error()
	return s.notify("warning", "no checkpoint was taken, so files cannot be rewound to here: %v", failed.error)
}

// snapshot takes a checkpoint and attaches it to a step.
func (s *Session) snapshot(step recordings.ID, shell []byte) error {
	c := &s.snapshots
	if c.workspace == nil {
		return nil
	}
	now, err := c.workspace.Take(context.Background(), c.latest)
	if err == nil && len(shell) > 0 {
		// A state speaks of the session's own workspace, even if it arose in a copy.
		recorded, present := s.roots()
		state := realpath.Replace(string(shell), []string{present}, cmp.Or(recorded, present))
		now.Shell, err = c.store.Put([]byte(s.secrets.Text(state)))
	}
	if err != nil {
		return uncovered{err}
	}
	c.latest, c.complaint = now, ""
	_, err = s.attach(recordings.Event{Parent: step, Checkpoint: now})
	return err
}

// scan logs what has changed since the last checkpoint, outside any step.
func (s *Session) scan(ctx context.Context) error {
	err := s.rescan(ctx)
	if failed, ok := errors.AsType[uncovered](err); ok {
		return s.complain(failed)
	}
	return err
}

func (s *Session) rescan(ctx context.Context) error {
	c := &s.snapshots
	if err := s.settle(); err != nil || c.workspace == nil {
		return err
	}
	now, err := c.workspace.Take(ctx, c.latest)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return uncovered{err}
	}
	was := c.latest
	if was != nil {
		now.Shell = was.Shell
	}
	if lost := s.timeline.State() == nil && !s.stepping; lost || was == nil || !checkpoint.Alike(was, now) {
		if err := s.record(recordings.Event{Author: recordings.Human, Change: now}); err != nil {
			return err
		}
	}
	c.latest, c.complaint = now, ""
	return nil
}
