package harness

import (
	"context"

	"retake/recordings"
)

// Repeated logs that the files have just been changed from outside, as they were
// by an event of another branch. It is for reruns.
func (s *Session) Repeated(ctx context.Context, change *recordings.Event) error {
	return s.worker.exclusively(ctx, func(ctx context.Context) error {
		c := s.snapshots
		err := c.settle()
		if err != nil || c.workspace == nil {
			return err
		}
		now, err := c.workspace.Take(ctx, c.latest)
		if err != nil {
			return err
		}
		now.Shell, now.Jobs, now.Revert, now.Repeats = c.latest.Shell, c.latest.Jobs, change.Change.Revert, change.ID
		c.latest = now
		return s.journal.record(recordings.Event{Author: change.Author, Change: now})
	})
}

// savePresent logs the files as they are, before a rewind, and returns the branch
// that has them. The files that a rebase left in the workspace are not the new branch's.
func (s *Session) savePresent(ctx context.Context) (present *recordings.Checkpoint, branch string, err error) {
	c := s.snapshots
	if err := c.settle(); err != nil {
		return nil, "", err
	}
	own, rec := s.journal.timeline, s.journal.log.Snapshot()
	if s.options.Branch == "" && own.Branch == rec.Head() && own.Branch != rec.InWorkspace() {
		defer func(latest *recordings.Checkpoint) { s.journal.timeline, c.latest = own, latest }(c.latest)
		s.journal.timeline = rec.Timeline(rec.InWorkspace())
		c.latest = s.journal.timeline.LastKnown()
	}
	err = c.rescan(ctx)
	return c.latest, s.journal.timeline.Branch, err
}
