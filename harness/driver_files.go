package harness

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// afterword is how long an agent may take to act on its last words, even if it then waits for a person.
const afterword = 2 * time.Second

// authorship tells an outside agent's changes to files from a person's, while no call is open.
type authorship struct {
	// wordy is the last step, if it had no call and the agent may yet act on its text.
	wordy  *recordings.Step
	before *recordings.Checkpoint // the files before that step
	since  time.Time
	late   bool // its checkpoint is newer than its outcome

	prompted atomic.Bool // a person has had the turn since then
	jobs     bool        // the agent has left something running
}

// Prompted says that a person has had the turn, so that what has changed since the agent's last words may be theirs.
func (d *Driver) Prompted() { d.files.prompted.Store(true) }

// linger keeps a step with no call open to what the agent writes next.
func (d *Driver) linger(step *recordings.Step) {
	s, f := d.session, &d.files
	if s.snapshots.workspace == nil || step.Checkpoint == nil || s.journal.timeline.State() != step.Checkpoint {
		return
	}
	f.wordy, f.before, f.since, f.late = step, s.snapshots.latest, time.Now(), false
	f.prompted.Store(false)
	time.AfterFunc(afterword, func() {
		d.later(func() error {
			if f.wordy != step {
				return nil
			}
			return d.claim(context.Background())
		})
	})
}

// claim gives the lingering step a checkpoint of the files as they are now.
func (d *Driver) claim(ctx context.Context) error {
	c, f := d.session.snapshots, &d.files
	if c.workspace == nil {
		return nil
	}
	now, err := c.workspace.Take(ctx, f.before)
	if err != nil || checkpoint.Alike(c.latest, now) {
		return nil //nolint:nilerr // the next scan reports it
	}
	now.Shell, c.latest, f.late = c.latest.Shell, now, true
	_, err = c.journal.attach(recordings.Event{Parent: f.wordy.Event.ID, Checkpoint: now})
	c.journal.absorb()
	return err
}

// catchUp logs what has changed with no call open: as the last step's doing if the agent went on by itself, or else as a person's.
func (d *Driver) catchUp(ctx context.Context, byItself bool) (err error) {
	if d.files.wordy != nil && byItself {
		err = d.claim(ctx)
	}
	d.files.wordy = nil
	if err != nil {
		return err
	}
	return d.session.snapshots.scan(ctx)
}

// leave ends the last step of an agent that has exited.
func (d *Driver) leave(ctx context.Context, unreported recordings.State) error {
	if err := d.close(nil, unreported); err != nil {
		return err
	}
	return d.catchUp(ctx, !d.files.prompted.Load() || time.Since(d.files.since) < afterword)
}

// Look logs what a person changed while the model thought. Call it before the agent can act on a reply that is not held.
func (d *Driver) Look(ctx context.Context) error { return d.run(ctx, d.look) }

func (d *Driver) look(ctx context.Context) error {
	c := d.session.snapshots
	err := c.settle()
	busy := d.open != nil || d.files.wordy != nil || d.files.jobs
	if err != nil || busy || c.workspace == nil || c.complaint != "" || c.workspace.Fresh() {
		return err
	}
	return c.scan(ctx)
}

// outlives reports whether any of a step's calls may still be at work, though it has a result.
func outlives(step *recordings.Step) bool {
	return slices.ContainsFunc(step.Actions, func(a *recordings.Action) bool {
		e := a.Call.Effects()
		command := strings.NewReplacer("&&", "", ">&", "", "&>", "").Replace(e.Runs)
		running := a.Result != nil && (a.Result.State == recordings.Running || strings.Contains(a.Result.Sent, "running with session ID"))
		return running || e.Kind == recordings.Types || strings.Contains(command, "&") || strings.Contains(string(a.Call.Args), `background":`)
	})
}
