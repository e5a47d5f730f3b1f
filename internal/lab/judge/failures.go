package judge

import (
	"cmp"
	"maps"
	"slices"

	"retake/recordings"
)

// A Failure is a branch's mistake, as a model judged it.
type Failure struct {
	Session string `json:"session"`
	Branch  string `json:"branch"`
	*recordings.Judgement
}

// Judgements returns the newest judgement of each branch that has one.
func Judgements(rec *recordings.Recording) map[string]*recordings.Judgement {
	newest := map[string]*recordings.Judgement{}
	for _, e := range rec.Events {
		if e.Notice != nil && e.Notice.Judgement != nil {
			newest[e.On] = e.Notice.Judgement
		}
	}
	return newest
}

// Blamed returns the judgements that name a step, by the event that opens it.
func Blamed(rec *recordings.Recording) map[*recordings.Event][]*recordings.Judgement {
	blamed, judged := map[*recordings.Event][]*recordings.Judgement{}, Judgements(rec)
	for _, branch := range slices.Sorted(maps.Keys(judged)) {
		j, steps := judged[branch], rec.Timeline(branch).Steps
		if j.Step > 0 && j.Step < len(steps) {
			blamed[steps[j.Step].Event] = append(blamed[steps[j.Step].Event], j)
		}
	}
	return blamed
}

// A Group is the failures of one kind.
type Group struct {
	Kind     recordings.MistakeKind `json:"kind"`
	Count    int                    `json:"count"`
	Failures []Failure              `json:"failures"`
}

// ByKind groups failures, the commonest kind first.
func ByKind(failures []Failure) []*Group {
	groups := []*Group{}
	for _, f := range failures {
		i := slices.IndexFunc(groups, func(g *Group) bool { return g.Kind == f.Kind })
		if i < 0 {
			i, groups = len(groups), append(groups, &Group{Kind: f.Kind})
		}
		groups[i].Count++
		groups[i].Failures = append(groups[i].Failures, f)
	}
	slices.SortFunc(groups, func(a, b *Group) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Kind, b.Kind)) })
	return groups
}
