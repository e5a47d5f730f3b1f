package harness

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// mostPages bounds how far into a file the reads of one visit go.
const mostPages = 50

// A visit is a person's time in an editor or a pager, whose keys are left out of the steps.
type visit struct {
	command string
	paging  *pty.Paging  // nil for an editor
	printed bytes.Buffer // what the command wrote before it took any keys
	logged  bool         // before it was suspended
	seen    []string     // a line of each screen
}

// pagesOutput reports whether the visit shows what a command prints, and not files.
func (v *visit) pagesOutput() bool { return v.paging != nil && v.paging.Command != "" }

// visitOf returns the visit that a command begins or goes back to, or nil.
func (t *takeover) visitOf(act *pty.Act) (v *visit) {
	act.Paging = pty.PagingOf(act.Command)
	switch {
	case act.Paging != nil, isEditor(act.Command) && t.snapshots.workspace != nil:
		v = &visit{command: act.Command, paging: act.Paging}
	case act.Command == "fg":
		v, t.suspended = t.suspended, nil
	}
	return v
}

// passOn carries out an act of a visit, and when that ends, logs the calls that
// a model would have made. The keys are in the terminal's recording, and in no step.
func (t *takeover) passOn(ctx context.Context, act pty.Act) error {
	v, out := t.visit, io.Discard
	if v.pagesOutput() && act.Paging != nil {
		out = &v.printed
	}
	done, err := t.carryOut(ctx, act, out)
	if line := longestLine(done.Text); line != "" {
		v.seen = append(v.seen, line)
	}
	if err != nil || done.ExitCode == nil {
		return err
	}
	t.visit, ctx = nil, context.WithoutCancel(ctx)
	suspended := *done.ExitCode == 128+int(syscall.SIGTSTP)
	if suspended {
		t.suspended = v
	}
	if v.pagesOutput() {
		return t.logPaged(v, done)
	}
	changed, err := t.logEdits(ctx)
	if err != nil || changed || suspended {
		return err
	}
	return t.logLooks(ctx, v)
}

// leaveVisit accounts for an editor or a pager that is still open: what it has
// saved, and then the command, so that whoever comes next knows what is running.
func (t *takeover) leaveVisit(ctx context.Context) error {
	v := t.visit
	if v == nil {
		return nil
	}
	t.visit = nil
	if !v.pagesOutput() {
		if _, err := t.logEdits(ctx); err != nil {
			return err
		}
	}
	return t.logStep([]recordings.Call{t.callOf(pty.Act{Command: v.command})}, func(_ int, out io.Writer) tools.Result {
		report, _ := t.taken.Wait(ctx, 0, false, out)
		return tools.Observed(report)
	})
}

// logPaged logs a visit as the command that prints what the person paged through.
func (t *takeover) logPaged(v *visit, done tools.Result) error {
	if v.logged {
		return nil
	}
	v.logged = true
	call := t.callOf(pty.Act{Command: v.paging.Command})
	return t.logStep([]recordings.Call{call}, func(_ int, out io.Writer) tools.Result {
		_, _ = io.WriteString(out, cmp.Or(t.seat.Paged(), v.printed.String())) // the observation keeps its own error
		if t.suspended == v {
			return tools.Result{} // its status is not known
		}
		return tools.Observed(pty.Report{State: recordings.Finished, ExitCode: *done.ExitCode})
	})
}

// logLooks logs a visit that changed nothing as reads of the files that it named.
func (t *takeover) logLooks(ctx context.Context, v *visit) error {
	var all, failed rehearsal
	for _, path := range pty.Operands(v.command) {
		if t.seat.Dir() != t.toolbox.files.Dir() && !filepath.IsAbs(path) { // a read starts from the main shell's folder
			path = filepath.Join(t.seat.Dir(), path)
		}
		reads, err := readsOf(ctx, t.toolbox.files, path, v.seen)
		if err == nil {
			all = append(all, reads...)
		} else {
			failed = reads
		}
	}
	// Beside a file, what cannot be read is an option's value. An editor may be given a new name.
	if len(all) == 0 && v.paging != nil {
		all = failed
	}
	return t.logRehearsal(all)
}

// readsOf reads a file as a model would: the pages that show these texts, or else the first.
func readsOf(ctx context.Context, files tools.Files, path string, texts []string) (r rehearsal, _ error) {
	var first rehearsal
	texts = slices.Clone(texts)
	for page, offset := 0, 0; page < mostPages; page++ {
		call := recordings.NewCall("read", struct {
			Path   string `json:"path"`
			Offset int    `json:"offset,omitempty"`
		}{path, offset})
		done, err := tools.Read(files).Run(ctx, call.Args, io.Discard)
		if err != nil && page == 0 {
			return rehearsal{{call, tools.Result{State: recordings.Faulted, Remark: "error: " + err.Error()}}}, err
		}
		if page == 0 {
			first = rehearsal{{call, done}}
		}
		sought := len(texts)
		texts = slices.DeleteFunc(texts, func(text string) bool { return strings.Contains(done.Text, text) })
		if len(texts) < sought {
			r = append(r, rehearsed{call, done})
		}
		if len(texts) == 0 || done.Remark == "" || done.Text == "" {
			break
		}
		offset = max(offset, 1) + max(1, strings.Count(done.Text, "\n"))
	}
	if len(r) == 0 {
		return first, nil
	}
	return r, nil
}

// longestLine picks the line by which a text is best found in a file.
func longestLine(text string) (longest string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) > len(longest) {
			longest = line
		}
	}
	return longest
}

// justRead reports whether the last step made these reads, so that a model would not make them again.
func (t *takeover) justRead(reads rehearsal) bool {
	last := t.journal.timeline.Last()
	changedSince := slices.ContainsFunc(t.journal.timeline.Pending, func(e *recordings.Event) bool { return e.Change != nil })
	return !changedSince && !slices.ContainsFunc(reads, func(r rehearsed) bool {
		return !slices.ContainsFunc(last.Actions, func(a *recordings.Action) bool {
			return a.Call.Tool == r.call.Tool && bytes.Equal(a.Call.Args, r.call.Args)
		})
	})
}
