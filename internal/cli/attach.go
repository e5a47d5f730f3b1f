package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"retake/internal/connect/socket"
	"retake/recordings"
	"retake/tui"
)

func init() { register(groupWork, (*app).attachCommand) }

func (a *app) attachCommand() *cobra.Command {
	var branch string
	command := &cobra.Command{
		Use:   "attach [SESSION]",
		Short: "Open the interface on a session that runs elsewhere",
		Long: `Attach opens the interface on a run, an attempt of a try, or a session in another
terminal: by default, the newest that is running, this folder's first. You can
pause, edit, take over and rewind it. When you leave, it goes on.

A session that has finished opens as a replay.`,
		Example:           "  retake attach\n  retake attach 7f3a --branch b3",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = []string{a.newestRunning()}
			}
			rec, err := a.readBranch(args[0], branch)
			if err != nil {
				return err
			}
			return a.attach(command.Context(), rec, branch)
		},
	}
	command.Flags().StringVar(&branch, "branch", "", "attach to the attempt on this `BRANCH`")
	return command
}

// newestRunning names a running session, or else the last.
func (a *app) newestRunning() string {
	running := socket.Running(a.store)
	infos, _ := a.store.List() // reading "last" reports the failure
	infos = slices.DeleteFunc(infos, func(info recordings.Info) bool { return !running[info.ID] })
	if len(infos) == 0 {
		return "last"
	}
	here := slices.IndexFunc(infos, func(info recordings.Info) bool { return info.Workspace == a.Workspace })
	return infos[max(0, here)].ID
}

func (a *app) attach(ctx context.Context, rec *recordings.Recording, branch string) error {
	if err := a.needTerminal("retake show, or ssh -t"); err != nil {
		return err
	}
	client, err := socket.Dial(ctx, a.store, rec.ID, branch)
	if errors.Is(err, socket.ErrNotRunning) {
		rec.Warnings = append(rec.Warnings, fmt.Sprintf("%v, so this is its replay", err))
		return a.replay(ctx, rec)
	}
	if err != nil {
		return err
	}
	defer client.Close()
	o := a.screenOptions()
	o.Session, o.Attached, o.Fork = client, true, a.forker(rec.ID, rec.Session().Workspace)
	return tui.Run(ctx, o)
}
