package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"retake/recordings"
)

// A Driver takes a session's steps for an agent that asks its own model and
// runs its own tools. For each request it is told an [Observation], and then an
// [Offer]. Any goroutine may use it.
type Driver struct {
	session *Session
	jobs    chan func(context.Context)
	work    *work
	bodies  bodies
	family  *family
	files   authorship

	open     *recordings.Step     // the step whose results are yet to come
	settings *recordings.Settings // the agent's own, as last logged

	model     atomic.Pointer[string]
	suspected *atomic.Bool // by a lookout; children share it

	mu   sync.Mutex
	hold *hold
}

// Drive hands a session over to another agent, for good. Call it right after [Open].
func (s *Session) Drive() *Driver {
	d := &Driver{session: s, jobs: make(chan func(context.Context)), bodies: bodies{secrets: s.journal.secrets}}
	d.family, d.suspected = &family{loop: s.loop}, new(atomic.Bool)
	s.toolbox.unwrapped = nil // the agent's tools may share a name with ours
	s.gates.gates = s.drivenGates()
	s.settings.setModel(theirs{})
	s.driver = d
	d.work = s.worker.start(true, func(ctx context.Context) error {
		for {
			select {
			case do := <-d.jobs:
				d.family.mu.Lock() // a child may write to the log too
				do(ctx)
				d.family.mu.Unlock()
			case <-ctx.Done():
				return nil
			}
		}
	})
	return d
}

// theirs stands for the agent's model, which only the agent asks.
type theirs struct{}

func (theirs) Complete(context.Context, Request, func(Delta)) (*recordings.Reply, error) {
	return nil, ErrWrapped
}

// run has the session's work do a job, and waits for it.
func (d *Driver) run(ctx context.Context, do job) error {
	done := make(chan error)
	within := func(work context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(work, cancel)()
		done <- shielded(func() error { return cmp.Or(d.session.worker.runDeferred(ctx), do(ctx)) })
	}
	select {
	case d.jobs <- within:
		return <-done
	case <-ctx.Done():
		return ctx.Err()
	case <-d.work.done:
		return ErrClosed
	}
}

// Begin takes the first checkpoint. The agent must start after it.
func (d *Driver) Begin(ctx context.Context) error {
	return d.run(ctx, func(ctx context.Context) error {
		return cmp.Or(d.session.loop.begin(ctx), d.session.snapshots.settle())
	})
}

// Model returns the model that a person has put in place of the agent's own, or "".
func (d *Driver) Model() string { return *cmp.Or(d.model.Load(), new("")) }

// stepping reports that a person has paused, or let only one step go.
func (d *Driver) stepping() (stepping bool) {
	w := d.session.worker
	w.locked(func() { stepping = w.pace != flowing })
	return stepping
}

// Hide keeps credentials out of the log.
func (d *Driver) Hide(keys []string) { d.session.journal.secrets.AddKeys(keys) }

// Watch returns what shows a reply as it arrives.
func (d *Driver) Watch() func(Delta) {
	return maskedDeltas(d.session.journal.secrets, d.session.status.publish)
}

// An Observation is what is new in an agent's request.
type Observation struct {
	Settings recordings.Settings
	Results  []recordings.Result // any that answer no call of the last step are ignored
	Messages []recordings.Event
	Held     bool // the request has not left, so it can be stopped and changed
	// Summary is the agent's own, which now stands for all but the last Kept steps.
	Summary *recordings.Summary
	Kept    int
	// Plain names the calls whose results may be shortened: they are only text, and have not left.
	Plain []string
	// Repeated is the recorded step that the last one repeats. What was edited or cut there is so again.
	Repeated *recordings.Step
}

// Corrections are what the model must get, and the agent does not know of.
type Corrections struct {
	Results   map[string]string // by the call's id
	Shortened map[string]string // likewise, unless Results has another
	Messages  []string
}

