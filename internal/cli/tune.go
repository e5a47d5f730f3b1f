package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"retake/harness"
	"retake/internal/config"
	"retake/internal/context/compress"
	"retake/internal/lab/experiment"
	"retake/internal/lab/tune"
	"retake/internal/llm"
	"retake/internal/release"
	"retake/internal/view/paint"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

func init() { register(groupData, (*app).tuneCommand) }

func (a *app) tuneCommand() *cobra.Command {
	var flags trialFlags
	command := &cobra.Command{
		Use:   "tune SESSION...",
		Short: "Improve the guideline by which summaries are written",
		Long: `Tune runs the sessions' tasks again in scratch copies, and finds those that pass
without compression and fail after a summary. The model says what was lost, and
revises the guideline. Both guidelines then run on the other tasks. Tune shows
the diff and both scores, and offers the revision only if it does no worse.

Each session needs a check. A summary is due only when the window is full, so
pass a small --context-window; runs without compression ignore that setting.

Exit status: 0 the revision was saved, or none is needed; 1 it was not taken.`,
		Example:           "  retake tune 7f3a 91c2 c05e 22b8 --context-window 16000",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE:              func(command *cobra.Command, names []string) error { return a.tune(command.Context(), names, flags) },
	}
	flags.addTo(a, command, 2, "make `N` attempts for each score of a task")
	a.trialSettings(command)
	return command
}

func (a *app) tune(ctx context.Context, names []string, flags trialFlags) (err error) {
	adviser, err := a.adviser()
	if err != nil {
		return err
	}
	tuner := tune.Tuner{Guideline: compress.Guideline, Ask: adviser.ask, Room: adviser.room(), Say: func(text string) { a.warn("%s", text) }}
	if a.Settings.Guideline != "" {
		own, err := textfile.Read(a.Settings.Guideline)
		if err != nil {
			return usagef("the guideline in your settings: %w", err)
		}
		tuner.Guideline = cmp.Or(own, tuner.Guideline)
	}
	t := &tuning{app: a, flags: flags, seen: map[[3]string]bool{}}
	defer func() { err = cmp.Or(err, t.close()) }()
	for _, name := range names {
		if err := t.add(name); err != nil {
			return err
		}
	}
	if len(t.tasks) < 2 {
		return usage(tune.ErrTooFew)
	}
	const batches = 4 // with and without compression, then under each guideline
	if err := a.confirm(flags.yes, fmt.Sprintf("Run up to %d attempts at %d tasks with %s?", batches*flags.n*len(t.tasks), len(t.tasks), a.Settings.Model)); err != nil {
		return err
	}
	revision, err := tuner.Tune(ctx, t.tasks)
	switch {
	case errors.Is(err, experiment.ErrCostLimit):
		return exitError{exitFailed, err}
	case err != nil:
		return inputFault(err)
	case revision == nil:
		return a.print("no task passes without compression and fails after a summary, so the guideline stays\n")
	}
	if err := a.print(describeRevision(tuner.Guideline, revision)); err != nil {
		return err
	}
	if objection := revision.Objection(); objection != "" {
		return failedf("%s. The guideline stays", objection)
	}
	if err := a.confirm(flags.yes, "Use the revision from now on?"); err != nil {
		return err
	}
	return a.adoptGuideline(revision.Guideline)
}

// A tuning is the tasks of one retake tune, and the sessions that their attempts go into.
type tuning struct {
	app    *app
	flags  trialFlags
	tasks  []tune.Task
	seen   map[[3]string]bool
	opened []*recordings.Log
	cost   float64
}

// add takes a session's task, or says why it is skipped.
func (t *tuning) add(name string) error {
	there := *t.app // each session has its own workspace and settings
	rec, timeline, err := there.checkpointed(name, "")
	if err != nil {
		return err
	}
	if timeline.Task == "" { // as after retake try
		branches := rec.Branches()
		timeline = rec.Timeline(branches[len(branches)-1])
	}
	start, err := experiment.Start(timeline)
	if err != nil || timeline.Task == "" {
		there.warn("%s is skipped: it has no task, or no checkpoint of its start", name)
		return nil
	}
	lab, trial, err := there.trial(rec.Session(), timeline, t.flags)
	if errors.Is(err, errNoCheck) {
		there.warn("%s is skipped: it has no check; --check gives every task one", name)
		return nil
	} else if err != nil {
		return err
	}
	key := [3]string{timeline.Task, trial.Options.Settings.Check, start.Tree}
	if t.seen[key] {
		there.warn("%s is skipped: its task is that of an earlier session", name)
		return nil
	}
	if err := there.permit(lab, &trial, t.flags.scratchFlags); err != nil {
		return err
	}
	// The recording of the task would give its answer away.
	t.seen[key], trial.Message, trial.Options.WrapTool = true, timeline.Task, nil
	window := trial.Options.Settings.ContextWindow
	if timeline.Settings != nil {
		window = cmp.Or(there.Settings.ContextWindow, timeline.Settings.ContextWindow, window)
	}
	var log *recordings.Log
	t.tasks = append(t.tasks, tune.Task{Name: rec.ID, Run: func(ctx context.Context, guideline string) (_ []*recordings.Timeline, err error) {
		if log == nil {
			if log, err = t.begin(ctx, lab, start); err != nil {
				return nil, err
			}
			there.warn("%s: its attempts are in session %s", rec.ID, log.ID())
		}
		return t.run(ctx, lab, log, under(ctx, trial, guideline, window))
	}})
	return nil
}

