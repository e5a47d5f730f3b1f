package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"retake/harness/agent"
	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// revisit takes up a stored session's workspace and model, where the user has
// named no other. Only if a person will see it does it go to another folder.
func (a *app) revisit(rec *recordings.Recording, watched bool) error {
	origin := rec.Session()
	if origin.Imported != "" {
		return nil
	}
	if a.directory == "" && origin.Workspace != "" && origin.Workspace != a.Workspace {
		if _, err := os.Stat(origin.Workspace); err != nil {
			return usagef("session %s worked in %s, which is gone; name its new place with -C, or get its files with retake fork", rec.ID, origin.Workspace)
		}
		_, inside := realpath.Within(origin.Workspace, a.Workspace)
		if !inside && !watched {
			return usagef("session %s worked in another folder; pass -C . to go on here, or -C %s to go on there", rec.ID, origin.Workspace)
		}
		if err := a.enter(origin.Workspace); err != nil {
			return err
		}
		if !inside {
			a.Warnings = append(a.Warnings, fmt.Sprintf("session %s goes on in its own folder, %s", rec.ID, a.Workspace))
		}
	}
	if origin.Workspace != "" && origin.Workspace != a.Workspace {
		a.Warnings = append(a.Warnings, fmt.Sprintf("session %s worked in %s, and goes on in %s", rec.ID, origin.Workspace, a.Workspace))
	}
	// The log holds no address, and a conversation goes only where the user says.
	if was := rec.Info().Model; a.Settings.BaseURL+a.Settings.Provider != "" || strings.HasPrefix(was, agent.ReplayPrefix) {
		a.Settings.Model = cmp.Or(a.Settings.Model, was)
	}
	return nil
}

// open resumes the stored session with this id, in its own workspace, or starts one if the id is empty.
func (a *app) open(ctx context.Context, id string) (*agent.Agent, error) {
	if id == "" {
		return a.Start(ctx)
	}
	log, err := a.store.Resume(id)
	if err != nil {
		return nil, err
	}
	if err := a.revisit(log.Snapshot(), !a.Unattended); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	resumed, err := a.Resume(ctx, log)
	return resumed, inputFault(err)
}
