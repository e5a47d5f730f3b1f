package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"retake/harness/agent"
	"retake/recordings"
)

func init() { register(groupWork, (*app).runCommand) }

func (a *app) runCommand() *cobra.Command {
	var r headless
	command := &cobra.Command{
		Use:   "run TASK",
		Short: "Do a task without the interface",
		Long: `Run does a task and prints the answer on stdout, and its progress on stderr.
Input on stdin joins the task; with - as the last argument, run waits for it.
Nobody can approve a call, so one that would ask is refused: use --allow or
--mode auto. With --wait, it waits for you to come by retake attach.

Exit status: 0 done; 1 the check failed or is in doubt, a limit was reached or
every change was refused; 2 bad usage; 3 the provider or the machine failed;
130 interrupted.`,
		Example: `  retake run "fix the failing test" --mode auto --check "go test ./..."
  git diff | retake run "review this" --json
  retake run --resume last "now add a test"`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			wait := len(args) > 0 && args[len(args)-1] == "-"
			if wait {
				args = args[:len(args)-1]
			}
			if r.task, r.late, err = a.joinInput(command.Context(), strings.TrimSpace(strings.Join(args, " ")), wait); err != nil {
				return err
			}
			if r.task == "" && r.resume == "" {
				return usagef(`there is no task; try: retake run "fix the failing test"`)
			}
			return a.runHeadless(command.Context(), r)
		},
	}
	command.Flags().BoolVar(&r.json, "json", false, "stream the log's events on stdout instead")
	command.Flags().BoolVar(&a.WaitForPerson, "wait", false, "where a call would stop, wait for a person to attach")
	command.Flags().StringVar(&r.resume, "resume", "", "go on with this `SESSION`; the task is then optional")
	_ = command.RegisterFlagCompletionFunc("resume", a.completeSessions)
	a.sessionFlags(command)
	acceptYes(command)
	return command
}

type headless struct {
	task, resume string
	json         bool
	late         *input // nil unless stdin is open and silent
}

func (a *app) runHeadless(ctx context.Context, r headless) (err error) {
	var id string
	if r.resume != "" {
		if id, err = a.stored(r.resume); err != nil {
			return err
		}
	}
	a.Unattended = true
	s, err := a.open(ctx, id)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.Close()) }()
	for _, warning := range s.Warnings {
		a.warn("%s", warning)
	}
	rec := s.Log.Snapshot()
	t := rec.Timeline("")
	if r.task == "" && t.Task == "" && t.Last().N == 0 {
		r.task = rec.Info().Task // after a rewind to the start, going on means the same task again
		if r.task == "" {
			return usagef("session %s has no task yet; give one", s.ID())
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &progress{app: a, json: r.json, broken: stop}
	if err := p.follow(s, id == ""); err != nil {
		return err
	}
	if err := s.Send(r.task); err != nil {
		return errors.Join(usage(err), p.close())
	}
	arrived := true
	if r.late != nil {
		if arrived, err = r.late.passOn(ctx, s); err != nil {
			return errors.Join(withWayBack(s, err), p.close())
		}
	}
	outcome, err := s.Await(ctx)
	if err = cmp.Or(p.close(), err); err != nil {
		return exitError{exitMachine, withWayBack(s, err)}
	}
	if !arrived {
		a.warn("stdin was still open, and is left out; to wait for it, end the command with -")
	}
	return a.conclude(s, outcome, r.json)
}

// conclude prints the answer, and turns the outcome into an exit status.
func (a *app) conclude(s *agent.Agent, outcome recordings.Outcome, quiet bool) error {
	answer := answerOf(s.Log.Snapshot().Timeline(""))
	if quiet && answer == "" && outcome.Status == recordings.Done { // otherwise the progress has shown the session's notice
		a.warn("the model ended its turn without a word")
	}
	if !quiet && answer != "" && outcome.Status != recordings.Interrupted {
		if err := a.print(answer + "\n"); err != nil {
			return exitError{exitMachine, withWayBack(s, fmt.Errorf("cannot print the answer: %w", err))}
		}
	}
	switch outcome.Status {
	case recordings.Done, recordings.Passed:
		return nil
	case recordings.Doubted:
		return failedf("the pass is in doubt: %s. If that is as you meant: retake mark %s --accept", outcome.Reason, s.ID())
	case recordings.Failed, recordings.Limited:
		return exitError{exitFailed, withWayBack(s, errors.New(outcome.Reason))}
	}
	return exitError{exitInterrupted, withWayBack(s, errors.New("interrupted"))}
}

// answerOf returns the final reply, unless a later message has had none.
func answerOf(t *recordings.Timeline) string {
	if len(t.Last().Actions) > 0 || slices.ContainsFunc(t.Pending, func(e *recordings.Event) bool { return e.Message != nil }) {
		return ""
	}
	return strings.TrimSpace(t.Last().Reply.Text)
}

func withWayBack(s *agent.Agent, err error) error {
	if s.Log.Snapshot().Empty() {
		return err
	}
	// A failure of the log comes back from each write that followed it.
	cause, _, _ := strings.Cut(err.Error(), "\ncannot write session")
	return fmt.Errorf("%s. Session %s is saved: retake resume %[2]s", strings.TrimSuffix(cause, "."), s.ID())
}
