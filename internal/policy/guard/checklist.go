package guard

import (
	"context"
	"slices"

	"retake/harness"
	"retake/recordings"
)

// A Checklist holds a model that has no tab tool to the plan that the user
// approved. A [TabKeeper] does that and more.
type Checklist struct{ tab Tab }

// Name labels the gate's decisions.
func (*Checklist) Name() string { return tabName }

// Judge shows the checklist again after a compaction, and once to a model that would finish with steps open.
func (c *Checklist) Judge(_ context.Context, m *harness.Moment) harness.Verdict {
	if m.Timeline.Plan == nil || m.Phase == harness.BeforeCall || m.Phase == harness.AfterCall {
		return pass
	}
	c.tab.Follow(m.Timeline)
	switch {
	case c.tab.Open() == 0:
	case m.Phase == harness.AfterCompaction && !reminded(m.Timeline):
		return verdict(recordings.Change, "The plan so far:\n%s", c.tab.list())
	case m.Phase == harness.AtFinish && !finishedSince(m.Timeline, m.Timeline.Plan.ID):
		return verdict(recordings.Refuse, "Steps of the plan are open. Do and tick them, or say why not, and give your whole answer again.\n%s", c.tab.list())
	}
	return pass
}

// finishedSince reports whether the model has given a final reply after an event, and before the present one.
func finishedSince(t *recordings.Timeline, id recordings.ID) bool {
	return slices.ContainsFunc(t.Steps[:t.Last().N], func(step *recordings.Step) bool {
		return step.Event.ID > id && len(step.Actions) == 0
	})
}
