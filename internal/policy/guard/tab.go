package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"retake/recordings"
)

const (
	tabName  = "tab" // of the tool and of the gate
	maxItems = 100
)

// A Tab is what the model has said that the task requires, and which files it
// has looked into. The zero value is empty.
type Tab struct {
	Items []Item

	files  seenFiles
	cursor cursor
}

// An Item is one requirement.
type Item struct {
	Text string
	Done bool
}

// Follow brings the tab up to date with a timeline. Its work grows with what
// is new since the last call, and it starts over after a rewind.
func (t *Tab) Follow(timeline *recordings.Timeline) {
	reset := func() { t.Items, t.files = nil, seenFiles{} }
	t.cursor.advance(timeline, reset, func(_ *recordings.Step, action *recordings.Action) {
		if !action.Result.OK() {
			return
		} else if action.Call.Tool != tabName {
			t.files.note(action)
		} else if items, err := amend(t.Items, action.Call.Args); err == nil {
			t.Items = items
		}
	})
}

// Open counts the items that are not done.
func (t *Tab) Open() (n int) {
	for _, item := range t.Items {
		if !item.Done {
			n++
		}
	}
	return n
}

// String gives the tab as the model sees it.
func (t *Tab) String() string {
	var text strings.Builder
	for i, item := range t.Items {
		box := "[ ]"
		if item.Done {
			box = "[x]"
		}
		fmt.Fprintf(&text, "%s %d. %s\n", box, i+1, item.Text)
	}
	if len(t.Items) == 0 {
		text.WriteString("The tab is empty.\n")
	}
	return strings.TrimSpace(text.String() + t.files.String())
}

// amend returns the items as a call of the tool leaves them. None can be removed.
func amend(items []Item, args json.RawMessage) ([]Item, error) {
	var call struct {
		Add  []string
		Done []int
	}
	if json.Unmarshal(args, &call) != nil {
		return nil, errors.New(`"add" is a list of strings, and "done" a list of numbers`)
	}
	items = slices.Clone(items)
	for _, text := range call.Add {
		item := Item{Text: fmt.Sprintf("%.300s", strings.Join(strings.Fields(text), " "))}
		if item.Text != "" && !slices.Contains(items, item) {
			items = append(items, item)
		}
		if len(items) > maxItems {
			return nil, fmt.Errorf("a tab holds at most %d items", maxItems)
		}
	}
	for _, n := range call.Done {
		if n < 1 || n > len(items) {
			return nil, fmt.Errorf("there is no item %d; the tab has %d", n, len(items))
		}
		items[n-1].Done = true
	}
	return items, nil
}
