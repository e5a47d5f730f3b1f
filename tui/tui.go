// Package tui is retake's terminal interface. It draws a session's events and
// calls its verbs, and a replay is the same view with nothing to call.
//
// A display runs one screen: a session's model, the browser or a comparison.
// The model passes keys and updates to its panes, which own their state, keys and
// drawing: timeline, inspector, input, player and statusBar. Commands that act on
// several come in groups: approval, rewinder, debugger, notes, takeover and
// settings. The actions of all these give the keys, the commands and the help.
//
// Nothing does I/O during an update: that goes through display.work.
package tui

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/lab/todo"
	"retake/recordings"
)

// Options say what the interface shows. Set Session or Recording.
type Options struct {
	Session   harness.Client        // a live session to steer
	Recording *recordings.Recording // or one to replay
	Branch    string                // where a replay starts; default: the current one
	Store     recordings.Store      // holds the checkpoints, and other sessions

	Attached bool     // the session runs elsewhere, and goes on when the person leaves
	Task     string   // sent at the start
	Record   bool     // a person demonstrates the task, in the shell
	Label    string   // stands in the header in place of the model's name
	Notices  []string // shown until the first key

	CommandFolders []string // of the user's own Markdown commands

	Theme       string // light or dark; otherwise the terminal is asked
	Bell, Mouse bool

	// These are optional. Each enables a command.

	// Fork copies the session, up to a step, into a folder, and returns the new id.
	Fork func(ctx context.Context, branch string, step int, dir string) (string, error)
	// Ask has a model answer a question about a branch.
	Ask Asker
	// Rebase takes a list of steps in a scratch copy, as a new branch of the live session.
	Rebase func(ctx context.Context, branch string, list todo.List, trim bool) (todo.Result, error)
	// Reviewer gives the name under which verdicts and comments are left.
	Reviewer func() string
	// Switch is told which session to open once Run has returned, or "" for a new one.
	Switch func(id string)
	// Setup opens first if the session has no model. It needs Switch.
	Setup *Setup
}

// Setup lets a person choose a model. A server is a preset's name or a URL.
type Setup struct {
	// Servers lists each preset's name, and a remark on it.
	Servers [][2]string
	// Models lists a server's models.
	Models func(ctx context.Context, server string) ([]string, error)
	// Save keeps the choice, and Demo asks for the demo. The session is then
	// opened anew, to be sent any task that has waited for a model.
	Save func(server, model, task string) error
	Demo func()
}

// Run shows the interface until the person quits or ctx ends. If the session ends
// first, the interface becomes its replay. The caller closes the session.
func Run(ctx context.Context, o Options) error { return run(ctx, o) }

func run(ctx context.Context, o Options, terminal ...tea.ProgramOption) error {
	if (o.Session == nil) == (o.Recording == nil) {
		return errors.New("tui: set one of Session and Recording")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m, err := newModel(newDisplay(ctx, o))
	if err != nil {
		return err
	}
	defer m.inspector.terminals.close()
	err = m.show(m, terminal...)
	if errors.Is(err, tea.ErrProgramPanic) && m.session.live && !o.Attached {
		return fmt.Errorf("the interface hit a bug. Session %s is saved: retake resume %[1]s", m.session.ID)
	}
	return err
}
