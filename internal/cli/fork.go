package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"retake/internal/lab/experiment"
	"retake/recordings"
)

func init() { register(groupDebug, (*app).forkCommand) }

func (a *app) forkCommand() *cobra.Command {
	var at int
	var branch, into string
	command := &cobra.Command{
		Use:   "fork SESSION --at N --into DIR",
		Short: "Go on from a step in a new folder, as a new session",
		Long: `Fork makes a folder with the files as they were just after step N, and a session
that goes on from there. The folder gets the ignored files too, and a git
repository of its own. It prints the new session's id.`,
		Example:           "  retake resume $(retake fork last --at 3 --into ../other-way)",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, args []string) error {
			rec, t, err := a.checkpointed(args[0], branch)
			if err != nil {
				return err
			}
			a.pointToAttempts(rec, branch)
			if !command.Flags().Changed("at") {
				at = t.Last().N
			}
			id, err := a.fork(command.Context(), rec, branch, at, into, func(text string) { a.warn("%s", text) })
			if err != nil {
				return err
			}
			a.printf("%s\n", id)
			return nil
		},
	}
	flags := command.Flags()
	flags.IntVar(&at, "at", 0, "start just after step `N` (default: the last)")
	flags.StringVar(&into, "into", "", "the new or empty `DIR`")
	flags.StringVar(&branch, "branch", "", "fork this `BRANCH` (default: the current one)")
	acceptYes(command)
	_ = command.MarkFlagRequired("into")
	_ = command.MarkFlagDirname("into")
	return command
}

// fork returns the new session's id. Warn, which may be nil, is told what the folder lacks.
func (a *app) fork(ctx context.Context, rec *recordings.Recording, branch string, at int, into string, warn func(string)) (string, error) {
	t := rec.Timeline(branch)
	if last := t.Last().N; at < 0 || at > last {
		return "", usagef("there is no step %d: branch %s has steps 0 to %d", at, t.Branch, last)
	}
	into, err := filepath.Abs(into)
	if err != nil {
		return "", err
	}
	origin := rec.Session()
	lab := experiment.Lab{Store: a.store.Dir, Origin: origin.Workspace, Source: a.source(origin), Say: warn}
	id, err := lab.Fork(ctx, rec, t.Steps[at], into)
	return id, inputFault(err)
}

// acceptYes lets a script pass --yes to a command that has nothing to ask.
func acceptYes(command *cobra.Command) {
	command.Flags().BoolP("yes", "y", false, "do not ask")
	_ = command.Flags().MarkHidden("yes")
}
