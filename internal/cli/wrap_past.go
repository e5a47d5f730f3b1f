package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/lab/experiment"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// wrapping is the part of a command that runs another agent.
type wrapping struct {
	upstream string
	offline  bool
	ignore   []string
}

func (w *wrapping) addFlags(command *cobra.Command, lead string) {
	flags := command.Flags()
	flags.StringVar(&w.upstream, "upstream", "", lead+"send requests to this `URL` (default: what the base-URL variables hold, else the provider's)")
	flags.StringArrayVar(&w.ignore, "ignore", nil, lead+"in replayed steps, ignore text that matches this `REGEX`")
}

// agent returns the agent that a command line runs.
func (w *wrapping) agent(e *env, args []string) (a experiment.Wrapped, err error) {
	a.Command = wrap.Command{Args: args, Env: os.Environ(), Dir: e.setup.Workspace, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if a.Upstreams, err = wrap.FindUpstreams(w.upstream, os.Getenv); err != nil {
		return a, usage(err)
	}
	a.Ignore, err = compileIgnores(slices.Concat(e.setup.Settings.VerifyIgnore, w.ignore))
	return a, err
}

// mustExist refuses a program that cannot be run. One that is named by a relative path may be in another folder.
func mustExist(program string, elsewhere bool) error {
	_, err := exec.LookPath(program)
	if err == nil || elsewhere && strings.Contains(program, "/") {
		return nil
	}
	return usagef("cannot run %s: %w", program, errors.Unwrap(err))
}

// forWrapped returns a setup whose defaults suit an agent that has approvals of its own, and that nothing changes unasked.
func (e *env) forWrapped(setup agent.Setup) agent.Setup {
	if !e.flags.has("compress") {
		setup.Settings.Compress = "off"
	}
	if !e.flags.has("mode") {
		setup.Settings.Mode = string(harness.ModeAuto)
	}
	return setup
}

// lab returns what runs an agent in scratch copies of a session's workspace.
func (w *wrapping) lab(e *env, store recordings.Store, origin recordings.Session) (_ *experiment.Lab, err error) {
	setup, source := e.setup, e.source(origin)
	if source != "" && source != setup.Workspace {
		if setup, err = e.load(source); err != nil {
			return nil, err
		}
	}
	lab, err := e.forWrapped(setup).WrapLab(w.offline, e.say)
	if err == nil {
		lab.Store, lab.Origin, lab.Source = store.Dir, origin.Workspace, source
	}
	return lab, err
}

// pastOf returns the first steps of a session, for an agent to go through again.
func pastOf(s session, t *recordings.Timeline, through int, offline bool) (*wrap.Past, error) {
	if err := checkStep(t, through); err != nil {
		return nil, err
	}
	past := &wrap.Past{Recording: s.Recording, Timeline: t, Through: through, Offline: offline}
	return past, usage(past.Check())
}

// trustPast asks before an agent runs the calls of a recording from elsewhere, and shows them all.
func (e *env) trustPast(yes bool, past *wrap.Past) error {
	if yes || past.Recording.Session().Imported == "" {
		return nil
	}
	var text strings.Builder
	text.WriteString("The recording was imported, and the agent will carry out its replies with all your rights:")
	for step := range past.Steps() {
		said := []string{step.Reply.Text}
		for _, action := range step.Actions {
			said = append(said, action.Call.Tool+" "+string(action.Call.Args))
		}
		fmt.Fprintf(&text, "\n%4d  %s", step.N, strings.ReplaceAll(termtext.Reveal(strings.TrimSpace(strings.Join(said, "\n"))), "\n", "\n      "))
	}
	e.say(text.String())
	return e.confirm(false, "Run them?")
}

// findPast reads what --from names.
func (c *wrapCmd) findPast(command *cobra.Command) (s session, past *wrap.Past, err error) {
	how := toResume
	if c.offline {
		how = lookup{file: unpackFile}
	}
	how.branch, how.needSteps = c.branch, true
	if s, err = c.sessions.find(c.from, how); err != nil {
		return s, nil, err
	}
	t := s.timeline()
	if !command.Flags().Changed("at") {
		c.at = t.Last().N
	}
	if past, err = pastOf(s, t, c.at, c.offline); err != nil {
		return s, nil, err
	}
	if c.offline && c.at == 0 {
		return s, nil, usagef("branch %s has no step to replay", t.Branch)
	}
	return s, past, c.trustPast(c.yes, past)
}

// goBack puts the files back to a session's start, and returns its log, on a new branch there.
func (c *wrapCmd) goBack(ctx context.Context, s session) (setup agent.Setup, _ *recordings.Log, err error) {
	setup = c.setup
	setup.Unattended = c.yes
	if setup, err = c.revisit(setup, s.Recording); err != nil {
		return setup, nil, err
	}
	aside := *c.env
	aside.stdout = c.stderr // the other is the agent's
	rewind := rewindCmd{env: &aside, yes: c.yes, target: harness.Target{Branch: s.branch, Exact: c.exact}}
	if err := rewind.rewind(ctx, s, setup.Workspace); err != nil {
		return setup, nil, err
	}
	log, err := s.store.Resume(s.ID)
	return setup, log, err
}

// runOffline is a regression test of the agent.
func (c *wrapCmd) runOffline(ctx context.Context, s session, wrapped experiment.Wrapped) error {
	lab, err := c.lab(c.env, s.store, s.Session())
	if err != nil {
		return err
	}
	outcome, status, err := lab.Offline(ctx, wrapped)
	if d, diverged := errors.AsType[*wrap.Divergence](err); diverged {
		return divergence(d, "")
	}
	if err != nil {
		return err
	}
	c.warn("ok: the agent went through step %d as recorded", c.at)
	return verdict(outcome, status, lab.Options.Settings.Check)
}

// divergence shows where an agent left its recording. Way is a way out, if there is one.
func divergence(d *wrap.Divergence, way string) error {
	parts := []string{d.Error(), strings.TrimSpace(termtext.Reveal(d.Diff)), way}
	return failedf("%s", strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"))
}

func (c *wrapCmd) wayOn(s *agent.Agent, past *wrap.Past, d *wrap.Divergence) string {
	from := fmt.Sprintf("--from %s --branch %s", s.ID(), past.Timeline.Branch)
	if d.Child != "" {
		return "To let a difference pass: " + from + " --ignore REGEX"
	}
	return fmt.Sprintf("To go live before that: %s --at %d. To let a difference pass: --ignore REGEX", from, d.Step-1)
}
