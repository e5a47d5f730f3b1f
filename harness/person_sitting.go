package harness

import (
	"context"
	"errors"
	"io"
	"strings"

	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// A sitting is a person's time at one terminal. It is the session's work, and
// makes steps of their acts.
type sitting struct {
	*Session
	seat     *pty.Seat
	taken    *pty.Shell
	terminal string

	endPause  func() // nil while the recording is on
	inEditor  string // the command, while its keys are left out of the steps
	suspended string // an editor's command, after ctrl+z
	exited    bool
}

// terminalCall is the arguments of shell or keys.
type terminalCall struct {
	Command  string   `json:"command,omitempty"`
	Text     string   `json:"text,omitempty"`
	Keys     []string `json:"keys,omitempty"`
	Terminal string   `json:"terminal,omitempty"`
}

func (s *sitting) run(ctx context.Context, prepare func() error) error {
	err := s.begin(ctx)
	if err == nil && prepare != nil {
		err = prepare()
	}
	if err == nil {
		err = s.attend(ctx)
	}
	var demonstrating bool
	s.person.change(func() { s.person.seat, demonstrating = nil, s.person.demonstrating })
	// However the sitting ends, the log must come to agree with the workspace.
	last := context.WithoutCancel(ctx)
	err = errors.Join(s.leaveEditor(last), s.resume(last), unlessCancelled(err))

	var checked *recordings.Outcome
	if err == nil && s.exited && demonstrating && s.settings.Check != "" {
		checked, err = s.check(ctx)
		s.person.checkedAt = s.timeline.Tip
	}
	err = s.endPersonsWork(err)
	s.frames.sync()
	s.set(func(status *Status) {
		status.Person = Person{Thought: status.Person.Thought, Exited: s.exited, Checked: checked}
	})
	return err
}

func unlessCancelled(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// attend takes the person's acts and requests until they leave.
func (s *sitting) attend(ctx context.Context) error {
	for !s.exited {
		if err := s.runDeferred(ctx); err != nil {
			return err
		}
		s.measure()
		s.doing(Idle)
		act, err := s.seat.Next(ctx)
		switch {
		case err == nil:
			err = s.handle(ctx, act)
		case errors.Is(err, io.EOF):
			s.exited, err = true, nil
		case errors.Is(err, pty.ErrYield):
			switch s.person.nextRequest() {
			case handBack:
				return nil
			case pauseRecording:
				err = s.pause(ctx)
			case resumeRecording:
				err = s.resume(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// handle deals with one act.
func (s *sitting) handle(ctx context.Context, act pty.Act) error {
	line := strings.TrimSpace(act.Command)
	if words := strings.Fields(line); len(words) > 0 && len(words) <= 2 && words[0] == "exit" {
		s.exited = true
		return nil
	}
	if act.Command = s.takeThoughts(line); line != "" && act.Command == "" {
		s.seat.Echo(line)
		return nil
	}
	if s.paused() {
		_, err := s.carryOut(ctx, act, io.Discard)
		return err
	}
	if act.Command != "" {
		// What changed while they sat at the prompt is not this command's doing.
		if err := s.snapshots.scan(ctx); err != nil {
			return err
		}
		s.inEditor = s.editorOf(act.Command)
	}
	if s.inEditor != "" {
		return s.visitEditor(ctx, act)
	}
	return s.logAct(ctx, s.callOf(act), act)
}

// takeThoughts keeps a command's leading # lines for the next step, and returns the rest.
func (s *sitting) takeThoughts(command string) string {
	for strings.HasPrefix(command, "#") {
		thought, rest, _ := strings.Cut(command, "\n")
		if command = strings.TrimSpace(rest); !s.paused() {
			s.set(func(status *Status) {
				status.Person.Thought = strings.TrimSpace(status.Person.Thought + "\n" + strings.TrimLeft(thought, "# \t"))
			})
		}
	}
	return command
}

// callOf returns the call with which a model would have done the same.
func (s *sitting) callOf(act pty.Act) recordings.Call {
	args := terminalCall{Command: act.Command, Text: act.Text, Keys: act.Keys, Terminal: s.terminal}
	if act.Command != "" {
		return recordings.NewCall("shell", args)
	}
	return recordings.NewCall("keys", args)
}

// carryOut performs an act, and returns what the tools would have.
func (s *sitting) carryOut(ctx context.Context, act pty.Act, out io.Writer) (tools.Result, error) {
	s.doing(Running)
	report, err := s.seat.Observe(ctx, act, out)
	s.set(func(status *Status) { status.Person.Password = report.Password })
	done := tools.Observed(report)
	if act.Withheld {
		done.Remark += "; the text typed was not recorded, as it may be secret"
	}
	return done, err
}

// logAct logs an act as a step with this call.
func (s *sitting) logAct(ctx context.Context, call recordings.Call, act pty.Act) error {
	return s.personsStep([]recordings.Call{call}, func(_ int, out io.Writer) tools.Result {
		done, err := s.carryOut(ctx, act, out)
		if err != nil {
			return tools.Result{State: recordings.Faulted, Remark: "error: " + err.Error()}
		}
		return done
	})
}

// personsStep logs a step of the person's, with the results that perform gives
// its calls. No gate is asked: the terminal is theirs.
func (s *Session) personsStep(calls []recordings.Call, perform func(i int, out io.Writer) tools.Result) error {
	if err := errors.Join(s.snapshots.settle(), s.logSettings()); err != nil {
		return err
	}
	for _, call := range calls {
		s.secrets.learn(call, s.timeline) // an editor's calls hold what they put in a file
	}
	if err := s.record(recordings.Event{Author: recordings.Human, Step: &recordings.Reply{Thought: s.takeThought(), Calls: calls}}); err != nil {
		return err
	}
	step := s.timeline.Last()
	for i, call := range calls {
		if err := s.record(recordings.Event{Author: recordings.Human, Call: &call}); err != nil {
			return err
		}
		o := s.observe(step.N, i+1, call)
		result, err := o.finish(perform(i, o))
		if err := errors.Join(err, s.record(recordings.Event{Result: result})); err != nil {
			return err
		}
	}
	return s.snapshots.checkpoint(step)
}

func (s *Session) takeThought() (thought string) {
	s.set(func(status *Status) { thought, status.Person.Thought = status.Person.Thought, "" })
	return thought
}

func (s *sitting) paused() bool { return s.endPause != nil }

func (s *sitting) pause(ctx context.Context) error {
	if s.paused() {
		return nil
	}
	err := s.leaveEditor(ctx)
	s.endPause = s.seat.Conceal()
	s.showPause()
	return err
}

// resume records again. Of the pause, only the changes to files are kept.
func (s *sitting) resume(ctx context.Context) error {
	if !s.paused() {
		return nil
	}
	s.endPause()
	s.endPause = nil
	s.showPause()
	return s.snapshots.scan(ctx)
}

func (s *sitting) showPause() {
	s.frames.sync()
	s.set(func(status *Status) { status.Person.Paused = s.paused() })
}
