package experiment

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"retake/internal/workspace/checkpoint"
)

// A blurred is a file that, after a step, differs from the recording only in
// what looks like noise. In a file that may as well be data, such as a timeout.
type blurred struct {
	step int
	checkpoint.Difference
}

// confirmNoise executes the steps once more. What came out the same both
// times, and not as recorded, is a divergence.
func (l *Lab) confirmNoise(ctx context.Context, r recorded, first *verifier) (*Divergence, error) {
	// Or else both runs could read the same second off the clock.
	select {
	case <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	second, d, err := l.replay(ctx, r, first.blurred[len(first.blurred)-1].step, first.noise.ignore)
	if err != nil {
		return nil, err
	}
	store, judged := l.checkpoints(), map[checkpoint.Difference]bool{}
	for _, file := range first.blurred {
		i := slices.IndexFunc(second.blurred, func(b blurred) bool { return b.step == file.step && b.Path == file.Path })
		if i < 0 || judged[file.Difference] { // the second run gave what was recorded, or never got here
			continue
		}
		judged[file.Difference] = true
		was, errWas := store.Content(file.Old)
		now, errNow := store.Content(file.New)
		again, errAgain := store.Content(second.blurred[i].New)
		if err := errors.Join(errWas, errNow, errAgain); err != nil {
			return nil, err
		}
		if steadilyDiffers(first.noise.pieces(string(was)), first.noise.pieces(string(now)), second.noise.pieces(string(again))) {
			var diff strings.Builder
			err := store.Diff(&diff, []checkpoint.Difference{file.Difference})
			return &Divergence{Step: file.step, What: "files", Diff: diff.String()}, err
		}
	}
	return d, nil
}

func steadilyDiffers(was, now, again []string) bool {
	if len(was) != len(now) || len(now) != len(again) {
		return slices.Equal(now, again)
	}
	for i := range now {
		if now[i] != was[i] && now[i] == again[i] {
			return true
		}
	}
	return false
}
