package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/view/paint"
	"retake/recordings"
)

type wrapCmd struct {
	*env
	upstream string
	guards   bool
}

func newWrap(e *env) *cobra.Command {
	c := &wrapCmd{env: e}
	command := &cobra.Command{
		Use:   "wrap -- COMMAND",
		Short: "Record and debug another agent",
		Long: `Wrap runs another agent as usual, and records it through a proxy on loopback.
In another terminal, retake attach can stop it and change what it does next.

Its exit status is the agent's, or 1 if the check fails.`,
		Example: `  retake wrap -- claude
  retake wrap --break command:push --deny 'shell(rm *)' -- python my_agent.py`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.run,
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&c.upstream, "upstream", "", "send requests to this `URL` (default: what the base-URL variables hold, else the provider's)")
	command.Flags().BoolVar(&c.guards, "guards", false, "also judge calls by your hooks, your reviewer and the guard against loops")
	e.flags.add(command, "break", "deny", "allow", "mode", "check", "check-timeout")
	reword(command, "mode", "which calls wait for a person to attach: auto (none, the default), ask or step (`MODE`)")
	return command
}

func (c *wrapCmd) run(command *cobra.Command, args []string) (err error) {
	upstreams, err := wrap.FindUpstreams(c.upstream, os.Getenv)
	if err != nil {
		return usage(err)
	}
	if _, err := exec.LookPath(args[0]); err != nil && c.flags.directory == "" {
		return usagef("cannot run %s: %w", args[0], errors.Unwrap(err))
	}
	// Signals are the agent's to answer, and its end is ours.
	ctx := context.WithoutCancel(command.Context())
	setup := c.setup
	setup.Settings.Compress = "off"
	if !c.flags.has("mode") { // the agent has approvals of its own
		setup.Settings.Mode = string(harness.ModeAuto)
	}
	s, driver, err := setup.Wrap(command.Context(), nil, c.guards)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.Close()) }()
	for _, warning := range s.Warnings {
		c.say(warning)
	}
	proxy, err := wrap.Start(driver, wrap.Options{Agent: wrap.AgentOf(args), Upstreams: upstreams})
	if err != nil {
		return err
	}
	run := wrap.Command{Args: args, Env: os.Environ(), Dir: setup.Workspace, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	c.announceHolds(s, driver, run.OnTerminal())
	status, err := proxy.Run(ctx, run)
	if err := cmp.Or(err, proxy.Close()); err != nil {
		return err
	}
	outcome, err := driver.End(ctx, status)
	return c.conclude(s, status, outcome, cmp.Or(proxy.Trouble(), err))
}

// announceHolds says that a step waits for a person. An agent's screen is not ours to write on.
func (c *wrapCmd) announceHolds(s *agent.Agent, driver *harness.Driver, onScreen bool) {
	if onScreen {
		if driver.MayStop() {
			c.say("a step that is held waits for: retake attach " + s.ID())
		}
		return
	}
	var told recordings.ID
	s.Watch(func(u harness.Update) {
		if u.Status == nil || u.Status.Question == nil || u.Status.Question.ID == told || u.Status.Attending > 0 {
			return
		}
		q := u.Status.Question
		told = q.ID
		c.say(fmt.Sprintf("step %d is held (%s); to answer: retake attach %s", q.Step, q.Reason, s.ID()))
	})
}

func (c *wrapCmd) conclude(s *agent.Agent, status int, outcome recordings.Outcome, trouble error) error {
	if trouble != nil {
		c.say(trouble.Error())
	}
	if rec := s.Log.Snapshot(); !rec.Empty() {
		c.say(fmt.Sprintf("recorded %s: retake replay %s", paint.Plural(rec.Timeline("").Last().N, "step"), s.ID()))
	}
	switch {
	case outcome.Status == recordings.Failed:
		return failedf("%s", outcome.Reason)
	case status != 0:
		return exitError{status: status}
	case s.Setup.Settings.Check != "" && outcome.Status != recordings.Passed:
		return failedf("the check did not run")
	}
	return nil
}
