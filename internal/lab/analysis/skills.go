package analysis

import (
	"path"

	"retake/recordings"
)

// SkillUse sums up the branches on which a skill was read.
type SkillUse struct {
	Uses     int                       `json:"uses"`
	Outcomes map[recordings.Status]int `json:"outcomes"` // without the turns that are still open
}

// skillRead returns the skill whose instructions an action read, or "". Some
// harnesses have the model read the file.
func skillRead(a *recordings.Action) string {
	if a.Result == nil || !a.Result.OK() {
		return ""
	}
	if e := a.Call.Effects(); e.Kind == recordings.LoadsSkill {
		return e.Text
	}
	read, _ := touched(a)
	if len(read) > 0 && path.Base(read[0]) == "SKILL.md" && path.Dir(read[0]) != "." {
		return path.Base(path.Dir(read[0]))
	}
	return ""
}

func (t *Totals) countSkills(s Stats) {
	for _, name := range s.Skills {
		use := t.Skills[name]
		use.Uses++
		if use.Outcomes == nil {
			use.Outcomes = map[recordings.Status]int{}
		}
		if s.Outcome != "" {
			use.Outcomes[s.Outcome]++
		}
		t.Skills[name] = use
	}
}
