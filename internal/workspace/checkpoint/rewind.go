package checkpoint

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"retake/recordings"
)

// A History is what has happened in a workspace since a checkpoint, oldest first.
type History struct {
	Outside []Outside
	Starts  []Start
}

// A Start is a moment at which the session set about changing files, and the workspace then.
type Start struct {
	Time  time.Time
	State *recordings.Checkpoint
}

// A Rewind is a plan that takes back only what a session did, in files and in git.
type Rewind struct {
	*Plan
	// To is the target with the outside changes in it.
	To   *recordings.Checkpoint
	Kept int      // paths that differ from the target for that reason
	Git  []string // what will happen in git, in whole sentences

	workspace *Workspace
	git       *gitPlan
}

// PlanRewind works out how to get from the present, just taken, to a target.
// It touches nothing in the workspace.
func (w *Workspace) PlanRewind(from, to *recordings.Checkpoint, since History) (*Rewind, error) {
	lock, err := w.store.lock(unix.LOCK_SH)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	target, err := rootOf(to)
	if err != nil {
		return nil, err
	}
	k := keeper{walker: walker{store: w.store}, mixed: map[string]bool{}}
	result, err := k.keep(target, since.Outside)
	if err != nil {
		return nil, err
	}
	clean, mixed, err := k.kept(target, result)
	if err != nil {
		return nil, err
	}
	r := &Rewind{To: new(*to), Kept: len(clean) + len(mixed), workspace: w}
	r.To.Tree, r.To.Git, r.To.Jobs = result.hash.String(), from.Git, false
	moved := movedData{w, since.Starts, map[*recordings.Checkpoint]*inventory{}}
	if r.Plan, err = w.plan(from, r.To, moved.isLastCopy); err != nil {
		return nil, err
	}
	r.git = w.planGit(from.Git, to.Git, since)
	r.Git = r.git.effects
	kept := appendList(nil, "Kept, as changed outside the session", clean)
	kept = appendList(kept, "Kept whole, as changed outside the session on top of its own changes", mixed)
	r.Warnings = slices.Concat(kept, r.Warnings, r.git.warnings)
	return r, nil
}

// Restore carries out the rewind, and returns what it left as it was because it
// changed meanwhile, in whole sentences. Afterwards To has git's new state.
func (r *Rewind) Restore() (warnings []string, err error) {
	saved, err := r.workspace.Restore(r.Plan)
	warnings = appendList(nil, "Kept, as changed during the rewind", saved)
	if err != nil || len(r.Git) == 0 {
		return warnings, err
	}
	now, err := r.workspace.gitState()
	if err != nil {
		return warnings, err
	}
	if now == nil || *now != *r.To.Git {
		return append(warnings, "Git is left as it is, since it was used during the rewind."), nil
	}
	if err := r.git.apply(); err != nil {
		return warnings, fmt.Errorf("the files are back, but git is not: %w", err)
	}
	now, err = r.workspace.gitState()
	r.To = new(*r.To) // the log has the old one
	r.To.Git = now
	return warnings, err
}

func (w *Workspace) gitState() (*recordings.Git, error) {
	return new(gitReader).read(w.store, w.root)
}
