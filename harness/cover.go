package harness

import (
	"context"

	"retake/internal/workspace/textfile"
	"retake/recordings"
)

// cover logs what a file tool is about to change, if the last checkpoint left
// that out as ignored. A rewind to any earlier step then finds it there.
func (c *snapshots) cover(ctx context.Context, call recordings.Call) error {
	for _, path := range call.Effects().Writes {
		if err := c.coverFile(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

func (c *snapshots) coverFile(ctx context.Context, path string) error {
	if c.workspace == nil {
		return nil
	}
	file, err := textfile.Workspace(c.toolbox.files).Open(path, true)
	if err != nil {
		return nil //nolint:nilerr // the tool tells the model
	}
	if parent := c.toolbox.parent; parent != nil {
		if err := parent.cover(ctx, file.Name); err != nil {
			return err
		}
	}
	return c.coverNamed(ctx, file.Name)
}

func (c *snapshots) coverNamed(ctx context.Context, name string) error {
	wider, err := c.workspace.Cover(ctx, c.latest, name)
	switch {
	case ctx.Err() != nil, err == nil && wider == nil:
		return nil
	case err != nil:
		return c.journal.notify(recordings.LevelWarning, "no checkpoint holds %q, so a rewind cannot undo this change to it: %v", name, err)
	}
	c.latest = wider
	return c.journal.record(recordings.Event{Author: recordings.Harness, Change: wider})
}

// canUndo reports whether a rewind could undo all that a call writes.
func (c *snapshots) canUndo(call recordings.Call) bool {
	if c.workspace == nil || c.latest == nil || c.complaint != "" {
		return false
	}
	for _, path := range call.Effects().Writes {
		file, err := textfile.Workspace(c.toolbox.files).Open(path, true)
		if err != nil || !c.workspace.CanUndo(c.latest, file.Name) {
			return false
		}
	}
	return true
}

// covered returns the files that go with an event of a branch, with the ignored ones
// that were covered only later. It has the next checkpoint hold their present state.
func (c *snapshots) covered(t *recordings.Timeline, at recordings.ID, state *recordings.Checkpoint) (_ *recordings.Checkpoint, err error) {
	for _, step := range t.Steps {
		for _, a := range step.Actions {
			if a.Result != nil && a.Call.Effects().Kind.ChangesFile() {
				c.workspace.Touch(a.Result.Path)
			}
		}
	}
	for _, e := range c.journal.log.Snapshot().Events {
		if e.Change != nil && e.Author == recordings.Harness && e.ID > at {
			if state, err = c.store.Fill(state, e.Change); err != nil {
				return nil, err
			}
		}
	}
	return state, nil
}
