package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"retake/recordings"
)

// An EditPrompt starts a branch on which the system prompt, or a tool's
// description, has another text, and leaves the session paused there. The text
// holds for the rest of that branch.
type EditPrompt struct {
	// Step is the first to get the text. One past the last goes back on nothing.
	Step int
	Tool string // empty for the system prompt
	Text string
	// KeepFiles and Previewed are as in an [Edit].
	KeepFiles bool
	Previewed string
}

func (v EditPrompt) do(ctx context.Context, s *Session, _ *Result) error {
	switch {
	case strings.TrimSpace(v.Text) == "":
		return errors.New("the text is empty, so nothing was changed")
	case v.Tool != "" && toolIndex(s.settings.tools, v.Tool) < 0:
		return fmt.Errorf("this session has no tool %q", v.Tool)
	}
	return s.worker.exclusively(ctx, func(ctx context.Context) error {
		if err := v.branch(ctx, s); err != nil {
			return err
		}
		edited := s.settings.whole()
		reword(edited, v.Tool, v.Text)
		return s.settings.record(recordings.Human, edited)
	})
}

func (v EditPrompt) branch(ctx context.Context, s *Session) error {
	if err := s.snapshots.settle(); err != nil {
		return err
	}
	t := s.journal.timeline
	if v.Step == len(t.Steps) {
		return s.branchAt(ctx, t.Tip.ID, nil, Target{Scope: ConversationOnly}, recordings.ForEdit)
	}
	step, err := stepAt(t, v.Step, 1)
	if err != nil {
		return err
	}
	return s.branchBefore(ctx, step.Event, Edit{KeepFiles: v.KeepFiles, Previewed: v.Previewed}.Target(), recordings.ForEdit)
}

// reword gives a tool, or without one the system prompt, a person's text.
func reword(s *recordings.Settings, tool, text string) {
	if tool == "" {
		s.System, s.Edited.System = text, true
		return
	}
	i := toolIndex(s.Tools, tool)
	if i < 0 { // its server may be gone
		return
	}
	s.Tools = slices.Clone(s.Tools)
	s.Tools[i].Description = text
	if !slices.Contains(s.Edited.Tools, tool) {
		s.Edited.Tools = append(slices.Clip(s.Edited.Tools), tool)
	}
}

// keepEdits carries over what a person wrote of earlier settings.
func keepEdits(s, was *recordings.Settings) {
	if was.Edited.System {
		reword(s, "", was.System)
	}
	for _, tool := range was.Tools {
		if slices.Contains(was.Edited.Tools, tool.Name) {
			reword(s, tool.Name, tool.Description)
		}
	}
}

func toolIndex(tools []recordings.Tool, name string) int {
	return slices.IndexFunc(tools, func(t recordings.Tool) bool { return t.Name == name })
}
