package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func newRm(e *env) *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "rm SESSION...",
		Short: "Delete sessions",
		Long: `Delete sessions with all their branches and sub-agents, for good. It asks first
if there is a terminal to ask on. Their checkpoints take space until
retake gc runs.`,
		Example: "  retake rm 7f3a 91c2 && retake gc",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			ids, err := e.sessions.ids(args, toAlter)
			if err != nil {
				return err
			}
			if err := e.confirm(yes || !isTerminal(e.stdin), fmt.Sprintf("Delete %s for good?", strings.Join(ids, ", "))); err != nil {
				return err
			}
			for _, id := range ids {
				if err := e.sessions.store.Remove(id); err != nil {
					return err
				}
				e.printf("deleted %s\n", id)
			}
			return nil
		},
	}
	yesFlag(command, &yes)
	return command
}
