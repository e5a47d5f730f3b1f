package harness

import (
	"context"

	"retake/internal/textfile"
	"retake/recordings"
)

// cover logs what a file tool is about to change, if the last checkpoint left
// that out as ignored. A rewind to any earlier step then finds it there.
func (s *Session) cover(ctx context.Context, call recordings.Call) error {
	c := &s.snapshots
	if c.workspace == nil || call.Tool != "write" && call.Tool != "edit" {
		return nil
	}
	file, err := textfile.Workspace(s.files).Open(call.Arg("path"), true)
	if err != nil {
		return nil //nolint:nilerr // the tool tells the model
	}
	wider, err := c.workspace.Cover(ctx, c.latest, file.Name)
	switch {
	case ctx.Err() != nil, err == nil && wider == nil:
		return nil
	case err != nil:
		return s.notify("warning", "no checkpoint holds %q, so a rewind cannot undo this change to it: %v", file.Name, err)
	}
	c.latest = wider
	return s.record(recordings.Event{Change: wider})
}
