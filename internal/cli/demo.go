package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/config"
	"retake/internal/llm"
	"retake/recordings/examples"
)

const demoModelName = agent.ReplayPrefix + "demo"

const demoNotice = "demo: the replies are a model-written recording; the shell, the tools and the files are real"

func newDemo(e *env) *cobra.Command {
	var wrapped bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch an agent fix a bug; needs no key",
		Long: `Demo unpacks a small project with a bug into a temporary folder, and fixes it.
The loop, the shell and the tools are real. Only the model's replies come from
a recording, so it needs no key and no network.`,
		Example: "  retake demo\n  retake demo --wrap",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			v, err := demoVisit(e.setup)
			if err != nil {
				return err
			}
			if wrapped {
				return wrapDemo(command.Context(), e, v.setup)
			}
			if e.interactive() {
				return screen{e}.interact(command.Context(), v)
			}
			v.setup.Settings.Mode = string(harness.ModeAuto)
			run := runCmd{env: e, task: v.task}
			if err := run.work(command.Context(), v.setup); err != nil {
				return err
			}
			e.warn("the project is in %s; to go back from here: retake -C %[1]s rewind last --to 2", v.setup.Workspace)
			return nil
		},
	}
	command.Flags().BoolVar(&wrapped, "wrap", false, "have a small agent in bash fix it, recorded as by retake wrap")
	return command
}

// demoVisit unpacks the demo's project, and moves a setup there.
func demoVisit(setup agent.Setup) (visit, error) {
	t, err := examples.Demo()
	if err != nil {
		return visit{}, err
	}
	if setup.Workspace, err = examples.UnpackDemo(); err != nil {
		return visit{}, fmt.Errorf("cannot unpack the demo: %w; set TMPDIR to a folder that you can write", err)
	}
	// None of the user's servers, hooks or rules belong in it.
	own := config.Default()
	own.Theme, own.Bell, own.Mouse = setup.Settings.Theme, setup.Settings.Bell, setup.Settings.Mouse
	own.Model, own.Check, own.Allow = demoModelName, "./test.sh", []string{"shell(=./test.sh)", "shell(=./due.sh)", "keys"}
	setup.Settings, setup.Warnings = own, []string{demoNotice}
	return visit{setup: setup, task: t.Task}, nil
}

// demoModel plays the demo's replies, at a reader's pace if someone watches.
func demoModel(watched bool) (llm.Model, error) {
	t, err := examples.Demo()
	if err != nil {
		return nil, err
	}
	model := llm.Replay(t)
	if watched {
		model.Pace = 70 * time.Millisecond
	}
	return model, nil
}
