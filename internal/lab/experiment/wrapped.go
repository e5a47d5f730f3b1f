package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"retake/harness"
	"retake/internal/connect/wrap"
	"retake/internal/lazy"
	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// Wrapped is another agent, to be run in scratch copies. Nothing confines it,
// since it needs its own files and the proxy, so its lab has no sandbox.
type Wrapped struct {
	Command   wrap.Command // its Dir is where it was typed; an attempt reads nothing, and is not shown
	Upstreams wrap.Upstreams
	Past      *wrap.Past // what it goes through first, if anything
	Ignore    []*regexp.Regexp
}

// run runs the agent in a copy, and returns its status and what the recording
// lacks. Its error may be a [wrap.Divergence].
func (w Wrapped) run(ctx context.Context, s *Scratch, driver *harness.Driver) (status int, trouble, err error) {
	if err := driver.Begin(ctx); err != nil {
		return 0, nil, err
	}
	c := w.Command
	inCopy := func(arg string) string { return realpath.Replace(arg, s.originals(), s.copy.Into) }
	c.Args, c.Dir = todaysProgram(c.Args, inCopy, c.Dir, cmp.Or(s.lab.Source, c.Dir)), s.Dir()
	c.Env = append(s.environment(c.Env), "PWD="+c.Dir)
	o := wrap.Options{Agent: wrap.AgentOf(c.Args), Upstreams: w.Upstreams, Move: wrap.Move{Original: s.originals(), Copy: s.copy.Into}}
	if w.Past != nil {
		o.Replay = wrap.NewReplay(*w.Past, s.lab.Origin, Differ(w.Ignore, append([]string{s.copy.Into}, s.originals()...)...))
	}
	proxy, err := wrap.Start(driver, o)
	if err != nil {
		return 0, nil, err
	}
	status, err = proxy.Run(ctx, c)
	err = cmp.Or(err, proxy.Close())
	return status, proxy.Trouble(), err
}

var runsScripts = lazy.Regexp(`^(python[\d.]*|uv|node|npx|tsx|bun|deno|ruby|perl|bash|sh|zsh)$`)

// todaysProgram has a command name its program or script where that is now, in the first of dirs that has
// it. The copy has it as it was, and it is the present one that is to be tested. All else goes through inCopy.
func todaysProgram(given []string, inCopy func(string) string, dirs ...string) []string {
	args := []string{given[0]}
	for _, arg := range given[1:] {
		args = append(args, inCopy(arg))
	}
	found := func(i int) bool {
		for _, dir := range dirs {
			path := given[i]
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			stat, err := os.Stat(path)
			if err == nil && stat.Mode().IsRegular() {
				args[i] = path
				return true
			}
		}
		return false
	}
	if strings.Contains(args[0], "/") {
		found(0)
	}
	if !runsScripts().MatchString(filepath.Base(args[0])) {
		return args
	}
	for i := 1; i < len(args); i++ {
		// After these, files are arguments of the code, which may change them.
		if slices.Contains([]string{"-c", "-m", "-e"}, args[i]) {
			break
		}
		if found(i) || !strings.HasPrefix(args[i], "-") && args[i] != "run" && !runsScripts().MatchString(args[i]) {
			break
		}
	}
	return args
}

// wrapped makes an attempt with the trial's agent.
func (r *trialRun) wrapped(ctx context.Context, s *Scratch, session *harness.Session) error {
	driver := session.Drive()
	defer r.server.Add(session)()
	err := r.Wrapped.attempt(ctx, s, driver, func() *recordings.Timeline { return r.log.Snapshot().Timeline(session.Status().Branch) })
	err = errors.Join(err, session.Close())
	_, _ = session.Wait(context.WithoutCancel(ctx)) // for the trial to hear of the outcome
	return err
}

// attempt runs the agent as one of a trial's attempts, and logs how that ends.
func (w Wrapped) attempt(ctx context.Context, s *Scratch, driver *harness.Driver, branch func() *recordings.Timeline) (err error) {
	said, err := os.Create(filepath.Join(s.home.Path, "output"))
	if err != nil {
		return err
	}
	defer said.Close()
	if w.Command.Stdin, err = os.Open(os.DevNull); err != nil {
		return err
	}
	defer w.Command.Stdin.Close()
	w.Command.Stdout, w.Command.Stderr, w.Command.Apart = said, said, true
	status, trouble, err := w.run(ctx, s, driver)
	d, diverged := errors.AsType[*wrap.Divergence](err)
	switch {
	case diverged:
		s.lab.Warn(strings.TrimSpace(d.Error() + "\n" + d.Diff))
	case err != nil && ctx.Err() == nil:
		return err
	case trouble != nil && ctx.Err() == nil:
		s.lab.Warn("The agent's last words were:\n" + tail(said))
	}
	if status != 0 {
		trouble = cmp.Or(trouble, unanswered(branch()))
	}
	if cut := cmp.Or(ctx.Err(), err, trouble); cut != nil { // then the check would be no verdict on the work
		return driver.Abort(context.WithoutCancel(ctx), cut)
	}
	_, err = driver.End(ctx, status)
	return err
}

