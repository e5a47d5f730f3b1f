package bundle

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"retake/recordings"
)

// A fingerprint tells an event in any copy of its session. Ids differ once both
// copies have grown, and text differs by redaction.
type fingerprint struct {
	time   int64
	kind   recordings.Type
	author recordings.Author
}

// match gives, for each of their events that we have, our id of it.
func match(ours, theirs *recordings.Recording) map[recordings.ID]recordings.ID {
	of := func(e *recordings.Event) fingerprint { return fingerprint{e.Time.UnixMicro(), e.Type, e.Author} }
	waiting := map[fingerprint][]recordings.ID{}
	for _, e := range ours.Events {
		waiting[of(e)] = append(waiting[of(e)], e.ID)
	}
	ids := map[recordings.ID]recordings.ID{}
	for _, e := range theirs.Events {
		if same := waiting[of(e)]; len(same) > 0 {
			ids[e.ID], waiting[of(e)] = same[0], same[1:]
		}
	}
	return ids
}

// firstCopy returns the stored session to which a bundle's belongs, or "".
//
// The user's own session takes one back from a reviewer, but never with steps:
// it is trusted, and they could bring a stranger's shell state or check.
func firstCopy(store recordings.Store, stored []recordings.Info, theirs *recordings.Recording, returned bool) (id string) {
	info := theirs.Info()
	for _, candidate := range stored {
		if !candidate.Started.Equal(info.Started) {
			continue
		}
		ours, err := store.Read(candidate.ID)
		switch {
		case err != nil:
		case ours.Session().Imported == importedFrom:
			// Sessions that were read from one file of another agent's may start together.
			if opening(ours) == opening(theirs) {
				id = ours.ID
			}
		case returned && ours.Session().Imported == "" && onlyReviewed(ours, theirs):
			return ours.ID
		}
	}
	return id
}

func opening(rec *recordings.Recording) string {
	if i := slices.IndexFunc(rec.Events, func(e *recordings.Event) bool { return e.Message != nil }); i >= 0 {
		return rec.Events[i].Message.Text
	}
	return ""
}

func onlyReviewed(ours, theirs *recordings.Recording) bool {
	ids := match(ours, theirs)
	return !slices.ContainsFunc(theirs.Events, func(e *recordings.Event) bool {
		verdict := e.Type == recordings.TypeOutcome && e.Outcome != nil && e.Author == recordings.Human
		return ids[e.ID] == 0 && !verdict && (e.Type != recordings.TypeNote || e.Note == nil)
	})
}

// A merger adds to a session what another copy of it has gained.
type merger struct {
	log *recordings.Log
	ids map[recordings.ID]recordings.ID
	// ours has what the log has. Their branches may go by other names in it.
	ours, theirs *recordings.Recording
	trusted      bool
}

// merge can be cut off at any point, and the next import does the rest.
func merge(store recordings.Store, id string, theirs *recordings.Recording, dir string) error {
	log, err := store.Resume(id)
	if err != nil {
		return err
	}
	m := merger{log: log, ours: log.Snapshot(), theirs: theirs}
	m.ids, m.trusted = match(m.ours, theirs), m.ours.Session().Imported == ""
	if !m.trusted {
		err = m.takeFiles(store.SessionDir(id), dir)
	}
	for _, e := range theirs.Events {
		if err == nil && m.ids[e.ID] == 0 {
			err = m.add(e)
		}
	}
	return errors.Join(err, log.Close())
}

func (m *merger) takeFiles(into, from string) error {
	blobs, _ := os.ReadDir(filepath.Join(from, recordings.BlobsName)) // there may be none
	if err := os.MkdirAll(filepath.Join(into, recordings.BlobsName), 0o700); err != nil {
		return err
	}
	for _, blob := range blobs {
		name := filepath.Join(recordings.BlobsName, blob.Name())
		if _, err := os.Stat(filepath.Join(into, name)); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.Rename(filepath.Join(from, name), filepath.Join(into, name)); err != nil {
			return err
		}
	}
	// Frames name their branch, so theirs fit only if no steps or branches were made here.
	known := match(m.theirs, m.ours)
	if slices.ContainsFunc(m.ours.Events, func(e *recordings.Event) bool { return known[e.ID] == 0 && (e.Step != nil || e.Branch != nil) }) {
		return nil
	}
	err := os.Rename(filepath.Join(from, recordings.TerminalName), filepath.Join(into, recordings.TerminalName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (m *merger) add(theirs *recordings.Event) (err error) {
	e := *theirs
	e.Parent, e.Replaces = m.ids[e.Parent], m.ids[e.Replaces]
	parent := m.ours.Event(e.Parent)
	if parent == nil || e.On != "" && parent.On == "" || e.Session != nil || e.Restore != nil {
		return nil // it follows a damaged line, or is about their workspace
	}
	switch {
	case m.trusted && e.Outcome != nil:
		e = m.verdict(e, parent)
	case m.trusted:
		e = recordings.Event{Parent: e.Parent, Time: e.Time, Author: e.Author, Note: e.Note}
	case e.Compaction != nil:
		e.Compaction = new(*e.Compaction)
		e.Compaction.Undo = m.ids[e.Compaction.Undo]
	case e.Head != nil:
		e.Head = &recordings.Head{Branch: m.branchOf(e.Head.Branch, theirs.ID)}
	}
	var written *recordings.Event
	switch {
	case e.Branch != nil:
		written, err = m.log.Graft(e)
	case e.On != "":
		if e.On, err = m.branchAfter(parent, &e); err == nil {
			written, err = m.log.Append(e)
		}
	default:
		written, err = m.log.Append(e)
	}
	if err == nil {
		m.ids[theirs.ID] = written.ID
		m.ours.Add(written)
	}
	return err
}

// verdict keeps only a reviewer's word of an outcome, since its check could later be run.
func (m *merger) verdict(e recordings.Event, parent *recordings.Event) recordings.Event {
	o := *cmp.Or(m.ours.TimelineAt(parent).Outcome, &recordings.Outcome{})
	o.Status, o.Reason, o.Reward, o.Changed = e.Outcome.Status, e.Outcome.Reason, nil, nil
	return recordings.Event{On: parent.On, Time: e.Time, Author: e.Author, Outcome: &o}
}

// branchOf returns our name for one of their branches, as it was before an event.
func (m *merger) branchOf(name string, before recordings.ID) string {
	for _, e := range slices.Backward(m.theirs.Events) {
		ours := m.ours.Event(m.ids[e.ID])
		if e.ID < before && e.On == name && ours != nil {
			return ours.On
		}
	}
	return m.ours.Head()
}

// branchAfter returns the branch on which an event can follow its parent. If
// both copies went on from there, theirs gets a new one. Verdicts are no parting.
func (m *merger) branchAfter(parent, e *recordings.Event) (string, error) {
	tip := m.ours.Tip(parent.On)
	for tip != nil && tip != parent && tip.Outcome != nil {
		tip = m.ours.Event(tip.Parent)
	}
	if tip == parent {
		return parent.On, nil
	}
	start, err := m.log.Graft(recordings.Event{
		Parent: parent.ID, Time: e.Time, Author: recordings.Harness, Branch: &recordings.Branch{Reason: recordings.ForImport},
	})
	if err != nil {
		return "", err
	}
	m.ours.Add(start)
	return start.On, nil
}
