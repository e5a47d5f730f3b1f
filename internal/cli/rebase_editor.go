package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"retake/internal/lab/todo"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

// A listEditor has a person edit a branch's steps. It keeps their work in a
// file until the rebase is done, so that a crash loses none.
type listEditor struct {
	console
	timeline *recordings.Timeline
	path     string
	used     bool
}

// heading tells a list of this branch, as it is now, from any other.
func (e *listEditor) heading() string {
	return fmt.Sprintf("# The steps of branch %s, up to event %d.\n", e.timeline.Branch, e.timeline.Last().End)
}

// begin opens the branch's steps, or the list of a rebase that was not finished.
func (e *listEditor) begin() (todo.List, error) {
	if !e.interactive() && cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")) == "" {
		return nil, usagef("the editor needs a terminal; without one, use --drop or --trim")
	}
	saved, _ := os.ReadFile(e.path) // usually there is none
	text, unfinished := strings.CutPrefix(string(saved), e.heading())
	if !unfinished {
		return e.edit(todo.Of(e.timeline).String() + "\n" + todo.Help)
	}
	e.say("going on with the list of a rebase that was not finished; empty it to give that up")
	return e.edit(text)
}

func (e *listEditor) edit(text string) (todo.List, error) {
	editor := textfile.Editor{Text: text, Stdin: e.stdin, Stdout: e.stdout, Stderr: e.stderr}
	for {
		if err := editor.Run(); err != nil {
			return nil, err
		}
		if err := e.save(editor.Text); err != nil {
			return nil, err
		}
		list, err := todo.Parse(editor.Text, e.timeline)
		switch {
		case err == nil && len(list) == 0:
			return nil, e.giveUp()
		case err == nil:
			return list, nil
		case !e.interactive() || strings.HasPrefix(e.ask(err.Error()+"\nEdit the list again? [Y/n] "), "n"):
			return nil, usagef("%w. The list is kept for the next retake rebase", err)
		}
	}
}

// settle asks what to do with a step that no longer works, and returns the list to go on with.
func (e *listEditor) settle(list todo.List, stop *todo.Stop) (todo.List, error) {
	switch e.ask("[m]end it, [s]kip it, [k]eep it as it is, or [g]ive up? ") {
	case "m", "mend":
		return e.edit(list[:stop.Index].String() + "# This step does not work:\n" + list[stop.Index:].String() + "\n" + todo.Help)
	case "s", "skip":
		list = list.Skipping(stop)
	case "k", "keep":
		list = list.Keeping(stop)
	case "g", "give up":
		return nil, e.giveUp()
	case "": // also the end of the input
		return nil, failedf("the rebase stopped, and the current branch is what it was")
	default:
		return e.settle(list, stop)
	}
	return list, e.save(list.String() + "\n" + todo.Help)
}

func (e *listEditor) save(text string) error {
	e.used = true
	return os.WriteFile(e.path, []byte(e.heading()+text), 0o600)
}

func (e *listEditor) giveUp() error {
	e.discard()
	return failedf("the rebase is given up, and the current branch is what it was")
}

// discard leaves alone the list of an earlier rebase that this one never opened.
func (e *listEditor) discard() {
	if e.used {
		_ = os.Remove(e.path) // a list that is left over is only offered again
	}
}
