// Package tui is retake's terminal interface. It draws a session's events and
// calls its verbs, and a replay is the same view with nothing to call.
//
// The model in model.go owns all state. Each pane has a file: timeline.go,
// inspector.go, terminal.go and input.go, with sheet.go for what slides over
// them. One table, in actions.go, gives the keys, the commands and the help.
// Update does no I/O: a command does, and comes back as a [news].
package tui

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/recordings"
)

// Options say what the interface shows. Set Session or Recording.
type Options struct {
	Session   harness.Client        // a live session to steer
	Recording *recordings.Recording // or one to replay
	Store     recordings.Store      // holds the checkpoints, and other sessions
	// Attached says that the session runs elsewhere, and goes on when the person leaves.
	Attached bool

	Task    string   // sent at the start
	Record  bool     // a person demonstrates the task, in the shell
	Label   string   // stands in the header in place of the model's name
	Notices []string // shown until the first key

	Theme       string // light or dark; otherwise the terminal is asked
	Bell, Mouse bool

	// These are optional. Each enables a command.

	// Fork copies the session, up to a step, into a folder, and returns the new id.
	Fork func(ctx context.Context, branch string, step int, dir string) (string, error)
	// Switch is told which session to open once Run has returned, or "" for a new one.
	Switch func(id string)
	// Setup opens first if the session has no model. It needs Switch.
	Setup *Setup
}

// Run shows the interface until the person quits or ctx ends. The caller closes the session.
func Run(ctx context.Context, o Options) error { return run(ctx, o) }

func run(ctx context.Context, o Options, terminal ...tea.ProgramOption) error {
	if (o.Session == nil) == (o.Recording == nil) {
		return errors.New("tui: set one of Session and Recording")
	}
	background, stop := context.WithCancel(ctx)
	defer stop()
	m, err := newModel(background, o)
	if err != nil {
		return err
	}
	defer func() { m.terminals.close() }()
	err = show(ctx, m, terminal...)
	if errors.Is(err, tea.ErrProgramPanic) && m.live != nil && !o.Attached {
		return fmt.Errorf("the interface hit a bug. Session %s is saved: retake resume %[1]s", m.recording.ID)
	}
	return err
}
