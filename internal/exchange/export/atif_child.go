package export

import (
	"encoding/json"

	"retake/internal/exchange/atif"
	"retake/recordings"
)

// embed puts a call's child into the document, and returns the reference to it.
func (b *trajectory) embed(a *recordings.Action) []json.RawMessage {
	if a.Child() == 0 {
		return nil
	}
	doc, err := b.childDocument(a.Child())
	if err != nil {
		b.Warn("session %s: sub-agent %d is left out: %v", b.rec.ID, a.Child(), err)
		return nil
	}
	// The two hold only what was read from JSON, so they encode.
	encoded, _ := recordings.Encode(doc)
	ref, _ := recordings.Encode(map[string]string{"trajectory_id": doc.TrajectoryID, "session_id": doc.SessionID})
	b.doc.Subagents = append(b.doc.Subagents, encoded)
	if !b.written[a.Ended.ID] {
		b.spent.Add(a.Result.Usage)
	}
	return []json.RawMessage{ref}
}

func (b *trajectory) childDocument(n int) (atif.Trajectory, error) {
	source, err := b.source.Child(n)
	if err != nil {
		return atif.Trajectory{}, err
	}
	parts, err := b.prepareBranches(source, []string{source.Head()})
	if err != nil {
		return atif.Trajectory{}, err
	}
	return document(parts[0]), nil
}
