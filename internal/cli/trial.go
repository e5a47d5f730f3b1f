package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/lab/experiment"
	"retake/internal/workspace/sandbox"
	"retake/recordings"
	"retake/tools"
)

const (
	mostAttempts = 1000
	mostJobs     = 64
)

var errNoCheck = errors.New("attempts need --check, a command whose exit status 0 means that the task is done")

// trialFlags are those of a command that runs attempts.
type trialFlags struct {
	scratchFlags
	n, jobs int
}

func (f *trialFlags) addTo(a *app, command *cobra.Command, n int, help string) {
	command.Flags().IntVarP(&f.n, "attempts", "n", n, help)
	command.Flags().IntVarP(&f.jobs, "jobs", "j", 4, "run `N` at a time")
	f.scratchFlags.addTo(a, command)
}

// trialSettings gives a command the flags of the settings that bear on attempts.
func (a *app) trialSettings(command *cobra.Command) {
	a.settingFlags(command, append([]string{
		"check", "mode", "allow", "deny", "break", "max-steps", "max-cost", "compress", "compress-model", "reviewer", "sandbox",
	}, modelKeys...)...)
	reword(command, "max-steps", fmt.Sprintf("stop an attempt after `N` steps (default %d)", agent.MaxUnattendedSteps))
	reword(command, "max-cost", "stop once all attempts together have cost this many `DOLLARS`")
	reword(command, "sandbox", "refuse to start without bubblewrap")
}

// trial readies attempts in a session's workspace. Its timeline, if there is
// one, supplies the check where the user has named none.
func (a *app) trial(origin recordings.Session, t *recordings.Timeline, flags trialFlags) (*experiment.Lab, experiment.Trial, error) {
	trial := experiment.Trial{N: flags.n, Jobs: flags.jobs}
	if flags.n < 1 || flags.n > mostAttempts || flags.jobs < 1 || flags.jobs > mostJobs {
		return nil, trial, usagef("-n must be from 1 to %d, and --jobs from 1 to %d", mostAttempts, mostJobs)
	}
	lab, err := a.lab(origin, flags.scratchFlags)
	if err != nil {
		return nil, trial, err
	}
	o := &lab.Options
	if t != nil && t.Settings != nil && origin.Imported == "" {
		o.Settings.Check = cmp.Or(o.Settings.Check, t.Settings.Check)
	}
	if a.Settings.Model == "" {
		return nil, trial, usage(harness.ErrNoModel)
	}
	if strings.TrimSpace(o.Settings.Check) == "" {
		return nil, trial, usage(errNoCheck)
	}
	trial.Options = *o
	return lab, trial, nil
}

// permit settles what attempts may do. Nobody can approve their calls, so in
// the default mode all of them would fail. A closed sandbox makes approval
// needless; anything less takes the user's word, once.
func (a *app) permit(lab *experiment.Lab, trial *experiment.Trial, flags scratchFlags) error {
	chosen := slices.ContainsFunc(a.flags, func(f flagValue) bool { return f.key.Name == "mode" || f.key.Name == "allow" })
	var reach string
	switch {
	case lab.Sandbox == nil && flags.unconfined:
		reach = "unconfined, with all your rights"
	case lab.Sandbox == nil:
		reach = "unconfined, with all your rights (" + sandbox.Available().Error() + ")"
	case lab.Sandbox.Network:
		reach = "with the network"
	}
	if chosen || trial.Options.Mode != harness.ModeAsk {
		if lab.Sandbox == nil {
			a.warn("the attempts run %s", reach)
		}
		return nil
	}
	if err := a.confirm(flags.yes || reach == "", "Let the attempts run any command in their copies, "+reach+"?"); err != nil {
		return err
	}
	// Not auto: an MCP server acts outside the copy, so its tools still need a rule.
	trial.Options.Allow = slices.Concat(trial.Options.Allow, tools.Names(tools.BuiltIn(tools.Env{})))
	return nil
}
