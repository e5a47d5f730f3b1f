// Package cli is retake's command line. Each command has a file of its own.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"retake/internal/release"

	"github.com/spf13/cobra"
)

// The groups of the help page.
const (
	groupWork   = "work"
	groupLook   = "look"
	groupDebug  = "debug"
	groupData   = "data"
	groupUpkeep = "upkeep"
)

var commands = map[string][]func(*app) *cobra.Command{}

// register adds a command to a group.
func register(group string, command func(*app) *cobra.Command) {
	commands[group] = append(commands[group], command)
}

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	// A closed stdout must be an error that a command sees, or its session would end unsaved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	command, err := a.rootCommand().ExecuteContextC(ctx)
	if err != nil && !a.started {
		err = usagef("%w; see %s --help", err, command.CommandPath())
	}
	return a.exit(ctx, err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "retake [TASK]",
		Short: "A coding agent that you can stop, inspect, rewind and branch",
		Long: `retake runs a coding agent in a real shell, and records every step, so that
you can stop it, look inside, go back (files too) and try again.

With no command, it opens the interface in the current folder.`,
		Example: `  retake demo                            see it work; needs no key
  retake "fix the failing test"          open the interface on a task
  retake run "fix it" --mode auto --check "go test ./..."
  retake rewind last --to 3              put the files back to step 3`,
		Version:           release.Version(),
		Args:              cobra.ArbitraryArgs,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return a.start(command) },
		RunE:              a.runRoot,
	}
	root.PersistentFlags().StringVarP(&a.directory, "directory", "C", "", "work in `DIR`")
	a.sessionFlags(root)
	for _, group := range []*cobra.Group{
		{ID: groupWork, Title: "Work:"},
		{ID: groupLook, Title: "Look at recordings:"},
		{ID: groupDebug, Title: "Go back and try again:"},
		{ID: groupData, Title: "Share and learn:"},
		{ID: groupUpkeep, Title: "Upkeep:"},
	} {
		root.AddGroup(group)
		for _, build := range commands[group.ID] {
			command := build(a)
			command.GroupID = group.ID
			root.AddCommand(command)
		}
	}
	root.SetHelpCommandGroupID(groupUpkeep)
	root.SetCompletionCommandGroupID(groupUpkeep)
	return root
}
