package agent

import (
	"context"

	"retake/internal/lab/judge"
	"retake/recordings"
)

// Reader returns the settings' model as a reader, and the copy of a session,
// without its secrets, that it may be shown.
func (s Setup) Reader(rec *recordings.Recording) (*judge.Reader, *recordings.Recording, error) {
	adviser, err := s.Adviser()
	if err != nil {
		return nil, nil, err
	}
	clean, err := adviser.Redactor.Recording(rec)
	return &judge.Reader{Send: adviser.Ask, Room: adviser.Room(), MaxCost: s.Settings.MaxCost}, clean, err
}

// Ask has the settings' model answer a question about a branch.
func (s Setup) Ask(ctx context.Context, rec *recordings.Recording, branch, question string) (judge.Answer, error) {
	reader, clean, err := s.Reader(rec)
	if err != nil {
		return judge.Answer{}, err
	}
	return reader.Ask(ctx, clean.Timeline(branch), question)
}
