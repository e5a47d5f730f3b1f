package tui

import (
	"errors"
	"fmt"
	"slices"

	"retake/harness"
	"retake/internal/view/paint"
	"retake/recordings"
)

// jobs are the commands that run in the background.
type jobs struct{ panes }

func (j jobs) actions() []action {
	var key string
	if j.commandRuns() { // at other times it moves the cursor
		key = "ctrl+b"
	}
	return []action{
		{"background", key, anywhere, with[harness.Verb](j.session.do, harness.Background{}), "let the agent go on while its command runs (ctrl+b)"},
		{"jobs", "", 0, do(j.list), "watch or stop a command in the background"},
	}
}

// commandRuns reports whether a call is waiting for a command.
func (j jobs) commandRuns() bool {
	status := j.session.status
	return status.Activity == harness.Running && !status.Person.InShell &&
		slices.ContainsFunc(j.timeline.Last().Actions, func(a *recordings.Action) bool {
			return a.Started != nil && a.Result == nil && a.Call.Effects().Kind.OnTerminal()
		})
}

func (j jobs) list() {
	if len(j.session.status.Jobs) == 0 {
		j.fail(errors.New("nothing runs in the background; ctrl+b puts a running command there"))
		return
	}
	p := j.pick("Jobs")
	for _, job := range j.session.status.Jobs {
		name, command := paint.OneLine(job.Terminal), paint.OneLine(job.Command)
		p.add("watch "+name, command, func() {
			j.inspector.tab = tabTerminal
			j.inspector.watch(job.Terminal)
			j.focusOn(onInspector)
		})
		if job.State == recordings.Running {
			p.add("stop "+name, command, func() { j.session.do(harness.StopJob{Terminal: job.Terminal}) })
		}
	}
}

// figure is for the status line. An end that the model has yet to hear of comes first.
func (j jobs) figure() string {
	const widest = 24
	all := j.session.status.Jobs
	for _, job := range all {
		name := paint.OneLine(job.Terminal)
		switch {
		case job.State == recordings.Stopped:
			return name + " stopped"
		case job.State == recordings.Finished && job.ExitCode != 0:
			return j.Bad.Render(fmt.Sprintf("%s: exit %d", name, job.ExitCode))
		case job.State == recordings.Finished:
			return name + " done"
		}
	}
	if len(all) > 1 || j.width < splitWidth {
		return j.Accent.Render(paint.Plural(len(all), "job"))
	}
	return j.Accent.Render("1 job") + " " + j.Muted.Render(paint.Cut(paint.OneLine(all[0].Command), widest))
}
