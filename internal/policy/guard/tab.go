package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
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

	timeline *recordings.Timeline
	plan     *recordings.Event // whose steps are the first items
	ticked   int               // the steps before this one have been searched for ticks
}

// An Item is one requirement.
type Item struct {
	Text string
	Done bool
}

// Follow brings the tab up to date with a timeline. Its work grows with what
// is new since the last call, and it starts over after a rewind.
func (t *Tab) Follow(timeline *recordings.Timeline) {
	if timeline.Plan != t.plan || t.plan != nil && timeline != t.timeline {
		*t = Tab{timeline: timeline, plan: timeline.Plan}
	}
	t.cursor.advance(timeline, t.reset, func(step *recordings.Step, action *recordings.Action) {
		if !action.Result.OK() {
			return
		} else if action.Call.Tool != tabName {
			t.files.note(action)
		} else if items, err := amend(t.Items, action.Call.Args); err == nil && t.follows(step) {
			t.Items = items
		}
	})
	for ; t.plan != nil && t.ticked < len(timeline.Steps); t.ticked++ {
		if step := timeline.Steps[t.ticked]; t.follows(step) {
			t.tick(step.Reply.Text)
		}
	}
}

// reset leaves only the steps of the approved plan, if there is one.
func (t *Tab) reset() {
	t.Items, t.files, t.ticked = nil, seenFiles{}, 0
	if t.plan != nil {
		for _, step := range t.plan.Message.Plan.Steps {
			t.Items = append(t.Items, Item{Text: step})
		}
	}
}

// follows reports whether a step speaks of these items, and not of those before the plan.
func (t *Tab) follows(step *recordings.Step) bool { return t.plan == nil || step.Event.ID > t.plan.ID }

// tick marks the items that a reply names, as in "[x] 2" or "[x] 2, 3".
func (t *Tab) tick(text string) {
	for _, rest := range strings.Split(strings.ToLower(text), "[x]")[1:] {
		line, _, _ := strings.Cut(rest, "\n")
		for word := range strings.FieldsSeq(strings.TrimPrefix(line, " step")) {
			n, err := strconv.Atoi(strings.Trim(word, ".,:*`"))
			if err == nil && 1 <= n && n <= len(t.Items) {
				t.Items[n-1].Done = true
			}
			if err != nil || !strings.HasSuffix(word, ",") {
				break
			}
		}
	}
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
func (t *Tab) String() string { return strings.TrimSpace(t.list() + "\n" + t.files.String()) }

func (t *Tab) list() string {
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
	return strings.TrimSpace(text.String())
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
