package cli

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"retake/internal/lab/experiment"
	"retake/internal/view/paint"
	"retake/recordings"
)

func init() { register(groupDebug, (*app).verifyCommand) }

func (a *app) verifyCommand() *cobra.Command {
	flags := scratchFlags{noModel: true}
	var branch string
	var ignore []string
	var asJSON bool
	command := &cobra.Command{
		Use:   "verify SESSION",
		Short: "Run a recording's calls again in a scratch copy, and compare",
		Long: `Verify executes a branch's calls again from its first checkpoint, with no model,
and reports the first step whose status, output or files differ. It then exits
with 1, as it does if there is no call to execute. Times, durations and temporary
paths are no differences; in a file, only if a second run changes them again.`,
		Example:           "  retake verify last --yes --ignore 'port [0-9]+'",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, args []string) error {
			rec, giveBack, err := a.borrow(args[0], branch)
			defer giveBack()
			if err != nil {
				return err
			}
			t := rec.Timeline(branch)
			a.pointToAttempts(rec, branch)
			if _, err := experiment.Start(t); err != nil {
				return usage(err)
			}
			if !slices.ContainsFunc(t.Steps, func(step *recordings.Step) bool { return len(experiment.Repeatable(step)) > 0 }) {
				return a.reportNothing(t, asJSON)
			}
			lab, err := a.lab(rec.Session(), flags)
			if err != nil {
				return err
			}
			patterns, err := compileIgnores(slices.Concat(a.Settings.VerifyIgnore, ignore))
			if err != nil {
				return err
			}
			if err := a.consent(lab, flags, "the calls of "+paint.Plural(t.Last().N, "step"), t.Steps); err != nil {
				return err
			}
			d, err := lab.Verify(command.Context(), rec, t.Branch, patterns)
			if err != nil {
				return inputFault(err)
			}
			return a.reportVerify(d, t.Last().N, asJSON)
		},
	}
	command.Flags().StringVar(&branch, "branch", "", "verify this `BRANCH` (default: the current one)")
	command.Flags().StringArrayVar(&ignore, "ignore", nil, "ignore text that matches this `REGEX`")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	flags.addTo(a, command)
	return command
}

func compileIgnores(texts []string) (patterns []*regexp.Regexp, err error) {
	for _, text := range texts {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, usagef("cannot ignore %q: %w", text, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// reportNothing keeps a branch with no call to execute from reading as verified.
func (a *app) reportNothing(t *recordings.Timeline, asJSON bool) error {
	if asJSON {
		if err := a.printJSON(map[string]any{"ok": false, "steps": t.Last().N, "first_divergence": nil}); err != nil {
			return err
		}
	}
	return failedf("nothing was verified: branch %s has no call that can run again", t.Branch)
}

func (a *app) reportVerify(d *experiment.Divergence, steps int, asJSON bool) (err error) {
	switch {
	case asJSON:
		report := map[string]any{"ok": d == nil, "steps": steps, "first_divergence": nil}
		if d != nil {
			report["first_divergence"], report["call"], report["what"], report["diff"] = d.Step, d.Call, d.What, d.Diff
		}
		err = a.printJSON(report)
	case d == nil:
		a.printf("ok: %s went as recorded\n", paint.Plural(steps, "step"))
	default:
		where := fmt.Sprintf("step %d", d.Step)
		if d.Call > 1 {
			where += fmt.Sprintf(", call %d,", d.Call)
		}
		a.printf("%s differs in its %s\n\n%s", where, d.What, d.Diff)
	}
	if d != nil {
		return exitError{status: exitFailed, err: err}
	}
	return err
}
