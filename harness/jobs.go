package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"retake/pty"
	"retake/recordings"
)

// jobSource marks the messages that tell of a job's end.
const jobSource = "job"

// jobs keeps the model and the person up to date on commands that go on after
// their call. What the model believes of them is read from the log, so it holds
// through a rewind or a resume.
type jobs struct {
	journal   *journal
	terminals *pty.Terminals
	read      int    // how many of the timeline's steps are in believed
	cause     string // what last ended every program
	strays    bool   // that may have ended some that were started with &

	mu       sync.Mutex
	believed map[string]string // by terminal, the command that the model takes to be running
	awaited  map[<-chan struct{}]bool
}

// forget starts over, on another branch.
func (j *jobs) forget() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.read, j.believed, j.strays = 0, map[string]string{}, false
}

// stopped notes that all which ran at this point of the log has ended.
func (j *jobs) stopped(cause string) {
	state := j.journal.timeline.LastKnown()
	j.cause, j.strays = cause, state != nil && state.Jobs
}

// catchUp reads the steps that are new, and brings the status up to date.
func (j *jobs) catchUp() {
	defer j.show()
	j.mu.Lock()
	defer j.mu.Unlock()
	t := j.journal.timeline
	for _, step := range t.Steps[min(j.read, len(t.Steps)):] {
		j.readEnds(step.Before)
		for _, action := range step.Actions {
			j.readAction(action)
		}
	}
	j.read = len(t.Steps)
	j.readEnds(t.Pending)
}

func (j *jobs) readEnds(events []*recordings.Event) {
	for _, e := range events {
		if e.Message != nil && e.Message.Job != nil {
			delete(j.believed, e.Message.Job.Terminal)
		}
	}
}

func (j *jobs) readAction(a *recordings.Action) {
	if a.Result == nil {
		return
	}
	state := a.Result.State
	goesOn := state == recordings.Running || state == recordings.Waiting
	if !goesOn && len(j.believed) == 0 || state == recordings.Refused || state == recordings.Faulted {
		return
	}
	e := a.Call.Effects()
	if !e.Kind.OnTerminal() {
		return
	}
	terminal := e.Terminal
	if terminal == "main" {
		terminal = ""
	}
	if e.Kind == recordings.RunsCommand {
		terminal = cmp.Or(a.Result.Job, terminal)
	}
	command := cmp.Or(e.Runs, j.believed[terminal])
	delete(j.believed, terminal)
	if goesOn {
		j.believed[cmp.Or(a.Result.Job, terminal)] = command
	}
}

// standing returns how a terminal's command stands. Only a rewind or a resume leaves it with none.
func (j *jobs) standing(terminal string) (job recordings.Job, lost bool) {
	if shell := j.terminals.Find(terminal); shell != nil {
		if job, done := shell.Last(); done != nil {
			return job, false
		}
	}
	return recordings.Job{Terminal: terminal, State: recordings.Stopped}, true
}

// tell tells the model of each job that has ended unseen.
func (j *jobs) tell() error {
	j.catchUp()
	for _, terminal := range slices.Sorted(maps.Keys(j.believed)) {
		job, lost := j.standing(terminal)
		job.Command = j.believed[terminal]
		var how string
		switch {
		case lost:
			how, j.strays = "was stopped by "+j.cause+", with all else that ran", false
		case job.State == recordings.Running, terminal == "": // the model's next call there shows it
			continue
		case job.State == recordings.Stopped:
			how = "was stopped by the user"
		default:
			how = fmt.Sprintf("ended with exit %d; keys gets its output", job.ExitCode)
		}
		command, _, _ := strings.Cut(job.Command, "\n")
		text := fmt.Sprintf("[`%.80s` in terminal %s %s]", command, cmp.Or(terminal, "main"), how)
		if err := j.journal.record(recordings.Event{Message: &recordings.Message{Text: text, Source: jobSource, Job: &job}}); err != nil {
			return err
		}
		j.catchUp()
	}
	if !j.strays {
		return nil
	}
	j.strays = false
	return j.journal.say(jobSource, "Programs that ran in the background were stopped by "+j.cause)
}

// show puts the jobs in the status, and does so again as each ends. Any goroutine may call it.
func (j *jobs) show() {
	j.mu.Lock()
	defer j.mu.Unlock()
	var shown []recordings.Job
	for _, terminal := range j.terminals.Names()[1:] {
		shell := j.terminals.Find(terminal)
		if shell == nil {
			continue
		}
		job, done := shell.Last()
		_, believed := j.believed[terminal]
		running := job.State == recordings.Running
		if done == nil || !believed && (!running || !shell.IsJob()) {
			continue
		}
		job.Command = j.journal.secrets.Text(job.Command)
		shown = append(shown, job)
		if running && !j.awaited[done] {
			j.awaited[done] = true
			go j.await(done)
		}
	}
	if !slices.Equal(shown, j.journal.status.get().Jobs) {
		j.journal.status.set(func(status *Status) { status.Jobs = shown })
	}
}

func (j *jobs) await(done <-chan struct{}) {
	<-done
	j.show()
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.awaited, done)
}

// wantsNoAnswer reports whether a message only says that programs were stopped.
// That can wait for the next request, and is not worth one of its own.
func wantsNoAnswer(m *recordings.Message) bool {
	return m.Source == jobSource && (m.Job == nil || m.Job.State == recordings.Stopped)
}

// JobEnded reports whether a job has ended by itself, and the model has yet to hear of it.
func (s Status) JobEnded() bool {
	return slices.ContainsFunc(s.Jobs, func(job recordings.Job) bool { return job.State == recordings.Finished })
}

// Wake starts a turn in which the model hears of a job that has ended. It does
// nothing unless the model itself ended the last turn, and nothing has happened since.
type Wake struct{}

func (Wake) do(_ context.Context, s *Session, _ *Result) error {
	w := s.worker
	w.verbs.Lock()
	defer w.verbs.Unlock()
	var resting bool
	w.locked(func() {
		cutShort := slices.Contains([]recordings.Status{"", recordings.Interrupted, recordings.Limited, recordings.Errored}, w.outcome.Status)
		resting = w.work == nil && !cutShort
	})
	status := s.Status()
	if resting && status.Activity == Idle && status.JobEnded() {
		s.status.doing(Thinking)
		w.start(true, w.turn)
	}
	return nil
}

// Background leaves the command that a call waits for running as a job, and lets the agent go on.
type Background struct{}

func (Background) do(_ context.Context, s *Session, _ *Result) error {
	if !s.toolbox.terminals.Release() {
		return errors.New("the agent is not waiting for a command")
	}
	return nil
}

// StopJob ends the command in a terminal, unless that ends by itself within Delay.
type StopJob struct {
	Terminal string
	Delay    time.Duration
}

func (v StopJob) do(ctx context.Context, s *Session, r *Result) error {
	if shell := s.toolbox.terminals.Find(v.Terminal); shell != nil {
		shell.Stop(ctx, v.Delay)
	}
	r.Job, _ = s.loop.jobs.standing(v.Terminal)
	return ctx.Err()
}
