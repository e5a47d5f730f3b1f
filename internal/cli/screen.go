package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"retake/harness/agent"
	"retake/recordings"
	"retake/tui"
)

func init() {
	register(groupWork, (*app).resumeCommand)
	register(groupLook, (*app).replayCommand)
}

func (a *app) runRoot(command *cobra.Command, args []string) error {
	return a.interact(command.Context(), visit{task: strings.TrimSpace(strings.Join(args, " "))})
}

func (a *app) resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume [SESSION]",
		Short: "Go on with a session in the interface",
		Long: `Resume opens a session where it stopped: by default, this folder's newest.
Nothing runs until you send a message, or press enter to let the agent go on.`,
		Example:           "  retake resume\n  retake resume 7f3a --model qwen3-coder",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, args []string) error {
			id, err := a.stored(append(args, "last")[0])
			if err != nil {
				return err
			}
			return a.resume(command.Context(), id)
		},
	}
	a.sessionFlags(command)
	return command
}

func (a *app) replayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "replay SESSION",
		Short: "Play a session in the interface",
		Long: `Replay plays a session with its real timing, long pauses shortened. It executes
nothing. Space pauses, the arrows step, + and - change the speed, and q quits.`,
		Example:           "  retake replay last\n  retake replay trajectory.json",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, args []string) error {
			rec, err := a.read(args[0])
			if err != nil {
				return err
			}
			return a.replay(command.Context(), rec)
		},
	}
}

func (a *app) needTerminal(instead string) error {
	if isTerminal(a.stdin) && isTerminal(a.stdout) {
		return nil
	}
	return usagef("the interface needs a terminal; without one, use %s", instead)
}

func (a *app) screenOptions() tui.Options {
	return tui.Options{Store: a.store, Theme: a.Settings.Theme, Bell: a.Settings.Bell, Mouse: a.Settings.Mouse}
}

func (a *app) replay(ctx context.Context, rec *recordings.Recording) error {
	if err := a.needTerminal("retake show"); err != nil {
		return err
	}
	o := a.screenOptions()
	o.Recording, o.Notices = rec, rec.Warnings
	return tui.Run(ctx, o)
}

func (a *app) resume(ctx context.Context, id string) error { return a.interact(ctx, visit{id: id}) }

// A visit is one session's time on screen.
type visit struct {
	id     string // empty for a new session
	task   string
	record bool // the person demonstrates the task
}

// interact shows a session, and then each that the person switches to.
func (a *app) interact(ctx context.Context, first visit) error {
	if err := a.needTerminal("retake run TASK"); err != nil {
		return err
	}
	for next := &first; next != nil; {
		var err error
		if next, err = a.visit(ctx, *next); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) visit(ctx context.Context, v visit) (next *visit, err error) {
	s, err := a.open(ctx, v.id)
	if err != nil {
		return nil, err
	}
	var chosen setupChoice
	demo := s.Status().Model == demoModelName
	o := a.liveOptions(s)
	o.Task, o.Setup, o.Switch = v.task, a.setup(&chosen), func(id string) { next = &visit{id: id} }
	o.Record = v.record
	err = tui.Run(ctx, o)
	a.Settings.Model, a.Settings.Mode, a.Warnings = s.Status().Model, string(s.Status().Mode), nil
	err = errors.Join(err, s.Close())
	if !s.Log.Snapshot().Empty() && (err == nil || errors.Is(err, context.Canceled)) {
		a.warn("session %s is saved: %s", s.ID(), wayOn(s, v))
	}
	switch {
	case err == nil && next == nil && demo:
		a.warn("to work on your own code, run retake in its folder")
		return nil, nil
	case err != nil || next == nil:
		return nil, err
	case chosen.demo:
		next.task, err = a.enterDemo()
		return next, err
	case demo && (next.id == "" || chosen.model != ""):
		// The demo's folder, check and replies are no place for real work.
		next.id, err = "", a.enter(a.directory)
	}
	if chosen.model != "" {
		a.Settings.Provider, a.Settings.BaseURL = splitServer(chosen.server)
		a.Settings.Model, next.task = chosen.model, chosen.task
	}
	return next, err
}

// wayOn is the command that a person most likely wants after a visit.
func wayOn(s *agent.Agent, v visit) string {
	if !v.record {
		return "retake resume " + s.ID()
	}
	if outcome := s.Log.Snapshot().Timeline("").Outcome; outcome != nil && slices.Contains([]recordings.Status{recordings.Passed, recordings.Failed, recordings.Done}, outcome.Status) {
		return "retake export " + s.ID() + " --format sft"
	}
	return "retake record --resume " + s.ID()
}

// liveOptions connects the interface to an open session.
func (a *app) liveOptions(s *agent.Agent) tui.Options {
	o := a.screenOptions()
	o.Session, o.Notices = s.Session, s.Warnings
	if s.Status().Model == demoModelName {
		o.Label = "demo: recorded replies"
	}
	o.Fork = a.forker(s.ID(), a.Workspace)
	return o
}

// forker lets the interface fork a session that works in workspace.
func (a *app) forker(id, workspace string) func(ctx context.Context, branch string, step int, dir string) (string, error) {
	return func(ctx context.Context, branch string, step int, dir string) (string, error) {
		// No shell has expanded what the person typed.
		home, err := os.UserHomeDir()
		if err == nil && strings.HasPrefix(dir, "~/") {
			dir = filepath.Join(home, dir[1:])
		} else if !filepath.IsAbs(dir) {
			dir = filepath.Join(workspace, dir)
		}
		rec, err := a.store.Read(id)
		if err != nil {
			return "", err
		}
		return a.fork(ctx, rec, branch, step, dir, nil)
	}
}
