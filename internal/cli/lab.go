package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"retake/internal/lab/experiment"
	"retake/internal/view/termtext"
	"retake/internal/workspace/checkpoint"
	"retake/internal/workspace/sandbox"
	"retake/internal/workspace/tempdir"
	"retake/recordings"
	"retake/tools"
)

// scratchFlags are those of a command that runs calls in scratch copies.
type scratchFlags struct {
	yes, unconfined bool
	noModel         bool // none is needed, so a fault in its settings is none
}

func (f *scratchFlags) addTo(a *app, command *cobra.Command) {
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	a.settingFlags(command, "sandbox-network")
	command.Flags().BoolVar(&f.unconfined, "unconfined", false, "run without bubblewrap, with all your rights")
}

// lab returns what makes scratch copies of a session's workspace. It takes up
// that workspace and its settings, unless the user has named another.
func (a *app) lab(origin recordings.Session, flags scratchFlags) (*experiment.Lab, error) {
	source := a.source(origin)
	if source != "" && source != a.Workspace {
		if err := a.enter(source); err != nil {
			return nil, err
		}
	}
	setup := a.Setup
	if flags.noModel {
		setup.Settings.Model = ""
	}
	lab, err := setup.Lab(flags.unconfined, func(text string) { a.warn("%s", text) })
	if err != nil {
		return nil, err
	}
	lab.Store, lab.Origin, lab.Source = a.store.Dir, origin.Workspace, source
	return lab, nil
}

// source returns where a session's workspace is now, or "". The path in an
// import is a stranger's word, so no files are taken from there.
func (a *app) source(origin recordings.Session) string {
	if a.directory != "" {
		return a.Workspace
	}
	if stat, err := os.Stat(origin.Workspace); err != nil || !stat.IsDir() || origin.Imported != "" {
		return ""
	}
	return origin.Workspace
}

// consent asks before what runs in scratch copies. If nothing confines them, it
// says so and lists the calls of the steps.
func (a *app) consent(lab *experiment.Lab, flags scratchFlags, what string, steps []*recordings.Step) error {
	if lab.Sandbox != nil {
		network := "no network"
		if lab.Sandbox.Network {
			network = "the network"
		}
		return a.confirm(flags.yes, fmt.Sprintf("Run %s in a sandboxed copy, with %s?", what, network))
	}
	why := "you passed --unconfined"
	if !flags.unconfined {
		why = sandbox.Available().Error()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s will run unconfined (%s).\nThe workspace's path is rewritten to a scratch copy's, but all else is within their reach, the network too.", what, why)
	for _, step := range steps {
		for _, action := range experiment.Repeatable(step) {
			// No part of a command may be hidden or cut short.
			// The tool says what will run, whatever a stranger's log claims.
			e := tools.Declare(tools.Named(tools.BuiltIn(tools.Env{}), action.Call.Tool), action.Call).Effects()
			shown := cmp.Or(e.Runs, action.Call.Tool+" "+cmp.Or(e.Path(), string(action.Call.Args)))
			fmt.Fprintf(&text, "\n%4d  %s", step.N, strings.ReplaceAll(termtext.Reveal(strings.TrimSpace(shown)), "\n", "\n      "))
		}
	}
	a.warn("%s", text.String())
	return a.confirm(flags.yes, "Run them?")
}

// checkpointed returns the session that a SESSION argument names, for a command
// that needs its checkpoints. A file is imported first, to get them into the store.
func (a *app) checkpointed(name, branch string) (*recordings.Recording, *recordings.Timeline, error) {
	name, err := a.lasting(name)
	if err != nil {
		return nil, nil, err
	}
	rec, err := a.readBranch(name, branch)
	if err != nil {
		return nil, nil, err
	}
	return rec, rec.Timeline(branch), nil
}

// lasting returns a name for the same session in the store. It imports a file.
func (a *app) lasting(name string) (string, error) {
	if _, err := a.find(name, true); err == nil {
		return name, nil
	}
	return a.stored(name)
}

// borrow is checkpointed for a command that keeps nothing. The caller defers
// giveBack, even after an error.
func (a *app) borrow(name, branch string) (rec *recordings.Recording, giveBack func(), err error) {
	if !a.isFile(name) {
		rec, err = a.readBranch(name, branch)
		return rec, func() {}, err
	}
	id, giveBack, err := a.borrowFile(name)
	if err != nil {
		return nil, giveBack, err
	}
	if rec, err = a.read(id); err != nil {
		return nil, giveBack, err
	}
	rec.ID = name // the id means nothing once the command ends
	return rec, giveBack, checkBranch(rec, branch)
}

func (a *app) isFile(name string) bool {
	_, err := a.find(name, true)
	return err != nil && isPath(name)
}

// borrowFile imports a file into a temporary store, which the app takes up.
func (a *app) borrowFile(name string) (id string, giveBack func(), err error) {
	dir, err := tempdir.New()
	if err != nil {
		return "", func() {}, err
	}
	a.store, giveBack = recordings.Store{Dir: dir.Path}, func() { _ = dir.Close() } // or else the next sweep does
	ids, err := a.importAll(name)
	if err != nil {
		return "", giveBack, err
	} else if len(ids) != 1 {
		return "", giveBack, usagef("%s holds %d sessions; store them with retake import, and name one", name, len(ids))
	}
	return ids[0], giveBack, nil
}

// inputFault gives the status for a bad input to the errors that a recording causes.
func inputFault(err error) error {
	for _, fault := range []error{checkpoint.ErrDamaged, checkpoint.ErrOccupied, experiment.ErrNoCheckpoint} {
		if errors.Is(err, fault) && !errors.Is(err, context.Canceled) {
			return usage(err)
		}
	}
	return err
}
