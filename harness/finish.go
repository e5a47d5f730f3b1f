package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// checkTerminal is the terminal in which a check is seen to run.
const checkTerminal = "check"

// finish judges a final reply. There is no outcome if a gate sends the model back.
func (s *Session) finish(ctx context.Context) (*recordings.Outcome, error) {
	if s.timeline.Last().Reply.Finish == "length" {
		return nil, limit("the reply was cut off at the model's output limit; ask it to go on, or raise max-tokens")
	}
	if last := s.timeline.Last(); last.Event.Author == recordings.Model && strings.TrimSpace(last.Reply.Text) == "" {
		if err := s.notify("warning", "the model ended its turn without a word"); err != nil {
			return nil, err
		}
	}
	outcome, err := s.check(ctx)
	if err != nil {
		return nil, err
	}
	m := s.moment(AtFinish, recordings.Call{})
	m.Outcome = outcome
	if err := s.review(ctx, m); err != nil || !s.answered() {
		return nil, err
	}
	if audit := s.options.Audit; audit != nil && outcome.Status == recordings.Passed {
		s.doing(Checking)
		return new(audit(ctx, s.timeline, *outcome)), ctx.Err()
	}
	return outcome, nil
}

// Check pauses the session and runs its check. It logs no outcome.
func (s *Session) Check(ctx context.Context) (outcome *recordings.Outcome, err error) {
	err = s.exclusively(func(work context.Context) (err error) {
		work, cancel := context.WithCancel(work)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		outcome, err = s.check(work)
		return err
	})
	return outcome, err
}

// check runs the session's check at the workspace's root, in a fresh shell,
// where no function or variable of the agent's can sway it.
func (s *Session) check(ctx context.Context) (*recordings.Outcome, error) {
	command := s.settings.Check
	if command == "" {
		return &recordings.Outcome{Status: recordings.Done}, nil
	}
	if err := s.snapshots.settle(); err != nil {
		return nil, err
	}
	s.doing(Checking)
	options := s.shell
	options.KeepJobs = false
	options.Tap = func(frame recordings.Frame) {
		frame.Terminal = checkTerminal
		s.frames.tap(frame)
	}
	terminals := pty.NewTerminals(options)
	timeout := cmp.Or(s.options.CheckTimeout, 10*time.Minute)
	call := recordings.NewCall("shell", map[string]any{"command": command, "timeout": timeout.Seconds()})
	s.secrets.learn(call, s.timeline)
	reducer := s.reducer(0, 0, call)
	out := s.secrets.OutputWriter(reducer)
	shell := tools.Shell(terminals)
	if wrap := s.options.WrapTool; wrap != nil { // in a scratch copy, it keeps the check off the original
		shell = wrap(shell)
	}
	done, err := shell.Run(ctx, call.Args, out)
	if err := cmp.Or(ctx.Err(), err, terminals.Close()); err != nil {
		return nil, fmt.Errorf("cannot run the check: %w", err)
	}
	out.Flush()
	result := &recordings.Result{State: done.State, ExitCode: done.ExitCode}
	reducer.Finish(result)

	outcome := &recordings.Outcome{Status: recordings.Failed, Check: command, ExitCode: done.ExitCode, Output: result.Sent}
	switch {
	case done.State == recordings.Waiting:
		outcome.Reason = "the check waits for input"
	case done.ExitCode == nil:
		outcome.Reason = fmt.Sprintf("the check timed out after %v; check-timeout raises that", timeout)
	case *done.ExitCode == 0:
		outcome.Status = recordings.Passed
	default:
		outcome.Reason = fmt.Sprintf("the check exited with status %d", *done.ExitCode)
	}
	return outcome, nil
}
