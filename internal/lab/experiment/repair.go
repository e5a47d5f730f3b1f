package experiment

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

//go:embed repair.txt
var repairPrompt string

// A Search bounds the search for a repair.
type Search struct {
	Check string
	// Samples is how often the lab's model is asked about each suspect. Without
	// a model, steps are only dropped.
	Samples int
	MaxRuns int     // of interventions
	MaxCost float64 // in US dollars; 0 for no limit
	Only    int     // if set, the one step to try, whether or not it changed anything
}

// A Suspect is a step, and what came of doing without it or doing it otherwise.
type Suspect struct {
	Step   int `json:"step"`
	Trials int `json:"trials"`
	Flips  int `json:"flips"` // trials after which the check passed
	// Instead is the first repair that worked: calls, or none for dropping the step.
	Instead []recordings.Call `json:"instead,omitempty"`
	// Branch has that repair. It is empty if none worked.
	Branch string `json:"branch,omitempty"`
}

// Repairs is the result of a search.
type Repairs struct {
	Suspects []*Suspect // those that were tried, the likeliest first
	Untried  int        // the trials that a limit cut off
	Usage    recordings.Usage
}

// Repair intervenes at each step that changed something: it drops the step, or
// has the model correct it, executes the rest again and runs the check. Each
// step with a repair that works gets a branch in log, whose first step replaces
// it. The current branch stays what it was. An error comes with what was found
// until then.
func (l *Lab) Repair(ctx context.Context, log *recordings.Log, branch string, blame *Blame, search Search) (*Repairs, error) {
	r := repairer{Lab: l, Search: search, Repairs: &Repairs{}, log: log, recorded: read(log.Snapshot(), branch), failure: blame.Last}
	if l.Options.Model == nil {
		r.Samples = 0
	}
	suspects := r.suspects(blame)
	r.Untried = len(suspects) * (1 + r.Samples)
	err := errors.Join(r.search(ctx, suspects), r.logCost())
	r.Suspects = slices.DeleteFunc(suspects, func(s *Suspect) bool { return s.Trials == 0 })
	slices.SortStableFunc(r.Suspects, func(a, b *Suspect) int { return cmp.Compare(b.Flips*a.Trials, a.Flips*b.Trials) })
	return r.Repairs, err
}

type repairer struct {
	*Lab
	Search
	*Repairs
	recorded
	log     *recordings.Log
	failure *recordings.Outcome
	runs    int
}

// suspects lists the steps that changed files or the shell: the one that the
// bisection blamed, and then the latest first, which are the cheapest to try.
func (r *repairer) suspects(blame *Blame) []*Suspect {
	var list []*Suspect
	for _, step := range slices.Backward(r.Steps[1:]) {
		before, after := r.before(step), step.Checkpoint
		if before != nil && step.N == r.Only {
			return []*Suspect{{Step: step.N}}
		}
		if before == nil || r.Only > 0 || len(Repeatable(step)) == 0 {
			continue
		}
		// A call that failed to change anything may be the very mistake.
		failedEdit := slices.ContainsFunc(step.Actions, func(a *recordings.Action) bool {
			return a.Result != nil && a.Result.State == recordings.Faulted && a.Call.Effects().Kind.ChangesFile()
		})
		if after != nil && checkpoint.Alike(before, after) && (before.Shell == after.Shell || before.Shell == "") && !failedEdit {
			continue
		}
		at := len(list)
		if blame.Bad != nil && !blame.Bad.Outside && blame.Bad.Step == step.N {
			at = 0
		}
		list = slices.Insert(list, at, &Suspect{Step: step.N})
	}
	return list
}

// search gives each suspect one trial before any has another, so that a limit
// falls on all alike.
func (r *repairer) search(ctx context.Context, suspects []*Suspect) error {
	for round := range 1 + r.Samples {
		for _, s := range suspects {
			if r.runs >= r.MaxRuns || round > 0 && r.MaxCost > 0 && r.Usage.Cost != nil && *r.Usage.Cost >= r.MaxCost {
				return nil
			}
			if err := r.try(ctx, s, round > 0); err != nil {
				return fmt.Errorf("step %d: %w", s.Step, err)
			}
		}
	}
	return nil
}

func (r *repairer) try(ctx context.Context, s *Suspect, ask bool) (err error) {
	r.runs++
	step, how := r.Steps[s.Step], "without it"
	report := func(result string) {
		r.Untried--
		s.Trials++
		r.say("[%d/%d] step %d, %s: %s", r.runs, min(r.MaxRuns, r.runs+r.Untried), s.Step, how, result)
	}
	var instead *recordings.Reply
	if ask {
		how = "as the model corrects it"
		if instead, err = r.ask(ctx, step); err != nil {
			return err
		}
		if len(instead.Calls) == 0 {
			report("it sees no fault")
			return nil
		}
	}
	outcome, err := r.intervene(ctx, step, instead, nil, "")
	if err != nil {
		return err
	}
	report(string(outcome.Status))
	if outcome.Status != recordings.Passed {
		return nil
	}
	s.Flips++
	if s.Branch != "" {
		return nil
	}
	return r.keep(ctx, s, instead)
}

