package experiment

import (
	"fmt"
	"math"

	"retake/recordings"
)

// A Tally counts outcomes. An error or an interruption says nothing of the
// work, and does not enter the rate. A doubted pass does, and is no pass.
type Tally struct {
	Passed     int `json:"passed"`
	Doubted    int `json:"doubted"`
	Failed     int `json:"failed"` // those that a limit or a guard stopped too
	Errors     int `json:"errors"`
	Unfinished int `json:"unfinished"` // interrupted, or never started
}

// Count adds an outcome.
func (t *Tally) Count(status recordings.Status) {
	switch status {
	case recordings.Passed:
		t.Passed++
	case recordings.Doubted:
		t.Doubted++
	case recordings.Failed, recordings.Limited:
		t.Failed++
	case recordings.Errored:
		t.Errors++
	default:
		t.Unfinished++
	}
}

// Judged returns how many outcomes the rate rests on.
func (t Tally) Judged() int { return t.Passed + t.Doubted + t.Failed }

// Rate returns the share that passed, or 0 if none was judged.
func (t Tally) Rate() float64 { return float64(t.Passed) / float64(max(1, t.Judged())) }

// Interval returns Wilson's 95% interval of the rate, which stays honest for
// few attempts and at rates of 0 and 1.
func (t Tally) Interval() (low, high float64) {
	const z = 1.959964
	n, p := float64(t.Judged()), t.Rate()
	centre, spread := n*p+z*z/2, z*math.Sqrt(n*p*(1-p)+z*z/4)
	// Rounding alone could leave a rate of 0 or 1 just outside.
	return max(0, min(p, (centre-spread)/(n+z*z))), min(1, max(p, (centre+spread)/(n+z*z)))
}

func (t Tally) String() string {
	if t.Judged() == 0 {
		return "none was judged"
	}
	low, high := t.Interval()
	return fmt.Sprintf("%d of %d passed: %.0f%% (95%% interval %.0f%% to %.0f%%)", t.Passed, t.Judged(), 100*t.Rate(), 100*low, 100*high)
}