// Observe ends the last step, and starts its checkpoint. It may wait for a person.
func (d *Driver) Observe(ctx context.Context, o Observation) (c Corrections, err error) {
	err = d.run(ctx, func(ctx context.Context) error {
		s, open := d.session, d.open != nil
		shortened := d.shorten(o)
		err := d.close(o.Results, recordings.Stopped)
		if !open {
			err = d.catchUp(ctx, !d.files.prompted.Load())
		}
		if err == nil && open {
			err = d.editAgain(o.Repeated)
		}
		if err == nil && open && o.Held {
			err = d.holdResults(ctx)
		}
		if open {
			c = corrections(s.journal.timeline)
		}
		c.Shortened = shortened
		s.status.doing(Thinking)
		err = errors.Join(err, d.compacted(o), d.use(o.Settings))
		for _, message := range o.Messages {
			err = errors.Join(err, s.journal.record(message))
		}
		return err
	})
	return c, err
}

func corrections(t *recordings.Timeline) Corrections {
	c := Corrections{Results: map[string]string{}}
	for _, action := range t.Last().Actions {
		if action.Ended != nil && action.Ended.Author == recordings.Human {
			c.Results[action.Call.ID] = action.Result.Sent
		}
	}
	for _, e := range t.Pending {
		if e.Message != nil {
			c.Messages = append(c.Messages, e.Message.Text)
		}
	}
	return c
}

// close gives each call of the open step its result, or else the state unreported.
func (d *Driver) close(results []recordings.Result, unreported recordings.State) (err error) {
	j, step := d.session.journal, d.open
	if step == nil {
		return nil
	}
	d.open, d.session.snapshots.stepping = nil, false
	for _, action := range step.Actions {
		at := slices.IndexFunc(results, func(r recordings.Result) bool { return r.Call == action.Call.ID })
		switch {
		case action.Result != nil:
		case at < 0:
			err = errors.Join(err, j.closeCall(action.Call, unreported, "the agent did not report the result"))
		default:
			j.secrets.learn(action.Call, j.timeline)
			result := results[at]
			result.Sent, result.Usage = j.secrets.Output(result.Sent), d.childsUsage(action)
			event := recordings.Event{Result: &result}
			if action.Child() > 0 { // its cost was counted as it arose, whether or not it is still at work
				j.status.set(func(status *Status) {
					status.Children, status.Cost = withChild(status.Children, result.Call), status.Cost-costOf(&event)
				})
			}
			err = errors.Join(err, j.record(event))
		}
	}
	d.files.jobs = d.files.jobs || outlives(step)
	return errors.Join(err, d.session.snapshots.checkpoint(step))
}

func (d *Driver) compacted(o Observation) error {
	j := d.session.journal
	through := j.timeline.Last().N - o.Kept
	if o.Summary == nil || through < 1 {
		return nil
	}
	summary := *o.Summary
	summary.Through = through
	return j.record(recordings.Event{Compaction: &recordings.Compaction{Reason: recordings.ForWindow, Summary: &summary}})
}

// use logs the agent's settings, if they have changed.
func (d *Driver) use(settings recordings.Settings) error {
	s := d.session
	settings.Model = cmp.Or(d.Model(), settings.Model)
	settings.Check, settings.Compress = s.settings.wanted.Check, s.settings.wanted.Compress
	if reflect.DeepEqual(d.settings, &settings) {
		return nil
	}
	d.settings = &settings
	s.status.set(func(status *Status) { status.Model, status.Window = settings.Model, settings.ContextWindow })
	return s.journal.record(recordings.Event{Settings: &settings})
}

// Settle waits for the checkpoint, which must be whole before the agent acts again.
func (d *Driver) Settle(ctx context.Context) error {
	return d.run(ctx, func(context.Context) error { return d.session.snapshots.settle() })
}

// An Offer is a model's reply, and the request that it answers.
type Offer struct {
	Reply *recordings.Reply
	Path  string
	Body  []byte
	// Held says that the agent has not seen the reply, so it goes through the gates.
	Held bool
	// Repeats is the recorded step that the reply comes from, if it does. The agent has not seen that either.
	Repeats *recordings.Step
	// Again asks for another reply to the same request.
	Again func(ctx context.Context) (*recordings.Reply, error)
}

