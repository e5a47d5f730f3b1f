package harness

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// A visit to an editor becomes calls only up to these sizes.
const (
	mostEditedFiles = 20
	largestEdited   = 1 << 20
	mostEditsToFile = 12
)

// isEditor reports whether a command does nothing but open an editor.
func isEditor(command string) bool {
	editors := []string{"vi", "vim", "nvim", "nano", "pico", "emacs", "micro", "hx", "kak", "joe", "mg", "$EDITOR", "$VISUAL"}
	program := strings.Trim(strings.Fields(command)[0], `"`)
	return slices.Contains(editors, filepath.Base(program)) && !strings.ContainsAny(command, ";&|<>`(\n")
}

// editorOf returns the command of the editor that a command opens or goes back to, or "".
func (t *takeover) editorOf(command string) (editor string) {
	switch {
	case t.snapshots.workspace == nil:
	case isEditor(command):
		editor = command
	case command == "fg":
		editor, t.suspended = t.suspended, ""
	}
	return editor
}

// visitEditor passes on an act in an editor, and logs the edits when that ends.
// The keys are in the terminal's recording, and in no step.
func (t *takeover) visitEditor(ctx context.Context, act pty.Act) error {
	done, err := t.carryOut(ctx, act, io.Discard)
	if err != nil || done.State != recordings.Finished {
		return err
	}
	if *done.ExitCode == 128+int(syscall.SIGTSTP) {
		t.suspended = t.inEditor
	}
	t.inEditor = ""
	return t.logEdits(context.WithoutCancel(ctx))
}

// leaveEditor accounts for an editor that is still open: what it has saved, and
// then the command, so that whoever comes next knows what is running.
func (t *takeover) leaveEditor(ctx context.Context) error {
	command := t.inEditor
	if command == "" {
		return nil
	}
	t.inEditor = ""
	if err := t.logEdits(ctx); err != nil {
		return err
	}
	return t.logStep([]recordings.Call{t.callOf(pty.Act{Command: command})}, func(_ int, out io.Writer) tools.Result {
		report, _ := t.taken.Wait(ctx, 0, false, out)
		return tools.Observed(report)
	})
}

// logEdits logs the changes since the last checkpoint as a step of edit and
// write calls. Changes that those cannot make are logged as made outside any step.
func (t *takeover) logEdits(ctx context.Context) error {
	err := t.snapshots.settle()
	if err != nil || t.snapshots.workspace == nil {
		return err
	}
	before := t.snapshots.latest
	now, err := t.snapshots.workspace.Take(ctx, before)
	if err != nil || before == nil || len(now.Files) > mostEditedFiles {
		return t.snapshots.scan(ctx)
	}
	var all rehearsal
	for _, file := range now.Files {
		if isEditorsOwn(file.Path) {
			continue
		}
		r, ok := t.rehearse(ctx, file.Path, before, now)
		if !ok {
			return t.snapshots.scan(ctx)
		}
		all.calls, all.results = append(all.calls, r.calls...), append(all.results, r.results...)
	}
	if len(all.calls) == 0 {
		return nil
	}
	return t.logStep(all.calls, func(i int, _ io.Writer) tools.Result { return all.results[i] })
}

// isEditorsOwn reports whether a file is an editor's swap or backup file.
func isEditorsOwn(path string) bool {
	name := filepath.Base(path)
	return strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#") ||
		strings.HasPrefix(name, ".") && strings.HasPrefix(filepath.Ext(name), ".sw")
}

// A rehearsal is calls, and what the real tools made of them in a scratch folder.
type rehearsal struct {
	calls   []recordings.Call
	results []tools.Result
}

// rehearse finds calls that are seen to take a file from one checkpoint to the next.
func (t *takeover) rehearse(ctx context.Context, path string, from, to *recordings.Checkpoint) (_ rehearsal, ok bool) {
	before, err := t.snapshots.store.ReadFile(from, path)
	existed := err == nil
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return rehearsal{}, false
	}
	after, err := t.snapshots.store.ReadFile(to, path)
	if err != nil || len(after) > largestEdited || !utf8.Valid(after) {
		return rehearsal{}, false
	}
	scratch, err := os.MkdirTemp("", "retake-edit-")
	if err != nil {
		return rehearsal{}, false
	}
	defer os.RemoveAll(scratch)

	// A call's path starts from the main shell's directory, so the scratch
	// folder has the whole of both paths.
	dir, file := t.toolbox.files.Dir(), filepath.Join(t.toolbox.files.Root, path)
	named, err := filepath.Rel(dir, file)
	files := tools.Files{Root: scratch + t.toolbox.files.Root, Dir: func() string { return scratch + dir }}
	if errors.Join(err, os.MkdirAll(scratch+dir, 0o700), os.MkdirAll(filepath.Dir(scratch+file), 0o700)) != nil {
		return rehearsal{}, false
	}
	try := func(tool tools.Tool, calls []recordings.Call) (r rehearsal, ok bool) {
		if existed && os.WriteFile(scratch+file, before, 0o600) != nil {
			return r, false
		}
		for _, call := range calls {
			done, err := tool.Run(ctx, call.Args, io.Discard)
			if err != nil {
				return r, false
			}
			r.calls, r.results = append(r.calls, call), append(r.results, done)
		}
		made, err := os.ReadFile(scratch + file)
		return r, err == nil && bytes.Equal(made, after)
	}
	for _, margin := range []int{1, 3, 10} {
		calls := editCalls(named, string(before), string(after), margin)
		if len(before) > 0 && len(calls) > 0 && len(calls) <= mostEditsToFile {
			if r, ok := try(tools.Edit(files), calls); ok {
				return r, true
			}
		}
	}
	return try(tools.Write(files), []recordings.Call{recordings.NewCall("write", struct {
		Path    string `json:"path"`
		Content string `json:"content"`
	}{named, string(after)})})
}

// editCalls returns one call for each changed place, with margin lines around it.
func editCalls(path, before, after string, margin int) (calls []recordings.Call) {
	diff, err := udiff.ToUnifiedDiff(path, path, before, udiff.Lines(before, after), margin)
	if err != nil {
		return nil
	}
	for _, hunk := range diff.Hunks {
		var was, is strings.Builder
		for _, line := range hunk.Lines {
			if line.Kind != udiff.Insert {
				was.WriteString(line.Content)
			}
			if line.Kind != udiff.Delete {
				is.WriteString(line.Content)
			}
		}
		calls = append(calls, recordings.NewCall("edit", struct {
			Path string `json:"path"`
			Old  string `json:"old"`
			New  string `json:"new"`
		}{path, was.String(), is.String()}))
	}
	return calls
}
