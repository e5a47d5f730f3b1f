// Package tune improves the guideline by which summaries are written. It learns
// from tasks that pass without compression and fail with it, and judges the
// revision on other tasks.
package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"retake/internal/lab/experiment"
	"retake/recordings"
)

// ErrTooFew means that no task could be held out.
var ErrTooFew = errors.New("tune needs at least two different tasks with checks: one to learn from, and one to hold out")

// A Task is work with a check, which can be done again.
type Task struct {
	Name string
	// Run makes some attempts, with summaries by this guideline, or if that is
	// empty, without compression.
	Run func(ctx context.Context, guideline string) ([]*recordings.Timeline, error)
}

// A Tuner revises one guideline.
type Tuner struct {
	Guideline string
	Ask       func(ctx context.Context, system, user string) (*recordings.Reply, error)
	Room      int // for the recordings in a request, in bytes
	Say       func(text string)
}

// A Revision is a new guideline, and how it fared.
type Revision struct {
	Lost, Guideline string // as the model wrote them
	// From names the tasks that it was drawn from, and HeldOut those that the scores rest on.
	From, HeldOut    []string
	Current, Revised Score
}

// A Score is how a guideline did on the held-out tasks.
type Score struct {
	experiment.Tally
	// Mean is that of the tasks' rates, so that an error in one attempt shifts no weight between tasks.
	Mean float64
	// Summarised counts the attempts in which the guideline was used at all.
	Summarised int
}

// Objection says why the revision should not be offered, or is empty.
func (r *Revision) Objection() string {
	const rounding = 1e-9
	switch {
	case r.Revised.Summarised == 0:
		return "no held-out attempt needed a summary, so the revision is untested; add longer sessions, or lower --context-window"
	case r.Revised.Mean < r.Current.Mean-rounding:
		return "the revision does worse on the held-out tasks"
	}
	return ""
}

// Tune returns a revision, or nil if summaries cost none of the tasks a pass.
func (t Tuner) Tune(ctx context.Context, tasks []Task) (*Revision, error) {
	if len(tasks) < 2 {
		return nil, ErrTooFew
	}
	var losses []loss
	var heldOut []Task
	r := &Revision{}
	for _, task := range tasks {
		var found *loss
		if len(losses) < len(tasks)/2 {
			var err error
			if found, err = t.examine(ctx, task); err != nil {
				return nil, err
			}
		}
		if found == nil {
			heldOut = append(heldOut, task)
		} else {
			losses, r.From = append(losses, *found), append(r.From, task.Name)
		}
	}
	if len(losses) == 0 {
		return nil, nil
	}
	var err error
	if r.Lost, r.Guideline, err = t.revise(ctx, losses); err != nil {
		return nil, err
	}
	return r, t.judge(ctx, r, heldOut)
}

// examine returns what a summary cost a task, or nil if it cost nothing.
func (t Tuner) examine(ctx context.Context, task Task) (*loss, error) {
	with, err := t.attempt(ctx, task, "with compression", t.Guideline)
	if err != nil {
		return nil, err
	}
	failed := slices.IndexFunc(with.runs, func(run *recordings.Timeline) bool { return tally(run).Failed > 0 && summarised(run) })
	if failed < 0 {
		if with.Failed > 0 {
			t.Say(task.Name + ": no attempt that failed had a summary, so the guideline is not at fault")
		}
		return nil, nil
	}
	without, err := t.attempt(ctx, task, "without compression", "")
	if err != nil || without.Rate() <= with.Rate() {
		return nil, err
	}
	passed := slices.IndexFunc(without.runs, func(run *recordings.Timeline) bool { return tally(run).Passed > 0 })
	return &loss{passed: without.runs[passed], failed: with.runs[failed]}, nil
}

// judge runs both guidelines afresh. Scores from the search would be biased,
// since a task was held out for having passed there.
func (t Tuner) judge(ctx context.Context, r *Revision, tasks []Task) error {
	for _, task := range tasks {
		current, err := t.attempt(ctx, task, "held out, with the current guideline", t.Guideline)
		if err != nil {
			return err
		}
		revised, err := t.attempt(ctx, task, "held out, with the revision", r.Guideline)
		if err != nil {
			return err
		}
		r.HeldOut = append(r.HeldOut, task.Name)
		r.Current.add(current, len(tasks))
		r.Revised.add(revised, len(tasks))
	}
	return nil
}

func (s *Score) add(b batch, tasks int) {
	s.Mean += b.Rate() / float64(tasks)
	for _, run := range b.runs {
		s.Count(status(run))
		if tally(run).Judged() > 0 && summarised(run) {
			s.Summarised++
		}
	}
}

// A batch is the attempts at one task under one guideline.
type batch struct {
	experiment.Tally
	runs []*recordings.Timeline
}

// attempt fails if no attempt could be judged, since a missing score is no low one.
func (t Tuner) attempt(ctx context.Context, task Task, how, guideline string) (batch, error) {
	runs, err := task.Run(ctx, guideline)
	if err != nil {
		return batch{}, fmt.Errorf("%s: %w", task.Name, err)
	}
	b := batch{tally(runs...), runs}
	if b.Judged() == 0 {
		reason := "the summariser failed"
		if len(runs) > 0 && runs[0].Status() == recordings.Errored {
			reason = runs[0].Outcome.Reason
		}
		return b, fmt.Errorf("%s: no attempt was judged: %s", task.Name, reason)
	}
	t.Say(fmt.Sprintf("%s, %s: %d of %d passed", task.Name, how, b.Passed, b.Judged()))
	return b, nil
}

func tally(runs ...*recordings.Timeline) (t experiment.Tally) {
	for _, run := range runs {
		t.Count(status(run))
	}
	return t
}

// status is that of a run's outcome, but for a run whose summariser failed.
// That went on with a list of its steps, and says nothing of a guideline.
func status(run *recordings.Timeline) recordings.Status {
	switch {
	case run.Outcome == nil:
		return ""
	case slices.ContainsFunc(summaries(run), func(s *recordings.Summary) bool { return s.Model == "" }):
		return recordings.Errored
	}
	return run.Outcome.Status
}

func summarised(run *recordings.Timeline) bool { return len(summaries(run)) > 0 }

func summaries(run *recordings.Timeline) (all []*recordings.Summary) {
	for _, e := range run.Compactions {
		if e.Compaction.Summary != nil {
			all = append(all, e.Compaction.Summary)
		}
	}
	return all
}
