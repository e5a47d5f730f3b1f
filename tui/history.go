package tui

import (
	"slices"

	"retake/internal/view/paint"
	"retake/recordings"
)

// historySessions is how many of a folder's other sessions the history reaches.
const historySessions = 20

// browse moves through the history, further back if by is positive.
func (in *input) browse(by int) {
	back, draft := in.back+by, in.text()
	if back > len(in.history) {
		in.loadEarlier(func() {
			if in.text() == draft {
				in.browse(1)
			}
		})
	}
	if back < 0 || back > len(in.history) {
		return
	}
	if in.back == 0 {
		in.stashed = draft
	}
	in.back, in.dismissed = back, true
	if back == 0 {
		in.set(in.stashed)
	} else {
		in.set(in.history[len(in.history)-back])
	}
}

// searchHistory offers earlier messages, the newest first. The chosen one
// becomes the draft, and the arrows go on from it.
func (in *input) searchHistory() {
	p := in.pick("Earlier messages")
	fill := func() {
		p.choices = nil
		seen := map[string]bool{}
		for i, text := range slices.Backward(in.history) {
			back := len(in.history) - i
			if !seen[text] {
				p.add(paint.OneLine(text), "", func() { in.browse(back - in.back) })
			}
			seen[text] = true
		}
	}
	fill()
	in.loadEarlier(fill)
}

// loadEarlier puts the messages of the folder's other sessions before the history,
// once. Their logs are the only copy, so removing one removes its messages.
func (in *input) loadEarlier(then func()) {
	if in.whole {
		return
	}
	in.whole = true
	store := in.options.Store
	neighbours := in.session.neighbours(store)
	in.work(func() done {
		infos, _ := neighbours() // a history is not worth an error
		var said []string
		for _, info := range slices.Backward(infos[:min(len(infos), historySessions)]) {
			if rec, err := store.Read(info.ID); err == nil {
				said = append(said, messages(rec.Timeline(""))...)
			}
		}
		return func() {
			in.history = append(slices.Compact(said), in.history...)
			then()
		}
	})
}

// messages lists what the person has said on a branch, the oldest first.
func messages(t *recordings.Timeline) (said []string) {
	for _, e := range t.Course() {
		if line := typed(e); line != "" {
			said = append(said, line)
		}
	}
	return said
}
