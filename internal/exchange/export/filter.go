package export

import (
	"slices"
	"strings"

	"retake/internal/lab/analysis"
	"retake/recordings"
)

// AllBranches is the [Filter.Branch] that takes every branch.
const AllBranches = "all"

// A Filter chooses branches and steps. The zero value takes a format's usual ones.
type Filter struct {
	Branch   string
	Outcomes []string // any of these
	Tags     []string // all of these
	// Author is human, model, or a model's name. For training it chooses the
	// steps to learn from; elsewhere, the branches that have such a step.
	Author  string
	NoLoops bool
	// Dedupe drops a step that an earlier line already teaches in the same
	// context, as forks and like attempts do.
	Dedupe bool
}

// branches returns the names of those that pass, the current one first.
func (f Filter) branches(rec *recordings.Recording, usual scope) ([]string, error) {
	if f.Branch != "" && f.Branch != AllBranches && rec.Tip(f.Branch) == nil {
		return nil, refuse("session %s has no branch %q; it has %s", rec.ID, f.Branch, strings.Join(rec.Branches(), ", "))
	}
	tags := rec.Tags()
	if slices.ContainsFunc(f.Tags, func(tag string) bool { return !slices.Contains(tags, tag) }) {
		return nil, nil
	}
	others := slices.DeleteFunc(rec.Branches(), func(name string) bool { return name == rec.Head() })
	return slices.DeleteFunc(append([]string{rec.Head()}, others...), func(name string) bool {
		t := rec.Timeline(name)
		if usual == episodes && f.Branch == "" && name != rec.Head() && rebased(rec, name) {
			return true
		}
		return !f.inScope(t, name == rec.Head(), usual) || !f.passes(t)
	}), nil
}

// rebased reports whether a branch is a rough take: a rebase has replaced it, and it has not gone on since.
func rebased(rec *recordings.Recording, branch string) (rough bool) {
	for _, e := range rec.Events {
		old := rec.Event(e.Replaces)
		if old != nil && e.Notice != nil {
			rough = rough || old.On == branch
		} else if e.Step != nil && e.On == branch {
			rough = false
		}
	}
	return rough
}

func (f Filter) inScope(t *recordings.Timeline, current bool, usual scope) bool {
	if f.Branch != "" {
		return f.Branch == AllBranches || f.Branch == t.Branch
	}
	_, judged := reward(t)
	return current || usual == everyBranch || usual == episodes && (judged || len(f.Outcomes) > 0)
}

func (f Filter) passes(t *recordings.Timeline) bool {
	switch {
	case len(f.Outcomes) > 0 && !slices.Contains(f.Outcomes, string(t.Status())):
		return false
	case f.Author != "" && !slices.ContainsFunc(t.Steps[1:], f.wrote):
		return false
	}
	return !f.NoLoops || len(analysis.Loops(t)) == 0
}

func (f Filter) wrote(step *recordings.Step) bool {
	by := writerOf(step)
	return f.Author == "" || f.Author == string(by.Author) || by.Author == recordings.Model && f.Author == by.Model
}