// unanswered returns why a branch's last request got no reply, if that is how it ends.
func unanswered(t *recordings.Timeline) error {
	for _, e := range t.Pending {
		if e.Notice != nil && e.Notice.Level == recordings.LevelWarning {
			return errors.New(e.Notice.Text)
		}
	}
	return nil
}

// outset returns the event after which a run began. One that went back may have kept changes from outside.
func outset(t *recordings.Timeline) recordings.ID {
	start, events := t.Steps[0], t.After(0)
	at := slices.IndexFunc(events, func(e *recordings.Event) bool { return e.Change != nil })
	if at >= 0 && (events[at].On != start.Event.On || start.Checkpoint == nil) {
		return events[at].ID
	}
	return start.End
}

func tail(file *os.File) string {
	size, _ := file.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-1000), 1000)) // it only helps to explain
	return strings.ToValidUTF8(string(text), "")
}

// Offline runs an agent through its past in a scratch copy, with no model. It
// returns the outcome and the agent's status, or as its error the first
// [wrap.Divergence] of requests or files.
func (l *Lab) Offline(ctx context.Context, w Wrapped) (outcome recordings.Outcome, status int, err error) {
	rec := w.Past.Recording
	start := rec.TimelineAt(rec.Event(outset(w.Past.Timeline))).State()
	if start == nil {
		return outcome, 0, fmt.Errorf("the session has %w of its start; use a stored session or a bundle", ErrNoCheckpoint)
	}
	s, err := l.Scratch(ctx, start)
	if err != nil {
		return outcome, 0, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	log, err := s.newLog()
	if err != nil {
		return outcome, 0, err
	}
	o := l.Options
	o.Gates = append(s.denial(o.Deny), o.Gates...)
	session, err := s.Open(log, o)
	if err != nil {
		return outcome, 0, err
	}
	s.onClose(session.Close)
	driver := session.Drive()
	status, _, err = w.run(ctx, s, driver)
	d, diverged := errors.AsType[*wrap.Divergence](err)
	switch {
	case diverged:
		err = driver.Abort(ctx, d)
	case err == nil:
		outcome, err = driver.End(ctx, status)
	}
	if err != nil {
		return outcome, status, err
	}
	earlier, err := w.compareFiles(s, log.Snapshot().Timeline(""), d)
	if first := cmp.Or(earlier, d); first != nil {
		return outcome, status, first
	}
	return outcome, status, err
}

// compareFiles returns the first step whose files differ, of those before a divergence, which may be nil.
func (w Wrapped) compareFiles(s *Scratch, now *recordings.Timeline, d *wrap.Divergence) (*wrap.Divergence, error) {
	v := &verifier{rerun: &rerun{Scratch: s}, noise: agentNoise(w.Ignore, s.copy.Into, s.origin)}
	last := min(w.Past.Through, now.Last().N)
	if d != nil && d.Child == "" {
		last = min(last, d.Step-1)
	}
	for n := 1; n <= last; n++ {
		was, is := filesAfter(w.Past.Timeline, n), filesAfter(now, n)
		if was == nil || is == nil || was.Tree == is.Tree {
			continue
		}
		diff, err := v.filesDiff(n, was, is)
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", n, err)
		}
		if diff != "" {
			return &wrap.Divergence{Step: n, What: "differs in its files", Diff: diff}, nil
		}
	}
	return nil, nil
}

// filesAfter returns the files as the agent left them after a step, before its next request or its end.
func filesAfter(t *recordings.Timeline, n int) *recordings.Checkpoint {
	step, events := t.Steps[n], t.After(n)
	if slices.ContainsFunc(step.Actions, func(a *recordings.Action) bool { return a.Result == nil || a.Result.State == recordings.Stopped }) {
		return nil // how far it got was a matter of chance
	}
	state, concluded := step.Checkpoint, step.Checkpoint
	for _, e := range events {
		state = cmp.Or(e.Change, state)
		if e.Outcome != nil || n < t.Last().N { // what follows the last outcome is a rewind's
			concluded = state
		}
	}
	return concluded
}