// under sets a trial to summarise by a guideline in a window, or without a guideline, not to compress.
func under(ctx context.Context, trial experiment.Trial, guideline string, window int) experiment.Trial {
	o := &trial.Options
	o.Guideline, o.Settings.ContextWindow = guideline, window
	if guideline == "" {
		o.Settings.Compress, o.Settings.ContextWindow = string(compress.Off), wholeWindow(ctx, o)
	} else if o.Settings.Compress == string(compress.Off) {
		o.Settings.Compress = string(compress.Auto)
	}
	return trial
}

// wholeWindow returns the most that the model takes, whatever smaller window the settings ask for.
func wholeWindow(ctx context.Context, o *harness.Options) int {
	var told int
	if client, ok := o.Model.(*llm.Client); ok {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		told, _ = client.ContextWindow(ctx, o.Settings.Model) // many servers do not tell
	}
	return cmp.Or(told, max(o.Settings.ContextWindow, compress.DefaultWindow))
}

func (t *tuning) begin(ctx context.Context, lab *experiment.Lab, start *recordings.Checkpoint) (*recordings.Log, error) {
	log, err := lab.Begin(ctx, release.Version(), start)
	if err != nil {
		return nil, err
	}
	t.opened = append(t.opened, log)
	_, err = log.Append(recordings.Event{Author: recordings.Harness, Note: &recordings.Note{Tag: "tune"}})
	return log, err
}

func (t *tuning) run(ctx context.Context, lab *experiment.Lab, log *recordings.Log, trial experiment.Trial) (runs []*recordings.Timeline, err error) {
	if trial.Options.MaxCost > 0 {
		if trial.Options.MaxCost -= t.cost; trial.Options.MaxCost <= 0 {
			return nil, experiment.ErrCostLimit
		}
	}
	trial.From = log.Snapshot().Events[0].ID
	attempts, err := lab.Try(ctx, log, trial)
	if err != nil {
		return nil, err
	}
	rec := log.Snapshot()
	for _, attempt := range attempts {
		runs, t.cost = append(runs, rec.Timeline(attempt.Branch)), t.cost+attempt.Cost
	}
	return runs, nil
}

func (t *tuning) close() (err error) {
	for _, log := range t.opened {
		err = errors.Join(err, t.app.store.Finish(log))
	}
	return err
}

func describeRevision(current string, r *tune.Revision) string {
	var b strings.Builder
	fmt.Fprintf(&b, "what was lost in %s, as the model sees it:\n", strings.Join(r.From, ", "))
	writeIndented(&b, r.Lost)
	fmt.Fprintf(&b, "\n%s\n", textfile.Diff("current", "revised", current, r.Guideline, 4*textfile.Limit))
	fmt.Fprintf(&b, "held out: %s\n  current  %v\n  revised  %v\n", strings.Join(r.HeldOut, ", "), r.Current, r.Revised)
	if failures := r.Current.Errors + r.Revised.Errors; failures > 0 {
		fmt.Fprintf(&b, "not counted: %s\n", paint.Plural(failures, "error"))
	}
	return b.String()
}

// adoptGuideline saves a guideline as a new file, and names that in the user's settings.
func (a *app) adoptGuideline(text string) error {
	if err := os.MkdirAll(a.Home.Config, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(a.Home.Config, "guideline-*.txt")
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := a.Home.Save(map[string]string{"guideline": file.Name()}); err != nil {
		return fmt.Errorf("the revision is in %s, but your settings could not be changed: %w", file.Name(), err)
	}
	a.printf("saved %s, and named it as guideline in %s\n", file.Name(), a.Home.File())
	if now, _, err := config.Load(a.Home, a.Workspace); err == nil && now.Guideline != file.Name() {
		a.warn("%s names another guideline, which still holds here", config.ProjectFile)
	}
	return nil
}
