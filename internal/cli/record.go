package cli

import "github.com/spf13/cobra"

func newRecord(e *env) *cobra.Command {
	var resume string
	command := &cobra.Command{
		Use:   "record [TASK]",
		Short: "Demonstrate a task yourself, in the shell",
		Long: `Record opens a shell and makes a step of each of your commands, with the calls
and observations that a model would have had. It needs no model.

A line that starts with # is the thought for the next step. f9 pauses the
recording. exit or ctrl+d ends it: the check runs, and you give the final answer
and the outcome.`,
		Example: `  retake record "fix the leap-year test" --check "go test ./..."
  retake record --resume last
  retake export last --format sft`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if err := e.needTerminal("ssh -t, or docker run -it, to get one"); err != nil {
				return err
			}
			v := visit{setup: e.setup, task: taskIn(args), record: true}
			if resume != "" {
				if v.id, err = e.sessions.id(resume, toResume); err != nil {
					return err
				}
			}
			return screen{e}.interact(command.Context(), v)
		},
	}
	e.flags.add(command)
	command.Flags().StringVar(&resume, "resume", "", "go on with this `SESSION`, as its demonstrator")
	_ = command.RegisterFlagCompletionFunc("resume", e.sessions.complete)
	return command
}
