package skill

import (
	"fmt"
	"slices"
	"strings"

	"retake/internal/lab/analysis"
	"retake/internal/lab/judge"
	"retake/recordings"
)

// An evidenceStep is one step of the evidence.
type evidenceStep struct {
	*recordings.Step
	source string // SESSION:BRANCH
	// Opens introduces a branch at its first step, and closing follows its last.
	opens   string
	closing []*recordings.Event
	// telling says that something went wrong here, or just before.
	telling bool
	charge  string // a judge's, if the lesson is to be against it
}

// evidence is every step of some sessions, each once. The model knows them by their place in it, from 1.
type evidence []evidenceStep

func gather(sessions []*recordings.Recording) (all evidence) {
	for _, rec := range sessions {
		number := map[recordings.ID]int{}
		for _, branch := range rec.Branches() {
			t, had := rec.Timeline(branch), len(all)
			for _, step := range t.Steps[min(1, len(t.Steps)):] {
				if number[step.Event.ID] > 0 {
					continue
				}
				previous := t.Steps[step.N-1]
				e := evidenceStep{Step: step, source: rec.ID + ":" + branch}
				e.telling = analysis.Troubled(step) || step.N > 1 && analysis.Troubled(previous)
				if len(all) == had && step.N == 1 {
					e.opens = "from the start"
				} else if len(all) == had {
					e.opens = fmt.Sprintf("going on from step %d above", number[previous.Event.ID])
				}
				all = append(all, e)
				number[step.Event.ID] = len(all)
			}
			if len(all) > had {
				all[len(all)-1].closing = t.Pending
			}
		}
	}
	return all
}

// accuse has the steps that were judged to be mistakes of a kind stand out from all others.
func (all evidence) accuse(sessions []*recordings.Recording, kind recordings.MistakeKind) {
	if kind == "" {
		return
	}
	charges := map[*recordings.Event]string{}
	for _, rec := range sessions {
		for step, judgements := range judge.Blamed(rec) {
			i := slices.IndexFunc(judgements, func(j *recordings.Judgement) bool { return j.Kind == kind })
			if i >= 0 {
				charges[step] = "A model judged this step to be the mistake: " + analysis.Abridge(judgements[i].Reason, 1000) + "\n"
			}
		}
	}
	for i := range all {
		all[i].charge = charges[all[i].Event]
		all[i].telling = all[i].charge != ""
	}
}

// text retells the evidence in at most about size bytes. Steps at which all went well give way first.
func (all evidence) text(size int) string {
	for each := 4000; ; each /= 2 {
		var b strings.Builder
		for i, e := range all {
			if e.opens != "" {
				fmt.Fprintf(&b, "# Branch %s, %s\n\n", e.source, e.opens)
			}
			switch {
			case e.telling || e.opens != "" || e.closing != nil:
				fmt.Fprintf(&b, "## Step %d\n%s%s%s\n", i+1, analysis.Retell(e.Step, each), e.charge, analysis.RetellEvents(e.closing, each))
			case each >= 500:
				fmt.Fprintf(&b, "## Step %d\n%s\n", i+1, analysis.Retell(e.Step, each/4))
			}
		}
		if b.Len() <= size || each < 200 {
			return analysis.Abridge(b.String(), size)
		}
	}
}

// sources names the cited steps as retake show does. Where none of the numbers
// is a step's, it names the telling steps, or failing that, the last of each branch.
func (all evidence) sources(cited []int) string {
	for _, chosen := range []func(n int, e evidenceStep) bool{
		func(n int, _ evidenceStep) bool { return slices.Contains(cited, n) },
		func(_ int, e evidenceStep) bool { return e.telling },
		func(n int, _ evidenceStep) bool { return n == len(all) || all[n].opens != "" },
	} {
		const most = 40
		var b strings.Builder
		var source string
		named := 0
		for i, e := range all {
			if named == most || !chosen(i+1, e) {
				continue
			}
			named++
			if e.source == source {
				fmt.Fprintf(&b, ", %d", e.N)
			} else {
				fmt.Fprintf(&b, "; %s steps %d", e.source, e.N)
			}
			source = e.source
		}
		if named > 0 {
			return strings.TrimPrefix(b.String(), "; ")
		}
	}
	return ""
}
