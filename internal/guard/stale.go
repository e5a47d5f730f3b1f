package guard

import (
	"context"
	"strings"
	"time"

	"retake/harness"
	"retake/internal/redact"
	"retake/internal/textfile"
	"retake/recordings"
)

// shownDiff is how many bytes of the difference a refusal quotes.
const shownDiff = 3000

// StaleWrites refuses to overwrite a file that has changed since the model
// last saw it. An edit needs no such guard: its old text must still match.
type StaleWrites struct {
	Confine Confine

	cursor cursor
	files  map[string]*sightings
}

// sightings are what the model has seen of one file.
type sightings struct {
	step    int
	actions []*recordings.Action // a read or a write, then any edits
}

// Name labels the gate's decisions.
func (*StaleWrites) Name() string { return "stale" }

// Judge compares a file with what the model's own calls say it holds.
func (g *StaleWrites) Judge(_ context.Context, m *harness.Moment) harness.Verdict {
	if !proposed(m) || m.Call.Tool != "write" {
		return pass
	}
	g.cursor.advance(m.Timeline, func() { g.files = map[string]*sightings{} }, g.note)
	args := fileArguments(m.Call)
	file, err := g.Confine.open(m, args.Path)
	if err != nil || file.Info == nil || g.files[file.Name] == nil || file.Text() == textfile.Plain(args.Content) {
		return pass
	}
	seen := g.files[file.Name]
	difference, changed := seen.compare(file)
	if !changed {
		return pass
	}
	return verdict(recordings.Refuse, "%s has changed since you saw it at step %d. Read it again, or use edit.\n%s",
		file.Name, seen.step, difference)
}

func (g *StaleWrites) note(step *recordings.Step, action *recordings.Action) {
	path := action.Result.Path
	if path == "" || !action.Result.OK() {
		return
	}
	switch seen := g.files[path]; action.Call.Tool {
	case "read", "write":
		g.files[path] = &sightings{step: step.N, actions: []*recordings.Action{action}}
	case "edit":
		if seen != nil {
			seen.actions = append(seen.actions, action)
		}
	}
}

func (s *sightings) compare(file *textfile.File) (difference string, changed bool) {
	first, last := s.actions[0], s.actions[len(s.actions)-1]
	args := fileArguments(first.Call)
	// The file's time stands in for what the model did not see. One in the future says nothing.
	touched := file.Info.ModTime().After(last.Ended.Time) && !file.Info.ModTime().After(time.Now())
	seen, now, whole := textfile.Plain(args.Content), file.Text(), true
	if first.Call.Tool == "read" {
		if seen = first.Result.Body(); first.Result.Raw != nil {
			seen = first.Result.Raw.Text // before it was cut to fit the window
		}
		if len(redact.Masks(seen)) > 0 || seen == "" && first.Result.Raw != nil {
			return "", touched
		}
		if whole = first.Result.Remark == "" || seen == ""; !whole {
			if len(s.actions) > 1 {
				return "", touched
			}
			now, _, _ = file.Page(args.Offset, args.Limit)
		}
	}
	for _, edit := range s.actions[1:] {
		args := fileArguments(edit.Call)
		seen = strings.Replace(seen, textfile.Plain(args.Old), textfile.Plain(args.New), 1)
	}
	if asSent(seen) == asSent(now) {
		return "", touched && !whole
	}
	return textfile.Diff("as you saw it", "as it is now", seen, now, shownDiff), true
}

// asSent leaves out what a file's text loses on its way to the model.
func asSent(text string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ToValidUTF8(text, "\uFFFD"), "\uFEFF"), "\n")
}
