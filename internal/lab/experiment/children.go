package experiment

import (
	"context"
	"os"
	"slices"

	"retake/recordings"
)

func delegated(a *recordings.Action) bool {
	return a.Child() > 0 && a.Call.Effects().Kind == recordings.Delegates
}

// Writers returns the stored children of a branch that could change files.
func Writers(rec *recordings.Recording, t *recordings.Timeline) (children []*recordings.Recording) {
	for _, step := range t.Steps {
		for _, a := range step.Actions {
			if !delegated(a) {
				continue
			}
			if child, err := rec.Child(a.Child()); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// skipDelegated gives the copy the files that a step with a writing child left.
// The child's calls belong to another session, with a shell of its own.
func (r *rerun) skipDelegated(ctx context.Context, step *recordings.Step) (skipped bool, _ error) {
	if !slices.ContainsFunc(step.Actions, delegated) || step.Checkpoint == nil {
		return false, nil
	}
	if len(Repeatable(step)) > 0 {
		r.lab.Warn("Calls in the same step as a sub-agent that writes are not run again.")
	}
	return true, r.change(ctx, step.Checkpoint)
}

// children gives a fork its own copy of each child that it names.
func (f *forker) children() error {
	store := recordings.Store{Dir: f.Store}
	for _, n := range f.to.Snapshot().Children() {
		child, err := f.from.Child(n)
		if err != nil {
			continue // the original had lost it
		}
		if err := os.CopyFS(store.SessionDir(recordings.ChildID(f.to.ID(), n)), os.DirFS(store.SessionDir(child.ID))); err != nil {
			return err
		}
	}
	return nil
}
