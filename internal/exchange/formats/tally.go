package formats

import "fmt"

// A tally counts what was skipped, by kind, in the order first met.
type tally []skip

type skip struct {
	noun, detail string
	count        int
}

// add counts one more of a kind. Only the first one's detail is kept.
func (t *tally) add(noun, detail string) {
	const mostKinds = 20 // a file can make up kinds without end
	for i := range *t {
		if (*t)[i].noun == noun || i == mostKinds {
			(*t)[i].count++
			return
		}
	}
	if len(*t) == mostKinds {
		noun, detail = "other item", ""
	}
	*t = append(*t, skip{noun, detail, 1})
}

func (t tally) warnings() []string {
	var warnings []string
	for _, s := range t {
		warning := fmt.Sprintf("skipped %d %s", s.count, s.noun)
		if s.count > 1 {
			warning += "s"
		}
		if s.detail != "" {
			warning += " (" + s.detail + ")"
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