// Take logs a reply as a step, and returns the reply that stands, with its calls
// as they may run. Refused has the results of those that must not. It may wait for a person.
// With an error there is a reply only if nothing is left to stop it.
func (d *Driver) Take(ctx context.Context, o Offer) (reply *recordings.Reply, refused []recordings.Result, err error) {
	err = d.run(ctx, func(ctx context.Context) error {
		s := d.session
		err := errors.Join(d.close(nil, recordings.Stopped), s.snapshots.settle())
		d.files.wordy = nil
		if err == nil && o.Held {
			err = d.look(ctx)
		}
		stored, next := d.bodies.store(o)
		if err == nil {
			err = s.journal.record(recordings.Event{Author: recordings.Model, Step: stored})
		}
		if err != nil {
			if d.passesUnlogged(o.Reply) {
				reply = new(*o.Reply)
			}
			return err
		}
		logged := s.journal.timeline.Last().Reply
		d.bodies.last, s.snapshots.stepping = next, true
		if usage := stored.Usage; usage != nil {
			s.status.set(func(status *Status) { status.Tokens = usage.Input + usage.Output })
		}
		switch {
		case o.Repeats != nil:
			err = d.repeat(ctx, o.Repeats)
		case o.Held:
			err = d.holdReply(ctx, o)
		}
		if err == nil && o.Held && len(s.journal.timeline.Last().Actions) > 0 {
			_ = d.look(ctx) // the hold may have been long; release meets a full disk too
		}
		d.open = s.journal.timeline.Last()
		if err != nil {
			s.status.doing(Idle)
			return errors.Join(err, s.journal.abandon(d.open, "the agent stopped waiting"), d.close(nil, ""))
		}
		reply, refused = standing(d.open, o.Reply, logged)
		return d.release(ctx)
	})
	return reply, refused, err
}

// release logs the calls that the agent is about to run. With none at all, its turn is over.
func (d *Driver) release(ctx context.Context) error {
	s, step := d.session, d.open
	if len(step.Actions) == 0 {
		defer s.status.doing(Idle)
		defer d.linger(step)
		return errors.Join(d.close(nil, ""), s.loop.conclude(ctx, &recordings.Outcome{Status: recordings.Done}, nil))
	}
	s.status.doing(Running)
	d.lookOut()
	for _, action := range step.Actions {
		if action.Result != nil {
			continue
		}
		s.journal.secrets.learn(action.Call, s.journal.timeline)
		err := s.snapshots.cover(ctx, action.Call)
		if err := errors.Join(err, s.journal.record(recordings.Event{Author: step.Event.Author, Call: new(action.Call)})); err != nil {
			return err
		}
	}
	return nil
}

// Aside logs a request that is no step. It does not wait for one that is held.
func (d *Driver) Aside(kind string, o Offer) {
	d.later(func() error {
		j := d.session.journal
		stored, _ := d.bodies.store(o)
		_, err := j.attach(recordings.Event{Author: recordings.Model, Parent: j.timeline.Last().Event.ID, Aside: &recordings.Aside{Kind: kind, Reply: stored}})
		return err
	})
}

// Record logs an event of the agent's own, such as a compaction or a notice. It does not wait either.
func (d *Driver) Record(e recordings.Event) {
	d.later(func() error { return d.session.journal.record(e) })
}

func (d *Driver) later(do func() error) {
	w := d.session.worker
	w.locked(func() { w.deferred = append(w.deferred, func(context.Context) error { return do() }) })
	select {
	case d.jobs <- func(ctx context.Context) { _ = w.runDeferred(ctx) }: // the next job meets a full disk too
	default: // the next job does it first
	}
}

// End logs how the agent ended, and runs the check.
func (d *Driver) End(ctx context.Context, status int) (outcome recordings.Outcome, err error) {
	err = d.run(ctx, func(ctx context.Context) error {
		s, unreported := d.session, recordings.Finished
		if status != 0 {
			unreported = recordings.Stopped
		}
		if err := d.leave(ctx, unreported); err != nil {
			return err
		}
		ended, err := s.loop.check(ctx)
		switch {
		case err != nil:
		case ended.Status == recordings.Done && status != 0:
			ended = &recordings.Outcome{Status: recordings.Errored, Reason: fmt.Sprintf("the agent exited with status %d", status)}
		case ended.Status == recordings.Passed && s.options.Audit != nil:
			ended = new(s.options.Audit(ctx, s.journal.timeline, *ended))
		case ended.Status == s.journal.timeline.Status() && s.journal.timeline.Tip.Change == nil && !d.files.late:
			ended = nil // its last reply has said so
		}
		err = s.loop.conclude(ctx, ended, err)
		outcome = *cmp.Or(s.journal.timeline.Outcome, &outcome)
		return err
	})
	return outcome, err
}
