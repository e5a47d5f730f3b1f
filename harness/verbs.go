package harness

import (
	"context"
	"errors"

	"retake/recordings"
)

// A Verb is something that a person asks of a session. Verbs are plain data,
// so that they can come from another process.
type Verb interface {
	do(ctx context.Context, s *Session, r *Result) error
}

// Verbs has one of each kind of verb.
var Verbs = []Verb{
	Send{}, Continue{}, Step{}, Pause{}, Interrupt{}, Unqueue{}, Answer{}, SetMode{}, Break{}, Unbreak{},
	Edit{}, PreviewRewind{}, Rewind{}, Retry{}, Resample{}, Pick{},
	Note{}, Compact{}, Drop{}, EditSummary{}, UndoCompaction{}, ListModels{}, UseModel{},
	Takeover{}, Type{}, HandBack{}, RunCommand{}, Resize{}, PauseRecording{}, Demonstrate{}, Finish{}, DraftThoughts{},
}

// Do carries out a verb.
func (s *Session) Do(ctx context.Context, verb Verb) (Result, error) {
	var result Result
	err := verb.do(ctx, s, &result)
	return result, err
}

// Models lets a session change its model by name.
type Models interface {
	ListModels(ctx context.Context) ([]string, error)
	OpenModel(name string) (Model, recordings.Settings, error)
}

var errFixedModel = errors.New("this session's model cannot be changed")

// ListModels asks which models there are to use.
type ListModels struct{}

func (ListModels) do(ctx context.Context, s *Session, r *Result) (err error) {
	if s.options.Models == nil {
		return errFixedModel
	}
	r.Models, err = s.options.Models.ListModels(ctx)
	return err
}

// UseModel changes the model from the next step on.
type UseModel struct{ Name string }

func (v UseModel) do(_ context.Context, s *Session, _ *Result) error {
	if s.options.Models == nil {
		return errFixedModel
	}
	model, settings, err := s.options.Models.OpenModel(v.Name)
	if err != nil {
		return err
	}
	return s.SetModel(model, settings)
}

// Send is [Session.Send] as a verb.
type Send struct{ Text string }

func (v Send) do(_ context.Context, s *Session, _ *Result) error {
	return s.Send(v.Text)
}

// Continue is [Session.Continue] as a verb.
type Continue struct{}

func (Continue) do(_ context.Context, s *Session, _ *Result) error {
	return s.Continue()
}

// Step is [Session.Step] as a verb.
type Step struct{}

func (Step) do(_ context.Context, s *Session, _ *Result) error {
	return s.Step()
}

// Pause is [Session.Pause] as a verb.
type Pause struct{}

func (Pause) do(_ context.Context, s *Session, _ *Result) error {
	s.Pause()
	return nil
}

// Interrupt is [Session.Interrupt] as a verb.
type Interrupt struct{}

func (Interrupt) do(_ context.Context, s *Session, _ *Result) error {
	s.Interrupt()
	return nil
}

// Unqueue is [Session.Unqueue] as a verb.
type Unqueue struct{}

func (Unqueue) do(_ context.Context, s *Session, r *Result) error {
	r.Messages = s.Unqueue()
	return nil
}

func (v Answer) do(_ context.Context, s *Session, _ *Result) error {
	return s.Answer(v)
}

// SetMode is [Session.SetMode] as a verb.
type SetMode struct{ Mode Mode }

func (v SetMode) do(_ context.Context, s *Session, _ *Result) error {
	s.SetMode(v.Mode)
	return nil
}

// Break is [Session.Break] as a verb.
type Break struct{ Point string }

func (v Break) do(_ context.Context, s *Session, _ *Result) error {
	return s.Break(v.Point)
}

// Unbreak is [Session.Unbreak] as a verb.
type Unbreak struct{ Point string }

func (v Unbreak) do(_ context.Context, s *Session, _ *Result) error {
	s.Unbreak(v.Point)
	return nil
}

func (v Edit) do(_ context.Context, s *Session, _ *Result) error {
	return s.Edit(v)
}

// PreviewRewind is [Session.Preview] as a verb.
type PreviewRewind struct{ Target Target }

