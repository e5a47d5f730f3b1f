package harness

import (
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"time"

	"retake/internal/compress"
	"retake/internal/redact"
	"retake/internal/termtext"
	"retake/recordings"
	"retake/tools"
)

// perform takes call n of a step through the gates, runs it, and shows them its result.
func (s *Session) perform(ctx context.Context, step *recordings.Step, n int) error {
	// The last checkpoint must be whole before anything changes.
	if err := cmp.Or(s.snapshots.settle(), ctx.Err()); err != nil {
		return err
	}
	action := step.Actions[n-1]
	// Editing one call of a step approves none of the others.
	own := step.Event.Author == recordings.Human && (step.Event.Replaces == 0 || action.Call.ID == s.edited)
	refusal, err := s.admit(ctx, action, own)
	switch {
	case err != nil:
		return err
	case refusal != "":
		err = s.closeCall(action.Call, recordings.Refused, refusal)
	default:
		err = s.execute(ctx, step, n)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	m := s.moment(AfterCall, action.Call)
	m.Result = action.Result
	return s.review(ctx, m)
}

// execute logs call n of a step, runs it, and logs its result.
func (s *Session) execute(ctx context.Context, step *recordings.Step, n int) error {
	call := step.Actions[n-1].Call
	if err := s.cover(ctx, call); err != nil {
		return err
	}
	if err := s.record(recordings.Event{Author: step.Event.Author, Call: &call}); err != nil {
		return err
	}
	s.doing(Running)
	o := s.observe(step.N, n, call)
	done, err := s.tool(call.Tool).Run(ctx, call.Args, o)
	if err != nil {
		done.State, done.Remark = recordings.Faulted, "error: "+err.Error()
		if ctx.Err() != nil {
			done.State, done.Remark = recordings.Stopped, "interrupted"
		}
	}
	s.frames.sync()
	result, err := o.finish(done)
	if s.options.Summariser != "" && done.Text == "" && ctx.Err() == nil {
		s.summariser().Condense(ctx, s.timeline.Task, o.reducer, result)
	}
	return errors.Join(err, s.record(recordings.Event{Result: result}))
}

func (s *Session) tool(name string) tools.Tool {
	for i, described := range s.settings.Tools {
		if described.Name == name {
			return s.tools[i]
		}
	}
	return nil
}

// An observation takes a call's output to the disk and to the reducer.
type observation struct {
	*redact.MaskWriter
	secrets *secrets
	learn   func()
	call    string
	raw     *recordings.OutputWriter
	reducer *compress.Reducer
	started time.Time
}

func (s *Session) observe(step, n int, call recordings.Call) *observation {
	o := &observation{call: call.ID, raw: s.log.NewOutput(), started: time.Now(), reducer: s.reducer(step, n, call)}
	o.MaskWriter, o.secrets = s.secrets.OutputWriter(io.MultiWriter(o.raw, o.reducer)), &s.secrets
	o.learn = func() { s.secrets.learn(call, s.timeline) }
	o.learn()
	return o
}

func (s *Session) reducer(step, n int, call recordings.Call) *compress.Reducer {
	return compress.NewReducer(compress.Observe(compress.Policy(s.settings.Compress), step, n, call, s.contextWindow()))
}

// finish always returns a result. Its error says that the raw bytes could not be stored.
func (o *observation) finish(done tools.Result) (*recordings.Result, error) {
	result := &recordings.Result{
		Call: o.call, State: cmp.Or(done.State, recordings.Finished), ExitCode: done.ExitCode, Remark: o.secrets.Output(done.Remark),
		Screen: done.Screen, Path: done.Path, Diff: o.secrets.Output(done.Diff), Millis: time.Since(o.started).Milliseconds(),
	}
	o.learn() // the call may have made the file that it printed
	o.Flush()
	var err error
	if result.Raw, err = o.raw.Finish(); done.Text == "" {
		o.reducer.Finish(result)
	} else {
		o.reducer.Verbatim(o.secrets.Output(done.Text), result)
	}
	if result.Raw != nil && result.Raw.Blob == "" && result.Raw.Text == result.Body() {
		result.Raw = nil // the sent text is all there is
	}
	return result, err
}

// closeCall gives a call that has no output its result.
func (s *Session) closeCall(call recordings.Call, state recordings.State, remark string) error {
	result := &recordings.Result{Call: call.ID, State: state, Remark: remark}
	result.SetSent("")
	return s.record(recordings.Event{Result: result})
}

// abandon closes a step's open calls. None is ever run again by itself.
func (s *Session) abandon(step *recordings.Step, why string) error {
	for _, action := range step.Actions {
		state, remark := recordings.Refused, "not run: "+why
		if action.Started != nil {
			state, remark = recordings.Stopped, "cut short: "+why+". It may have partly run; check before you repeat it"
		}
		if action.Result == nil {
			if err := s.closeCall(action.Call, state, remark); err != nil {
				return err
			}
		}
	}
	return nil
}

// stepNumbered serves the recall tool, which runs within the work and so may read the timeline.
func (s *Session) stepNumbered(n int) *recordings.Step {
	step, _ := stepAt(s.timeline, n, 1)
	return step
}

// printed reports whether a line of a result matches, whether or not the model got that line.
func (s *Session) printed(result *recordings.Result, pattern *regexp.Regexp) bool {
	if pattern.MatchString(result.Sent) {
		return true
	}
	raw, err := s.log.Open(result)
	if err != nil {
		return false
	}
	defer raw.Close()
	for line := range termtext.Lines(raw) {
		if pattern.MatchString(line) {
			return true
		}
	}
	return false
}
