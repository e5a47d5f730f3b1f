package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"retake/tui"
)

func newBrowse(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "browse [WORD...]",
		Short: "Filter, preview, review, tag, compare and open sessions",
		Long: `Browse lists every session, with a preview. It starts with those that have
each WORD in their id, task, model, folder, outcome, tags, author or verdict.`,
		Example: "  retake browse failed '#job:nightly'",
		RunE: func(command *cobra.Command, words []string) error {
			if err := e.needTerminal("retake ls"); err != nil {
				return err
			}
			id, err := tui.Browse(command.Context(), e.screenOptions(command.Context(), e.setup), strings.Join(words, " "))
			if err != nil || id == "" {
				return err
			}
			return screen{e}.interact(command.Context(), visit{setup: e.setup, id: id})
		},
	}
	e.authorFlag(command)
	return command
}
