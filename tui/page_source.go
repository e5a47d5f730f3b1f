package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"retake/internal/view/paint"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// A subject is what the inspector's pages are about.
type subject struct {
	tab   tab
	entry entry
	pair  bool // sent text stands beside raw
}

// A pageKey changes whenever the pages must be built again.
type pageKey struct {
	subject
	theme *paint.Theme
	stamp [3]any // what the pages are made of
}

func (t *timeline) pageKey(tab tab, width int) pageKey {
	const pairWidth = 110
	e := t.subject()
	key := pageKey{subject{tab: tab, entry: e}, t.Theme, [3]any{t.Timeline, len(t.session.Events), t.proposedDiff(e)}}
	switch {
	case tab == tabContext && t.follow:
		key.entry = entry{n: len(t.Steps)}
	case tab == tabRaw || tab == tabSent: // output may be long, and few events change it
		key.pair, key.stamp[1] = width >= pairWidth, len(t.Compactions)
		key.stamp[2] = cmp.Or(t.action(e), &recordings.Action{}).Result
	}
	return key
}

func (t *timeline) proposedDiff(e entry) string {
	if !t.session.asksAbout(t.action(e)) {
		return ""
	}
	return t.session.question.diff
}

func (t *timeline) entryName(e entry) string {
	switch {
	case e.event != nil:
		return string(e.event.Type)
	case e.n == 0 || e.n >= len(t.Steps):
		return ""
	case len(t.Steps[e.n].Actions) > 1:
		return fmt.Sprintf("step %d, call %d", e.n, e.call+1)
	}
	return fmt.Sprint("step ", e.n)
}

// pageBuilder copies what a page needs, so that another goroutine can build it.
func (t *timeline) pageBuilder(tab tab, e entry) func(*page) {
	switch tab {
	case tabContext:
		return t.contextBuilder(e)
	case tabDiff:
		return t.diffBuilder(e)
	}
	step, action := t.step(e), t.action(e)
	switch {
	case e.event != nil:
		return func(p *page) { p.source = eventText(e.event); p.say("", p.source) }
	case step == nil:
		return remark("Nothing has happened yet.")
	case tab == tabStep:
		var calls []recordings.Call
		for _, action := range step.Actions {
			calls = append(calls, action.Call)
		}
		copied := *step
		return func(p *page) { p.step(copied, calls) }
	case action == nil:
		return remark("This step made no call.")
	case action.Result == nil:
		return remark("This call has no result yet.")
	}
	result, open := action.Result, t.session.Open
	if tab == tabRaw {
		return func(p *page) { p.raw(result, open) }
	}
	var mask string
	if len(t.Compactions) > 0 {
		mask, _ = t.context().Mask(e.n, e.call+1, recordings.PartResult)
	}
	return func(p *page) { p.sent(result, mask) }
}

func remark(text string) func(*page) { return func(p *page) { p.say(p.Muted, text) } }

func (t *timeline) contextBuilder(e entry) func(*page) {
	path, pinned := t.session.Path(t.Tip), map[int]bool{}
	for _, step := range t.Steps {
		if step.Pinned {
			pinned[step.N] = true
		}
	}
	return func(p *page) { p.context(rebuildRequest(path, max(1, e.n)), pinned) }
}

func (t *timeline) diffBuilder(e entry) func(*page) {
	var after *recordings.Checkpoint
	recorded := t.proposedDiff(e) // all that there is without checkpoints
	if step := t.step(e); step != nil {
		after = step.Checkpoint
		for _, action := range step.Actions {
			if action.Result != nil {
				recorded += action.Result.Diff
			}
		}
	} else if e.event != nil {
		after = e.event.Change
	}
	before, store := t.checkpointBefore(e), checkpoint.Store{Dir: t.options.Store.Dir}
	return func(p *page) {
		if before == nil && recorded == "" {
			p.say(p.Muted, "With no checkpoint, what this step changed is not known.")
			return
		}
		var patch strings.Builder
		if before != nil && after != nil {
			differences, err := store.Compare(before, after)
			if err := cmp.Or(err, store.Diff(&patch, differences)); err != nil {
				p.say(p.Bad, err.Error())
			}
		}
		p.diff(cmp.Or(patch.String(), recorded))
	}
}

// checkpointBefore returns the workspace as it was just before an entry, or nil.
func (t *timeline) checkpointBefore(e entry) *recordings.Checkpoint {
	past := recordings.Timeline{Steps: t.Steps[:max(1, e.n)], Pending: t.Pending}
	if e.n < len(t.Steps) {
		past.Pending = t.Steps[e.n].Before
	}
	if i := slices.Index(past.Pending, e.event); i >= 0 {
		past.Pending = past.Pending[:i]
	}
	return past.LastKnown()
}
