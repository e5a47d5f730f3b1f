package experiment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"retake/harness"
	"retake/recordings"
)

// headStart bounds the time that a rerun gives a job to get as far as it had.
const headStart = 10 * time.Second

// A launch is when a job's call began, as recorded and in a rerun.
type launch struct{ then, now time.Time }

// noteJobs takes note of the jobs that these actions are about to start, or to see end.
func (r *rerun) noteJobs(actions []*recordings.Action) {
	for _, a := range actions {
		switch {
		case a.Result.ExitCode != nil:
			delete(r.launches, a.Call.Effects().Terminal)
		case a.Result.Job != "":
			r.launches[a.Result.Job] = launch{a.Started.Time, time.Now()}
		}
	}
}

// awaitJobs gives each job the time that it had before a step. A server came up
// while the model thought, and a rerun does not think.
func (r *rerun) awaitJobs(ctx context.Context, step *recordings.Step) {
	for terminal, began := range r.launches {
		select {
		case <-time.After(min(step.Event.Time.Sub(began.then), headStart) - time.Since(began.now)):
		case <-ctx.Done():
		}
		if step.Event.Time.Sub(began.then) > headStart {
			delete(r.launches, terminal)
		}
	}
}

// endJob repeats the end of a job, of which an event told the model: it stops
// one that was stopped, and waits for any other.
func (r *rerun) endJob(ctx context.Context, e *recordings.Event) error {
	was := e.Message.Job
	stop := harness.StopJob{Terminal: was.Terminal}
	if was.State == recordings.Finished {
		stop.Delay = time.Minute + 3*e.Time.Sub(r.began)
	}
	result, err := r.session.Do(ctx, stop)
	delete(r.launches, was.Terminal)
	r.ended[cmp.Or(was.Terminal, "main")] = result.Job
	return err
}

// compareJobs compares the jobs whose end came just before a step.
func (v *verifier) compareJobs(step *recordings.Step) *Divergence {
	for _, e := range step.Before {
		if e.Message == nil || e.Message.Job == nil || e.Message.Job.State != recordings.Finished {
			continue
		}
		was, now := e.Message.Job, v.ended[e.Message.Job.Terminal]
		if now.State == was.State && now.ExitCode == was.ExitCode {
			continue
		}
		status := "still running"
		if now.State == recordings.Finished {
			status = fmt.Sprint("exit ", now.ExitCode)
		}
		diff := fmt.Sprintf("in the background: %s\nrecorded: exit %d\nnow:      %s\n", was.Command, was.ExitCode, status)
		return &Divergence{Step: step.N, What: "status", Diff: diff}
	}
	return nil
}

// anyRunning reports whether, as recorded, some command has outlasted its call and not yet ended.
func (v *verifier) anyRunning() bool {
	for terminal := range v.outlasting {
		if _, ended := v.ended[terminal]; !ended {
			return true
		}
	}
	return false
}
