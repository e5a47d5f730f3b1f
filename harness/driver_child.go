package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"retake/recordings"
)

// Child returns the driver of a child session, for a sub-agent that began with
// these messages. One of them must be an argument of a call of the last step,
// unless the caller is sure; otherwise there is no child. It ends with its parent.
func (d *Driver) Child(ctx context.Context, opening []string, sure bool) (driver *Driver, err error) {
	err = d.run(ctx, func(context.Context) error {
		j := d.session.journal
		action := delegating(j.timeline.Last(), opening)
		if action == nil && !sure {
			return nil
		}
		var call recordings.Call
		if action != nil {
			call = action.Call
		}
		child, err := d.family.newChild(call)
		if err != nil {
			return fmt.Errorf("cannot record a sub-agent: %w", err)
		}
		child.Options.Store = "" // the parent's checkpoints have its changes
		session, err := child.Open()
		if err != nil {
			return errors.Join(err, child.Log.Close())
		}
		driver = session.Drive()
		driver.suspected = d.suspected
		if err := d.tie(child, session); err != nil {
			return err
		}
		if action == nil {
			return j.notify(recordings.LevelInfo, "a sub-agent works in session %s", session.ID())
		}
		return j.record(recordings.Event{Author: action.Started.Author, Call: &child.call})
	})
	return driver, err
}

// delegating returns the call that has one of these messages for an argument, and no child yet.
func delegating(step *recordings.Step, opening []string) *recordings.Action {
	for _, action := range step.Actions {
		var args map[string]any
		if action.Started == nil || action.Child() > 0 || json.Unmarshal(action.Call.Args, &args) != nil {
			continue
		}
		for _, value := range args {
			text, _ := value.(string)
			if text != "" && slices.ContainsFunc(opening, func(m string) bool { return strings.TrimSpace(m) == strings.TrimSpace(text) }) {
				return action
			}
		}
	}
	return nil
}

// tie has a child follow its parent's mode, pauses and breakpoints, and ask its parent's person.
func (d *Driver) tie(child *Child, session *Session) error {
	s, life := d.session, d.session.worker.life
	own, err := session.Subscribe(life)
	parents, parentErr := s.Subscribe(life)
	if err := errors.Join(err, parentErr); err != nil {
		return errors.Join(err, session.Close(), child.Log.Close())
	}
	step := s.journal.timeline.Last().N
	s.status.set(func(*Status) { d.family.step = step })
	t := &tie{family: d.family, session: session, news: ChildStatus{Call: child.call.ID}}
	t.obey(parents.Status)
	s.worker.background.Go(func() {
		defer child.Log.Close()
		defer session.Close()
		for life.Err() == nil {
			select {
			case <-own.ready:
				_ = t.report(own.Take()) // the parent's next write fails too
			case <-parents.ready:
				parents.Take()
				t.follow(s.Status())
			case answer := <-t.answers():
				_ = t.pass(life, answer) // only a child of ours can fail to go on
			}
		}
	})
	return nil
}

// follow is obey for a child whose parent works beside it, and may ask a question over the child's.
func (t *tie) follow(parent Status) {
	if t.relayed != nil && parent.Question != t.relayed && len(t.relayed.answers) == 0 {
		t.relayed = nil
	}
	t.obey(parent)
	idle := t.news.Activity == Idle && slices.ContainsFunc(parent.Children, func(c ChildStatus) bool { return c.Call == t.news.Call })
	if idle {
		t.family.status.set(func(status *Status) { status.Children = withChild(status.Children, t.news.Call) })
	}
}

// childsUsage returns what the child of a call has spent, if it has one.
func (d *Driver) childsUsage(action *recordings.Action) *recordings.Usage {
	if action.Child() == 0 {
		return nil
	}
	child, err := d.session.journal.log.Snapshot().Child(action.Child())
	if err != nil {
		return nil
	}
	return child.Spent()
}
