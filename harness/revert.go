package harness

import (
	"context"
	"errors"
	"fmt"

	"retake/internal/workspace/review"
	"retake/recordings"
)

// Revert takes one hunk of the session's work out of the files, or one file's
// whole change, and tells the model. If the agent is at work, that happens
// before its next step. What has changed again since is refused.
type Revert struct {
	Part review.Part
	// Undo says that the part is an earlier revert.
	Undo bool
}

func (v Revert) do(_ context.Context, s *Session, _ *Result) error {
	return s.worker.between(func(ctx context.Context) error {
		return s.snapshots.revert(context.WithoutCancel(ctx), v) // an interrupt is meant for the agent
	})
}

func (c *snapshots) revert(ctx context.Context, v Revert) error {
	if err := errors.Join(c.workspaceExists(), c.settle()); err != nil {
		return err
	}
	c.appear(ctx)
	if err := c.rescan(ctx); err != nil {
		return fmt.Errorf("cannot save the present files, so nothing was reverted: %w", err)
	}
	if c.workspace == nil {
		return errors.New("no checkpoints are being taken of this workspace, so nothing can be reverted")
	}
	before := c.latest
	to, logged, err := review.Revert(c.store, before, v.Part)
	if err != nil {
		return err
	}
	plan, err := c.workspace.Plan(before, to)
	if err != nil {
		return err
	}
	kept, err := c.workspace.Restore(plan)
	if err != nil {
		return err
	}
	if len(kept) > 0 {
		return fmt.Errorf("%s changed just now, and was not reverted", kept[0])
	}
	now, err := c.workspace.Take(ctx, before)
	if err != nil {
		return err
	}
	now.Shell, now.Jobs, logged.Undo = before.Shell, before.Jobs, v.Undo
	c.latest = now
	change := *now
	change.Revert = logged
	return errors.Join(c.journal.record(recordings.Event{Author: recordings.Human, Change: &change}), c.journal.log.Sync())
}
