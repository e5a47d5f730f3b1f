package experiment

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"retake/internal/lab/todo"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// These say why a branch cannot be trimmed.
var (
	ErrNoCheck     = errors.New("trimming needs a check, to tell which steps matter; give one with --check")
	ErrCheckFails  = errors.New("the check fails on these steps in a scratch copy, so it cannot tell which of them matter; mend them first")
	ErrCheckPasses = errors.New("the check passes without any of the steps, so it cannot tell which of them matter; give a stricter one with --check")
)

// trim returns a list less the steps without which the check still passes, but
// with the reads that the rest depend on. What a person has just written stays.
// A list that stops comes back whole, to be mended first.
func (r *rebaser) trim(ctx context.Context, list todo.List) (todo.List, error) {
	if r.check == "" {
		return nil, ErrNoCheck
	}
	whole, err := r.take(ctx, list, nil)
	if err != nil || whole.Stop != nil {
		return list, err
	}
	if whole.Outcome.Status != recordings.Passed {
		return nil, ErrCheckFails
	}
	var looks, deeds []int
	for _, item := range list {
		switch {
		case item.Step == 0, len(item.Calls) == 0, !item.Is(r.Steps[item.Step]):
		case r.leavesAsFound(item.Step, item.Step):
			looks = append(looks, item.Step)
		default:
			deeds = append(deeds, item.Step)
		}
	}
	t := trimmer{rebaser: r, list: list}
	if !t.drop(ctx, looks...) { // one of them matters, as keys to a running program do
		deeds = slices.Sorted(slices.Values(append(deeds, looks...)))
	}
	t.dropDetours(ctx, deeds)
	// A step may be needed only by one that has gone since, so go round until none goes.
	for needed := map[int]int{}; t.err == nil; {
		size := len(t.list)
		for _, step := range slices.Backward(deeds) {
			if needed[step] != len(t.list) && !t.drop(ctx, step) {
				needed[step] = len(t.list)
			}
		}
		if len(t.list) == size {
			break
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	if !slices.ContainsFunc(t.list, func(item todo.Item) bool { return len(item.Calls) > 0 }) {
		return nil, ErrCheckPasses
	}
	return t.withGrounds(ctx, list, looks)
}

// leavesAsFound reports whether the files and the shell were, after some steps, as before them.
func (r *rebaser) leavesAsFound(first, last int) bool {
	before, after := r.before(r.Steps[first]), r.Steps[last].Checkpoint
	if before == nil || after == nil || !checkpoint.Alike(before, after) {
		return false
	}
	return before.Shell == after.Shell || before.Shell == "" // no shell had started, so a trial must tell
}

type trimmer struct {
	*rebaser
	list todo.List // the shortest that is known to pass
	err  error     // ends the trials
}

// drop takes steps off the list if the check passes without them.
func (t *trimmer) drop(ctx context.Context, steps ...int) bool {
	shorter := t.list.Without(steps...)
	if t.err != nil || len(shorter) == len(t.list) {
		return t.err == nil
	}
	var result todo.Result
	result, t.err = t.take(ctx, shorter, nil)
	if t.err != nil {
		return false
	}
	verdict := "needed"
	passed := result.Stop == nil && result.Outcome.Status == recordings.Passed
	if passed {
		t.list, verdict = shorter, "not needed"
	}
	t.say("%s: %s", todo.Spell(steps), verdict)
	return passed
}

// dropDetours tries without each run of steps that undo one another, none of which could go alone.
func (t *trimmer) dropDetours(ctx context.Context, deeds []int) {
	for first := range deeds {
		for last := first + 1; last < len(deeds) && t.list.Has(deeds[first]); last++ {
			if t.leavesAsFound(deeds[first], deeds[last]) {
				t.drop(ctx, deeds[first:last+1]...)
			}
		}
	}
}

// withGrounds brings back, of a whole list's looks, those that the steps that
// are left rest on. One that fails without the trimmed steps stays out.
func (t *trimmer) withGrounds(ctx context.Context, whole todo.List, looks []int) (todo.List, error) {
	for {
		list := t.grounded(whole, looks)
		if len(list) == len(t.list) {
			return t.list, nil
		}
		result, err := t.take(ctx, list, nil)
		switch {
		case err != nil:
			return nil, err
		case result.Stop == nil && result.Outcome.Status == recordings.Passed:
			return list, nil
		case result.Stop == nil, t.list.Has(result.Stop.Step):
			return t.list, nil
		}
		looks = slices.DeleteFunc(looks, func(step int) bool { return step == result.Stop.Step })
	}
}

// grounded adds to the trimmed list the last look at each file that a step
// changes, and the last that showed each name which a step could not else have known.
func (t *trimmer) grounded(whole todo.List, looks []int) todo.List {
	kept := map[int]bool{0: true}
	for _, item := range t.list {
		kept[item.Step] = true
	}
	for i, item := range slices.Backward(whole) {
		if !kept[item.Step] {
			continue
		}
		keepLast := func(shows func(*recordings.Action) bool) {
			for _, earlier := range slices.Backward(whole[:i]) {
				if slices.Contains(looks, earlier.Step) && slices.ContainsFunc(t.Steps[earlier.Step].Actions, shows) {
					kept[earlier.Step] = true
					return
				}
			}
		}
		for _, file := range t.filesChanged(item) {
			keepLast(func(a *recordings.Action) bool { return shown(a) != "" && slices.Contains(names(a.Call), file) })
		}
		for _, call := range item.Calls {
			for _, name := range names(call) {
				if slices.Contains(looks, item.Step) && !strings.Contains(name, ".") {
					continue // any word of a look would bring back another, so follow only its files
				}
				if !t.knows(whole[:i], kept, name) {
					keepLast(func(a *recordings.Action) bool { return slices.Contains(wordsOf(shown(a)), name) })
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(whole), func(item todo.Item) bool { return !kept[item.Step] })
}

// filesChanged names, without their folders, the files that were there before an item changed them.
func (t *trimmer) filesChanged(item todo.Item) (files []string) {
	for _, call := range item.Calls {
		if e := call.Effects(); e.Kind == recordings.EditsFile {
			files = append(files, filepath.Base(e.Path()))
		}
	}
	after := t.Steps[item.Step].Checkpoint
	if item.Step > 0 && after != nil {
		for _, file := range after.Files {
			if file.Kind == recordings.FileChanged {
				files = append(files, filepath.Base(file.Path))
			}
		}
	}
	return files
}

// knows reports whether the user, or one of these steps that is kept, has shown a name.
func (t *trimmer) knows(earlier todo.List, kept map[int]bool, name string) bool {
	texts := []string{t.Task}
	for _, item := range earlier {
		step := t.Steps[item.Step]
		texts = append(texts, step.Messages()...)
		for _, a := range step.Actions {
			if kept[item.Step] {
				texts = append(texts, shown(a))
			}
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool { return slices.Contains(wordsOf(text), name) })
}

func shown(a *recordings.Action) string {
	if a.Result == nil {
		return ""
	}
	return a.Result.Body()
}

// names returns the words of a call that may have been learned from a look.
func names(call recordings.Call) (words []string) {
	e := call.Effects()
	for _, path := range e.Paths() {
		words = append(words, filepath.Base(path))
	}
	words = append(words, wordsOf(e.Runs)...)
	for _, edit := range e.Edits {
		words = append(words, slices.DeleteFunc(wordsOf(edit.New), func(word string) bool { return len(word) < 3 })...)
	}
	return words
}

func wordsOf(text string) (words []string) {
	apart := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
	}
	for word := range strings.FieldsFuncSeq(text, apart) {
		word = strings.TrimRight(word, ".-")
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}