// keep runs a repair once more, as a branch of the session.
func (r *repairer) keep(ctx context.Context, s *Suspect, instead *recordings.Reply) error {
	step := r.Steps[s.Step]
	start, err := r.log.Branch(step.Event.Parent, recordings.Harness, recordings.ForRepair)
	if err != nil {
		return err
	}
	outcome, err := r.intervene(ctx, step, instead, r.log, start.On)
	if err != nil {
		return err
	}
	if instead != nil && outcome.Status == recordings.Passed { // a model may "correct" the tests
		*outcome = r.doubtChangedTests(ctx, r.log.Snapshot().Timeline(start.On), *outcome)
	}
	if _, err := r.log.Append(recordings.Event{On: start.On, Author: recordings.Harness, Outcome: outcome}); err != nil {
		return err
	}
	if outcome.Status == recordings.Doubted {
		s.Flips--
		r.say("step %d: the repair on branch %s is in doubt: %s", s.Step, start.On, outcome.Reason)
		return nil
	}
	if outcome.Status != recordings.Passed {
		s.Trials++
		r.say("step %d: the same repair failed when run again, as branch %s; the check may be flaky", s.Step, start.On)
		return nil
	}
	s.Branch = start.On
	if instead != nil {
		s.Instead = instead.Calls
	}
	return nil
}

// intervene takes another reply, or none, in a step's place, executes the later
// steps again, and runs the check.
func (r *repairer) intervene(ctx context.Context, at *recordings.Step, instead *recordings.Reply, log *recordings.Log, branch string) (_ *recordings.Outcome, err error) {
	run, err := r.rerun(ctx, r.recorded, r.before(at), log, branch)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	replaces := at.Event.ID
	if instead != nil {
		if _, err := run.session.Take(ctx, recordings.Event{Author: recordings.Model, Step: instead, Replaces: replaces}); err != nil {
			return nil, err
		}
		replaces = 0
	}
	run.known = cmp.Or(at.Checkpoint, run.known)
	for _, step := range r.Steps[at.N+1:] {
		if err := run.catchUp(ctx, step.Before, r.Steps[step.N-1]); err != nil {
			return nil, err
		}
		skipped, err := run.skipDelegated(ctx, step)
		if err != nil {
			return nil, err
		}
		if skipped || len(step.Actions) > 0 && len(Repeatable(step)) == 0 {
			continue // without its calls it would read as a final reply
		}
		if _, err := run.repeat(ctx, step, r.After(step.N), replaces); err != nil {
			return nil, err
		}
		replaces = 0
	}
	if err := run.catchUp(ctx, r.Pending, r.Last()); err != nil {
		return nil, err
	}
	return run.Check(ctx, r.Check)
}

// ask puts the model back before a step, with all that it knew then, and tells
// it how things ended.
func (r *repairer) ask(ctx context.Context, step *recordings.Step) (*recordings.Reply, error) {
	var calls strings.Builder
	for _, a := range step.Actions {
		fmt.Fprintf(&calls, "%s %s\n", a.Call.Tool, a.Call.Args)
	}
	var w window.Window
	w.Update(r.rec.TimelineAt(r.rec.Event(step.Event.Parent)))
	request, settings := w.Request(), r.Options.Settings
	if step.Settings != nil {
		settings.System, settings.Tools = step.Settings.System, step.Settings.Tools
	}
	request.Settings, request.Messages = &settings, append(slices.Clip(request.Messages), &llm.Message{
		Role: llm.User, Content: fmt.Sprintf(strings.TrimSpace(repairPrompt), step.N, calls.String(), r.Check, r.failure.Output),
	})
	reply, err := llm.Sender{Model: r.Options.Model}.Send(ctx, &request)
	if err != nil {
		return nil, err
	}
	r.Options.Settings.API, r.Options.Settings.Quirks = request.Settings.API, request.Settings.Quirks
	r.Usage.Add(reply.Usage)
	// Its words were said with hindsight, which no model has at that step.
	return &recordings.Reply{Calls: reply.Calls, Model: reply.Model}, nil
}

// logCost lets the session's totals count what the model was asked, however the search ended.
func (r *repairer) logCost() error {
	if r.Usage == (recordings.Usage{}) {
		return nil
	}
	notice := &recordings.Notice{Level: recordings.LevelInfo, Text: "blame asked the model for repairs", Usage: new(r.Usage)}
	_, err := r.log.Append(recordings.Event{On: r.Branch, Author: recordings.Harness, Notice: notice})
	return err
}
