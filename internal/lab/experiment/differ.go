package experiment

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"retake/internal/view/termtext"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// How much of a difference is shown.
const (
	linesBefore = 3
	linesAfter  = 40
	filesShown  = 20
)

// statusDiff is empty if a call came back as it did before.
func statusDiff(was *recordings.Action, now *recordings.Result) string {
	if status(was.Result) == status(now) {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(now.Sent), "\n")
	return fmt.Sprintf("recorded: %s\nnow:      %s\n\n%s\n", status(was.Result), status(now), strings.Join(lines[max(0, len(lines)-linesAfter):], "\n"))
}

func status(r *recordings.Result) string {
	if r.ExitCode != nil {
		return fmt.Sprintf("exit %d", *r.ExitCode)
	}
	return string(r.State)
}

// outputDiff is empty if a call printed what it did before.
func (v *verifier) outputDiff(was *recordings.Action, now *recordings.Result) (string, error) {
	before, after := lines(was.Result, v.rec.Open), lines(now, v.log.Open)
	return v.noise.of(was.Call.Effects().Runs).diff(before, after)
}

// diff is empty if two outputs differ only in noise.
func (n noise) diff(before, after iter.Seq2[string, error]) (string, error) {
	diff, err := linesDiff(before, after, n)
	if diff == "" || !n.anyOrder {
		return diff, err
	}
	a, errA := digest(before, n)
	b, errB := digest(after, n)
	if a == b {
		diff = ""
	}
	return diff, errors.Join(errA, errB)
}

// lines yields a call's output, as often as it is asked to.
func lines(r *recordings.Result, open func(*recordings.Result) (io.ReadCloser, error)) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if r.Screen { // its bytes mean nothing as lines
			termtext.Lines(strings.NewReader(r.Body()))(yield)
		} else if raw, err := open(r); err != nil {
			yield("", err)
		} else {
			defer raw.Close()
			termtext.Lines(raw)(yield)
		}
	}
}

// digest is the same for the same lines in any order.
func digest(lines iter.Seq2[string, error], n noise) (total uint64, _ error) {
	for line, err := range lines {
		if err != nil {
			return 0, err
		}
		hash := sha256.Sum256([]byte(n.line(line)))
		total += binary.BigEndian.Uint64(hash[:])
	}
	return total, nil
}

// linesDiff reads both outputs in step, so that their size does not matter.
func linesDiff(before, after iter.Seq2[string, error], n noise) (string, error) {
	nextBefore, stopBefore := iter.Pull2(before)
	defer stopBefore()
	nextAfter, stopAfter := iter.Pull2(after)
	defer stopAfter()

	var was, now []string
	for line, parted := 1, 0; ; line++ {
		a, errA, moreA := nextBefore()
		b, errB, moreB := nextAfter()
		if err := errors.Join(errA, errB); err != nil {
			return "", err
		}
		same := moreA == moreB && n.same(a, b)
		if same {
			b = a // noise stays out of the diff
		} else if parted == 0 {
			parted = line
		}
		if moreA {
			was = append(was, a+"\n")
		}
		if moreB {
			now = append(now, b+"\n")
		}
		ended := !moreA && !moreB
		switch {
		case parted == 0 && ended:
			return "", nil
		case parted == 0 && len(was) > linesBefore:
			was, now = was[1:], now[1:]
		case parted > 0 && (ended || line == parted+linesAfter):
			from := fmt.Sprintf(", from line %d", max(1, parted-linesBefore))
			return udiff.Unified("recorded"+from, "now"+from, strings.Join(was, ""), strings.Join(now, "")), nil
		}
	}
}

func (v *verifier) filesDiff(step int, was, now *recordings.Checkpoint) (string, error) {
	store := v.lab.checkpoints()
	all, err := store.Compare(was, now)
	if err != nil {
		return "", err
	}
	var list []checkpoint.Difference
	for _, d := range all {
		if swap, _ := path.Match(".*.sw?", path.Base(d.Path)); swap {
			continue // an open vim's swap file
		}
		before, errBefore := store.Content(d.Old)
		after, errAfter := store.Content(d.New)
		if err := errors.Join(errBefore, errAfter); err != nil {
			return "", fmt.Errorf("%q: %w", d.Path, err)
		}
		// Of a mode, the rest depends on the umask of whoever verifies.
		alike := d.Old.Kind == d.New.Kind && d.Old.Mode&0o700 == d.New.Mode&0o700
		if alike && (bytes.Equal(before, after) || utf8.Valid(before) && v.noise.certain().sameText(string(before), string(after))) {
			continue
		}
		if alike && utf8.Valid(before) && v.noise.sameText(string(before), string(after)) {
			v.blurred = append(v.blurred, blurred{step, d})
			continue
		}
		list = append(list, d)
		if len(list) == filesShown {
			break
		}
	}
	var diff strings.Builder
	for _, d := range list {
		length := diff.Len()
		if err := store.Diff(&diff, []checkpoint.Difference{d}); err != nil {
			return "", err
		}
		if diff.Len() == length { // a folder or a mode, of which a diff says nothing
			fmt.Fprintf(&diff, "%s: recorded: %s; now: %s\n", d.Path, nature(d.Old), nature(d.New))
		}
	}
	return diff.String(), nil
}

func nature(e checkpoint.Entry) string {
	switch e.Kind {
	case 0:
		return "nothing"
	case checkpoint.Folder:
		return fmt.Sprintf("a folder, mode %o", e.Mode)
	}
	return fmt.Sprintf("a file, mode %o", e.Mode)
}
