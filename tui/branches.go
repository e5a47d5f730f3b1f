package tui

import (
	"cmp"
	"fmt"
	"slices"

	"retake/harness"
	"retake/internal/paint"
	"retake/recordings"
)

// A branch is one row of the tree view.
type branch struct {
	name, reason string
	from, steps  int               // the step that it starts after, and its last
	first        *recordings.Event // its first message, step or result
	outcome      *recordings.Outcome
	parent       *branch
	children     []*branch
}

// growTree reads a session's branches in one pass, and returns the roots.
func growTree(rec *recordings.Recording) (roots []*branch) {
	byName, stepsAt := map[string]*branch{}, map[recordings.ID]int{}
	for _, e := range rec.Events {
		if e.On == "" {
			continue
		}
		b := byName[e.On]
		if b == nil {
			b = &branch{name: e.On, from: stepsAt[e.Parent], steps: stepsAt[e.Parent]}
			if parent := rec.Event(e.Parent); parent != nil {
				b.parent = byName[parent.On]
			}
			// Tries at one step are siblings, whichever of them the person was on.
			if b.parent != nil && b.parent.parent != nil && b.parent.from == b.from {
				b.parent = b.parent.parent
			}
			if b.parent == nil {
				roots = append(roots, b)
			} else {
				b.parent.children = append(b.parent.children, b)
			}
			byName[e.On] = b
		}
		switch {
		case e.Branch != nil:
			b.reason = e.Branch.Reason
		case e.Outcome != nil:
			b.outcome = e.Outcome
		case e.Step != nil:
			b.steps, b.outcome, b.first = b.steps+1, nil, cmp.Or(b.first, e)
		case e.Message != nil || e.Result != nil:
			b.first = cmp.Or(b.first, e)
		}
		stepsAt[e.ID] = b.steps
	}
	return roots
}

func (r *rewinder) showBranches() {
	p := r.pick("Branches")
	// The stem stands before a branch's row, and the trunk before those of its children.
	var add func(b *branch, stem, trunk string)
	add = func(b *branch, stem, trunk string) {
		mark := r.Faint.Render("○")
		if b.name == r.timeline.Branch {
			mark, p.cursor = r.Accent.Render("●"), len(p.choices)
		}
		p.add(r.Faint.Render(stem)+mark+" "+b.describe(r.painter), b.gist(r.painter), func() { r.takeBranch(b.name) })
		for i, child := range b.children {
			if i < len(b.children)-1 {
				add(child, trunk+"├─", trunk+"│ ")
			} else {
				add(child, trunk+"╰─", trunk+"  ")
			}
		}
	}
	for _, root := range growTree(r.session.Recording) {
		add(root, "", "")
	}
}

func (b *branch) describe(p painter) string {
	var origin, outcome string
	if b.reason != "" {
		origin = p.Muted.Render(fmt.Sprintf("%s after step %d", paint.OneLine(b.reason), b.from))
	}
	if b.outcome != nil {
		ink, glyph := p.outcomeStyle(b.outcome.Status)
		outcome = ink.Render(glyph + " " + paint.OneLine(string(b.outcome.Status)))
	}
	return p.Join(paint.Bold.Render(paint.OneLine(b.name)), origin, paint.Plural(b.steps, "step"), outcome)
}

func (b *branch) gist(p painter) string {
	switch {
	case b.first == nil:
		return ""
	case b.first.Message != nil:
		return "❯ " + paint.OneLine(b.first.Message.Text)
	case b.first.Result != nil:
		return paint.OneLine(b.first.Result.Sent)
	}
	return p.replyGist(b.first.Step)
}

func (r *rewinder) takeBranch(name string) {
	switch {
	case name == r.timeline.Branch:
	case r.session.live:
		number := slices.Index(r.session.Branches(), name) + 1
		r.propose(rewind{title: fmt.Sprint("Return to branch ", number), target: harness.Target{Branch: name, Step: harness.Tip}})
	default:
		r.timeline.open(name)
		r.player.open(false)
	}
}