func (v PreviewRewind) do(_ context.Context, s *Session, r *Result) (err error) {
	r.Preview, err = s.Preview(v.Target)
	return err
}

// Rewind is [Session.Rewind] as a verb.
type Rewind struct{ Target Target }

func (v Rewind) do(_ context.Context, s *Session, _ *Result) error {
	return s.Rewind(v.Target)
}

// Retry is [Session.Retry] as a verb.
type Retry struct {
	Step      int
	Scope     Scope
	Previewed string // as in a [Target]
}

func (v Retry) do(_ context.Context, s *Session, _ *Result) error {
	return s.Retry(v)
}

// Resample is [Session.Resample] as a verb.
type Resample struct{ Step, N int }

func (v Resample) do(ctx context.Context, s *Session, r *Result) (err error) {
	r.Proposals, err = s.Resample(ctx, v.Step, v.N)
	return err
}

// Pick is [Session.Pick] as a verb.
type Pick struct {
	Proposal  recordings.ID
	Scope     Scope
	Previewed string // as in a [Target]
}

func (v Pick) do(_ context.Context, s *Session, _ *Result) error {
	return s.Pick(v)
}

// Note is [Session.Note] as a verb.
type Note struct {
	Step int
	Note recordings.Note
}

func (v Note) do(_ context.Context, s *Session, _ *Result) error {
	return s.Note(v.Step, v.Note)
}

// Compact is [Session.Compact] as a verb.
type Compact struct{}

func (Compact) do(_ context.Context, s *Session, _ *Result) error {
	return s.Compact()
}

// Drop is [Session.Drop] as a verb.
type Drop struct{ Step int }

func (v Drop) do(_ context.Context, s *Session, _ *Result) error {
	return s.Drop(v.Step)
}

// EditSummary is [Session.EditSummary] as a verb.
type EditSummary struct{ Text string }

func (v EditSummary) do(_ context.Context, s *Session, _ *Result) error {
	return s.EditSummary(v.Text)
}

// UndoCompaction is [Session.UndoCompaction] as a verb.
type UndoCompaction struct{ ID recordings.ID }

func (v UndoCompaction) do(_ context.Context, s *Session, _ *Result) error {
	return s.UndoCompaction(v.ID)
}

// Takeover is [Session.Takeover] as a verb.
type Takeover struct{ Terminal string }

func (v Takeover) do(_ context.Context, s *Session, _ *Result) error {
	return s.Takeover(v.Terminal)
}

// Type is [Session.Type] as a verb.
type Type struct{ Keys []byte }

func (v Type) do(_ context.Context, s *Session, _ *Result) error {
	s.Type(v.Keys)
	return nil
}

// HandBack is [Session.HandBack] as a verb.
type HandBack struct{}

func (HandBack) do(_ context.Context, s *Session, _ *Result) error {
	s.HandBack()
	return nil
}

// RunCommand is [Session.RunCommand] as a verb.
type RunCommand struct{ Command string }

func (v RunCommand) do(_ context.Context, s *Session, _ *Result) error {
	return s.RunCommand(v.Command)
}

// Resize is [Session.Resize] as a verb.
type Resize struct{ Cols, Rows int }

func (v Resize) do(_ context.Context, s *Session, _ *Result) error {
	s.Resize(v.Cols, v.Rows)
	return nil
}

// PauseRecording is [Session.PauseRecording] as a verb.
type PauseRecording struct{ Paused bool }

func (v PauseRecording) do(_ context.Context, s *Session, _ *Result) error {
	s.PauseRecording(v.Paused)
	return nil
}

// Demonstrate is [Session.Demonstrate] as a verb.
type Demonstrate struct{ Task string }

func (v Demonstrate) do(_ context.Context, s *Session, _ *Result) error {
	return s.Demonstrate(v.Task)
}

// Finish is [Session.Finish] as a verb.
type Finish struct {
	Answer string
	Status recordings.Status
}

func (v Finish) do(ctx context.Context, s *Session, _ *Result) error {
	return s.Finish(ctx, v.Answer, v.Status)
}

// DraftThoughts is [Session.DraftThoughts] as a verb.
type DraftThoughts struct{}

func (DraftThoughts) do(ctx context.Context, s *Session, _ *Result) error {
	return s.DraftThoughts(ctx)
}
