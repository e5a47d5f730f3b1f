package socket

import (
	"context"
	"errors"

	"retake/harness"
	"retake/recordings"
)

// Reach returns the session that works on a recording's current branch: the one
// that is running, or else one with no model, in workspace.
func Reach(ctx context.Context, store recordings.Store, rec *recordings.Recording, workspace string) (_ harness.Client, leave func() error, _ error) {
	client, err := Dial(ctx, store, rec.ID, rec.Head())
	if !errors.Is(err, ErrNotRunning) {
		return client, client.Close, err
	}
	log, err := Join(store, rec.ID)
	if err != nil {
		return nil, nil, err
	}
	session, err := harness.Open(log, harness.Options{Workspace: workspace, Store: store.Dir})
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	return session, func() error { return errors.Join(session.Close(), log.Close()) }, nil
}
