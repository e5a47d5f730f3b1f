package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"retake/internal/connect/socket"
	"retake/internal/context/window"
	"retake/internal/lab/experiment"
	"retake/internal/view/paint"
	"retake/internal/view/words"
	"retake/recordings"
)

type blameCmd struct {
	scratch
	branch           string
	repair, json     bool
	samples, maxRuns int
}

func newBlame(e *env) *cobra.Command {
	c := &blameCmd{scratch: scratch{env: e}}
	command := &cobra.Command{
		Use:   "blame SESSION --check COMMAND",
		Short: "Find the step that broke a check",
		Long: `Blame runs a check on scratch copies of a branch's checkpoints. If it once
passed, blame bisects for the step that broke it.

With --repair it also intervenes. It drops each suspect step, or has the model
correct it, executes the rest again and runs the check. A repair that works
becomes a branch, so a file is then imported. The workspace stays as it is.

It exits with 1 if the check fails and no step can be blamed.`,
		Example: "  retake blame last --check 'go test ./...' --repair",
		Args:    cobra.ExactArgs(1),
		RunE:    c.run,
	}
	e.flags.add(command, append([]string{"check", "max-cost"}, modelKeys...)...)
	reword(command, "max-cost", "stop asking for corrections once they have cost this many `DOLLARS`")
	branchFlag(command, &c.branch, "look at")
	command.Flags().BoolVar(&c.repair, "repair", false, "try dropping or correcting each suspect step")
	command.Flags().IntVar(&c.samples, "samples", 2, "ask the model for `N` corrections of each suspect")
	command.Flags().IntVar(&c.maxRuns, "max-runs", 40, "check at most `N` states to find one that passes, and try at most as many repairs")
	jsonFlag(command, &c.json)
	c.addFlags(command)
	return command
}

func (c *blameCmd) run(command *cobra.Command, args []string) error {
	if c.samples < 0 || c.maxRuns < 1 {
		return usagef("--samples must be 0 or more, and --max-runs 1 or more")
	}
	how := lookup{branch: c.branch, file: unpackFile, needSteps: true}
	if c.repair { // its branches need a session that lasts
		how.file = importFile
	}
	s, err := c.sessions.find(args[0], how)
	if err != nil {
		return err
	}
	ctx, t := command.Context(), s.timeline()
	lab, settings, err := c.lab(s.store, s.Session(), c.repair && c.samples > 0)
	if err != nil {
		return err
	}
	check := cmp.Or(settings.Check, recordedCheck(s.Session(), t))
	if strings.TrimSpace(check) == "" {
		return usagef("blame needs --check, a command whose exit status 0 means that all is well")
	}
	var log *recordings.Log
	if c.repair {
		if log, err = socket.Join(s.store, s.ID); err != nil {
			return err
		}
		defer log.Close()
		what := "the session's calls"
		if lab.Options.Model != nil {
			what += " and the model's corrections"
		}
		if err := c.consent(lab, what, t.Steps); err != nil {
			return err
		}
	} else if lab.Sandbox == nil {
		c.say("the check runs unconfined, in scratch copies")
	}

	blame, err := lab.Blame(ctx, s.Recording, t.Branch, check, c.maxRuns)
	if err != nil {
		return err
	}
	failing := blame.Last.Status != recordings.Passed
	report := blameReport{Blame: blame, Repairs: &experiment.Repairs{}, session: s.ID, timeline: t, repaired: c.repair}
	if c.repair && failing {
		search := experiment.Search{Check: check, Samples: c.samples, MaxRuns: c.maxRuns, MaxCost: settings.MaxCost}
		report.Repairs, err = lab.Repair(ctx, log, t.Branch, blame, search)
		err = errors.Join(err, log.Sync())
	}
	if c.json {
		err = errors.Join(err, c.printJSON(report.json()))
	} else {
		c.printf("%s", report.text())
	}
	if err == nil && failing && blame.Bad == nil && report.step() == nil {
		return exitError{status: exitFailed}
	}
	return err
}

type blameReport struct {
	*experiment.Blame
	*experiment.Repairs
	session  string
	timeline *recordings.Timeline
	repaired bool
}

// step returns the step at fault, or nil. A repair is stronger evidence than a bisection.
func (r blameReport) step() *int {
	switch {
	case len(r.Suspects) > 0 && r.Suspects[0].Flips > 0:
		return &r.Suspects[0].Step
	case r.Bad != nil && !r.Bad.Outside:
		return &r.Bad.Step
	}
	return nil
}

func (r blameReport) json() map[string]any {
	report := map[string]any{
		"step": r.step(), "passes": r.Last.Status == recordings.Passed, "runs": r.Runs,
		"unchecked": r.Unchecked, "suspects": append([]*experiment.Suspect{}, r.Suspects...),
	}
	if r.Bad != nil && r.Bad.Outside {
		report["outside_after_step"] = r.Bad.Step
	}
	if r.repaired {
		report["session"], report["untried"], report["usage"] = r.session, r.Untried, r.Usage
	}
	return report
}

func (r blameReport) text() string {
	var b strings.Builder
	switch {
	case r.Last.Status == recordings.Passed:
		return "the check passes at the end, so no step is at fault\n"
	case r.Bad != nil:
		fmt.Fprintf(&b, "%v broke the check; it passed after %v\n", r.Bad, r.Good)
		if r.Bad.Gap {
			b.WriteString("steps just before it have no checkpoint, and may share the blame\n")
		}
		if !r.Bad.Outside {
			for _, action := range r.timeline.Steps[r.Bad.Step].Actions {
				fmt.Fprintf(&b, "  %s\n", words.Call(action.Call, 100))
			}
		}
		if files := window.FileList(r.Bad.Checkpoint); files != "" {
			fmt.Fprintf(&b, "  files: %s\n", files)
		}
		writeIndented(&b, r.Bad.Output())
	case r.Unchecked > 0:
		fmt.Fprintf(&b, "the check passed in none of the %d states tried; --max-runs reaches the other %d\n", r.Runs, r.Unchecked)
		writeIndented(&b, r.Last.Output)
	default:
		fmt.Fprintf(&b, "the check never passed: %s\n", r.Last.Reason)
		writeIndented(&b, r.Last.Output)
	}
	if r.repaired {
		r.writeRepairs(&b)
	} else if r.Bad == nil {
		b.WriteString("\nwith --repair, blame tries dropping or correcting each step\n")
	}
	return b.String()
}

func (r blameReport) writeRepairs(b *strings.Builder) {
	b.WriteString("\nstep  passed  repair\n")
	best := ""
	for _, s := range r.Suspects {
		repair := "none"
		if s.Branch != "" {
			best, repair = cmp.Or(best, s.Branch), "branch "+s.Branch+": drop it"
		}
		if len(s.Instead) > 0 {
			repair = "branch " + s.Branch + ": " + words.Call(s.Instead[0], 100)
		}
		fmt.Fprintf(b, "%4d  %6s  %s\n", s.Step, fmt.Sprintf("%d of %d", s.Flips, s.Trials), repair)
	}
	if r.Untried > 0 {
		fmt.Fprintf(b, "%s not made; --max-runs and --max-cost raise the limits\n", paint.Plural(r.Untried, "trial"))
	}
	if r.Usage.Input > 0 {
		fmt.Fprintf(b, "the model read %d tokens and wrote %d\n", r.Usage.Input, r.Usage.Output)
	}
	if best != "" {
		fmt.Fprintf(b, "\ntake the repair with: retake rewind %s --branch %s\n", r.session, best)
	}
}
