package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"retake/internal/connect/socket"
	"retake/internal/lab/experiment"
	"retake/internal/release"
	"retake/internal/workspace/checkpoint"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

func init() { register(groupDebug, (*app).tryCommand) }

type tryFlags struct {
	trialFlags
	from, branch string
	at           int
	asJSON       bool
}

func (a *app) tryCommand() *cobra.Command {
	var flags tryFlags
	command := &cobra.Command{
		Use:   "try TASK -n N --check COMMAND",
		Short: "Make several attempts at a task, each in a scratch copy",
		Long: `Try runs N attempts at a task, each in a scratch copy of the workspace and on a
branch of one session, and reports the pass rate. The workspace stays as it is
until you take a branch with retake rewind.

With --from they start after a step of a recording. TASK is then optional, and
takes the place of what you said next. The attempts use AGENTS.md as it is now.

A pass that needs the model's changes to the tests, or ignored files that a
rewind does not take, is doubted: it is no pass until retake mark accepts it.

In a sandbox without the network, calls run without approval, unless you pass
--mode or --allow. Deny rules, guards and hooks always apply.

Exit status: 0 an attempt passed; 1 none did; 2 bad usage; 3 the provider or
the machine failed in all of them; 130 interrupted.`,
		Example: `  retake try "fix the failing test" -n 5 --check "go test ./..."
  retake try --from last --at 7 --model other-model`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			task := strings.Join(args, " ")
			if task == "-" {
				if task, err = textfile.From(a.stdin, "the task on stdin"); err != nil {
					return usage(err)
				}
			}
			switch task = strings.TrimSpace(task); {
			case flags.from == "" && task == "":
				return usagef(`there is no task; try: retake try "fix the failing test" --check "go test ./..."`)
			case flags.from == "" && (command.Flags().Changed("at") || flags.branch != ""):
				return usagef("--at and --branch need --from SESSION")
			}
			return a.try(command.Context(), task, flags)
		},
	}
	flags.addTo(a, command, 3, "make `N` attempts")
	command.Flags().StringVar(&flags.from, "from", "", "start from this `SESSION`, and add the attempts to it")
	command.Flags().IntVar(&flags.at, "at", 0, "with --from, start just after step `N` (default: 0, the start)")
	command.Flags().StringVar(&flags.branch, "branch", "", "with --from, start on this `BRANCH` (default: the current one)")
	command.Flags().BoolVar(&flags.asJSON, "json", false, "print JSON")
	_ = command.RegisterFlagCompletionFunc("from", a.completeSessions)
	a.trialSettings(command)
	return command
}

func (a *app) try(ctx context.Context, task string, flags tryFlags) (err error) {
	origin, from := recordings.Session{Workspace: a.Workspace}, recordings.ID(0)
	var rec *recordings.Recording
	var t *recordings.Timeline
	if flags.from != "" {
		if rec, t, err = a.checkpointed(flags.from, flags.branch); err != nil {
			return err
		}
		if from, err = startOfAttempts(t, flags.at, task); err != nil {
			return err
		}
		origin = rec.Session()
	}
	lab, trial, err := a.trial(origin, t, flags.trialFlags)
	if err != nil {
		return err
	}
	if err := a.permit(lab, &trial, flags.scratchFlags); err != nil {
		return err
	}
	var log *recordings.Log
	if rec != nil {
		log, err = socket.Join(a.store, rec.ID)
	} else if log, err = lab.Begin(ctx, release.Version(), nil); errors.Is(err, checkpoint.ErrTooLarge) {
		err = usage(err)
	}
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, a.store.Finish(log)) }()

	table := a.attemptTable(log.ID(), trial.N, flags.asJSON)
	trial.From, trial.Message, trial.Watch, lab.Say = cmp.Or(from, log.Snapshot().Events[0].ID), task, table.update, table.say
	attempts, err := lab.Try(ctx, log, trial)
	table.close()
	if log.Snapshot().Empty() || attempts == nil {
		return inputFault(err)
	}
	report := newTrialReport(log.ID(), attempts)
	if rec == nil { // or the current branch would read as an empty session
		_, noticeErr := log.Append(recordings.Event{Author: recordings.Harness, Notice: &recordings.Notice{
			Level: "info", Text: fmt.Sprintf("the attempts are the other branches, which retake stats %s lists; %v", log.ID(), report.Tally),
		}})
		err = cmp.Or(err, noticeErr)
	}
	return a.concludeTrial(report, flags.asJSON, err)
}

// startOfAttempts returns the event to branch after. Without new words, the
// attempts get those that the next step got.
func startOfAttempts(t *recordings.Timeline, at int, task string) (recordings.ID, error) {
	switch last := t.Last(); {
	case at < 0 || at > last.N:
		return 0, usagef("there is no step %d: branch %s has steps 0 to %d", at, t.Branch, last.N)
	case task != "":
		return t.Steps[at].End, nil
	case at < last.N:
		return t.Steps[at+1].Event.Parent, nil
	case len(last.Actions) > 0 || len((&recordings.Step{Before: t.Pending}).Messages()) > 0:
		return t.Tip.ID, nil
	}
	return 0, usagef("nothing is left to do after step %d of branch %s; give a TASK, an earlier step or another --branch", at, t.Branch)
}

// concludeTrial prints the report, and turns it into an exit status. Cut is what stopped the trial early.
func (a *app) concludeTrial(report *trialReport, asJSON bool, cut error) (err error) {
	if asJSON {
		err = a.printJSON(report)
	} else {
		err = a.printPage(report.lines(a.page())...)
	}
	switch {
	case errors.Is(cut, experiment.ErrCostLimit):
		a.warn("%v", cut)
	case cut != nil:
		return inputFault(cut)
	case report.Judged() == 0:
		return errors.New("no attempt was judged: " + report.Attempts[0].Reason)
	}
	if report.Passed == 0 {
		return exitError{status: exitFailed}
	}
	return err
}
