package experiment

import (
	"math"
	"testing"
)

func TestInterval(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		Tally
		low, high float64
	}{
		{Tally{Passed: 81, Failed: 182}, 0.2553, 0.3662},
		{Tally{Failed: 20, Errors: 5}, 0, 0.1611},
		{Tally{Passed: 1, Failed: 28, Unfinished: 3}, 0.0061, 0.1718},
		{Tally{}, 0, 1},
	} {
		if low, high := c.Interval(); math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%#v: %.4f to %.4f, want %v to %v", c.Tally, low, high, c.low, c.high)
		}
	}
}

func TestTheIntervalHoldsTheRate(t *testing.T) {
	t.Parallel()
	for n := 1; n <= 100; n++ {
		low, _ := Tally{Failed: n}.Interval()
		_, high := (Tally{Passed: n}).Interval()
		if low != 0 || high != 1 {
			t.Errorf("of %d attempts, none passing starts at %v and all passing ends at %v", n, low, high)
		}
	}
}
