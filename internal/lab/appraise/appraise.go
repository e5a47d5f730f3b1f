// Package appraise adds a reviewer's verdicts, marks and comments to stored sessions.
package appraise

import (
	"errors"

	"retake/internal/connect/socket"
	"retake/recordings"
)

// A Reviewer writes under a name.
type Reviewer struct {
	Name  string
	Store recordings.Store
}

// Note attaches a note to an event, or with 0 to the session. It returns the session as it then is.
func (r Reviewer) Note(id string, on recordings.ID, note recordings.Note) (*recordings.Recording, error) {
	return r.write(id, func(log *recordings.Log) error { return r.attach(log, on, note) })
}

// Judge gives a verdict on a branch, which overrules the check's. With no branch
// named, it accepts the current one, or rejects the whole session.
func (r Reviewer) Judge(id, branch string, verdict recordings.Verdict) (*recordings.Recording, error) {
	return r.write(id, func(log *recordings.Log) error {
		t := log.Snapshot().Timeline(branch)
		last := t.Last().Event
		if err := r.overrule(log, t, verdict); err != nil {
			return err
		}
		switch {
		case verdict == recordings.Accepted:
		case branch == "":
			return r.attach(log, 0, recordings.Note{Verdict: verdict})
		case last.On != branch && t.Outcome != nil:
			return nil // its steps are all another branch's, which is not the one rejected
		}
		return r.attach(log, last.ID, recordings.Note{Verdict: verdict})
	})
}

func (r Reviewer) overrule(log *recordings.Log, t *recordings.Timeline, verdict recordings.Verdict) error {
	if t.Outcome == nil {
		return nil
	}
	o := *t.Outcome
	o.Status, o.Reason, o.Reward, o.Changed = recordings.Passed, string(verdict)+" by "+r.Name, nil, nil
	if verdict == recordings.Rejected {
		o.Status = recordings.Failed
	}
	_, err := log.Append(recordings.Event{On: t.Branch, Author: recordings.Human, Outcome: &o})
	return err
}

func (r Reviewer) attach(log *recordings.Log, on recordings.ID, note recordings.Note) error {
	note.By = r.Name
	_, err := log.Append(recordings.Event{Parent: on, Author: recordings.Human, Note: &note})
	return err
}

func (r Reviewer) write(id string, change func(*recordings.Log) error) (*recordings.Recording, error) {
	log, err := socket.Join(r.Store, id)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(change(log), log.Close()); err != nil {
		return nil, err
	}
	return r.Store.Read(id)
}
