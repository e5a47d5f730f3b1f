package cli

import (
	"io"

	"github.com/spf13/cobra"

	"retake/internal/context/compress"
	"retake/internal/llm"
	"retake/recordings"
)

type compressCmd struct {
	*env
	observation compress.Observation
	exitCode    int
	stats       bool
}

func newCompress(e *env) *cobra.Command {
	c := &compressCmd{env: e}
	command := &cobra.Command{
		Use:   "compress",
		Short: "Shorten a command's output as retake does for its model",
		Long: `Compress reads raw output on stdin and writes what a model would be sent. Errors,
rare lines and the final summary stay; each cut leaves a mark.`,
		Example: `  make 2>&1 | retake compress --command make --stats`,
		Args:    cobra.NoArgs,
		RunE:    c.run,
	}
	command.Flags().StringVar(&c.observation.Command, "command", "", "the `COMMAND` that wrote the output; what cat or git diff wrote is kept whole")
	command.Flags().IntVar(&c.exitCode, "exit-code", 0, "the command's `STATUS`; more is kept of a failure")
	command.Flags().BoolVar(&c.stats, "stats", false, "say on stderr what was saved, and by which reducers")
	e.flags.add(command, "compress", "context-window")
	reword(command, "context-window", "the model's window in `TOKENS` (default 128000)")
	return command
}

func (c *compressCmd) run(command *cobra.Command, _ []string) error {
	if isTerminal(c.stdin) {
		return usagef("compress is a filter; pipe output into it, as in: make 2>&1 | retake compress")
	}
	c.observation.Policy, c.observation.Window = compress.Policy(c.setup.Settings.Compress), c.setup.Settings.ContextWindow
	reducer := compress.NewReducer(c.observation)
	copied := make(chan error, 1)
	go func() { // a read of stdin cannot be interrupted
		_, err := io.Copy(reducer, c.stdin)
		copied <- err
	}()
	select {
	case <-command.Context().Done():
		return command.Context().Err()
	case err := <-copied:
		if err != nil {
			return usagef("cannot read stdin: %w", err)
		}
	}
	result := recordings.Result{State: recordings.Finished, ExitCode: &c.exitCode}
	reducer.Finish(&result)
	if _, err := c.stdout.WriteString(result.Sent); err != nil {
		return err
	}
	if c.stats {
		c.warn("%d → %d tokens; reducers: %v", result.RawTokens, llm.Tokens(len(result.Sent)), result.Reducers)
	}
	return nil
}
