package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"retake/harness"
	"retake/internal/checkpoint"
	"retake/internal/realpath"
	"retake/recordings"
)

// revisit takes up a stored session's workspace and model, where the user has
// named no other. Only if a person will see it does it go to another folder.
func (a *app) revisit(rec *recordings.Recording, watched bool) error {
	origin := rec.Session()
	if origin.Imported != "" {
		return nil
	}
	if a.directory == "" && origin.Workspace != "" && origin.Workspace != a.workspace {
		if _, err := os.Stat(origin.Workspace); err != nil {
			return usagef("session %s worked in %s, which is gone; name its new place with -C, or get its files with retake fork", rec.ID, origin.Workspace)
		}
		_, inside := realpath.Within(origin.Workspace, a.workspace)
		if !inside && !watched {
			return usagef("session %s worked in another folder; pass -C . to go on here, or -C %s to go on there", rec.ID, origin.Workspace)
		}
		if err := a.enter(origin.Workspace); err != nil {
			return err
		}
		if !inside {
			a.warnings = append(a.warnings, fmt.Sprintf("session %s goes on in its own folder, %s", rec.ID, a.workspace))
		}
	}
	if origin.Workspace != "" && origin.Workspace != a.workspace {
		a.warnings = append(a.warnings, fmt.Sprintf("session %s worked in %s, and goes on in %s", rec.ID, origin.Workspace, a.workspace))
	}
	// The log holds no address, and a conversation goes only where the user says.
	if was := rec.Info().Model; a.config.BaseURL+a.config.Provider != "" || strings.HasPrefix(was, replayPrefix) {
		a.config.Model = cmp.Or(a.config.Model, was)
	}
	return nil
}

// settleIn readies a session to go on in a folder other than the one that its
// log names. An empty folder gets the session's files.
func (a *app) settleIn(ctx context.Context, rec *recordings.Recording, o *harness.Options) error {
	origin := rec.Session()
	moved := origin.Workspace != "" && origin.Workspace != a.workspace
	if moved && origin.Imported == "" {
		o.Settings.System += fmt.Sprintf("\nThe workspace has moved from %s to %s. Use only the new path.\n", origin.Workspace, a.workspace)
	}
	state := rec.Timeline("").LastKnown()
	entries, err := os.ReadDir(a.workspace)
	if err != nil || len(entries) > 0 || state == nil || !moved && origin.Imported == "" {
		return err
	}
	folder := checkpoint.Copy{Store: checkpoint.Store{Dir: a.store.Dir}, Into: a.workspace}
	warnings, err := folder.Make(ctx, state)
	a.warnings = append(append(a.warnings, "the folder was empty, and now has the session's files"), warnings...)
	return inputFault(err)
}
