package guard

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"retake/harness"
	"retake/internal/secrets/redact"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

// shownDiff is how many bytes of the difference a refusal quotes.
const shownDiff = 3000

// StaleWrites refuses to overwrite a file that has changed since the model
// last saw it. An edit needs no such guard: its old text must still match.
type StaleWrites struct {
	Confine Confine

	cursor cursor
	files  map[string]*fileHistory
}

// A fileHistory is what the model has seen of one file.
type fileHistory struct {
	step    int
	actions []*recordings.Action // a read or a write, then any edits
}

// Name labels the gate's decisions.
func (*StaleWrites) Name() string { return "stale" }

// Judge compares a file with what the model's own calls say it holds.
func (g *StaleWrites) Judge(_ context.Context, m *harness.Moment) harness.Verdict {
	e := m.Call.Effects()
	if !proposed(m) || e.Kind != recordings.WritesFile {
		return pass
	}
	g.cursor.advance(m.Timeline, func() { g.files = map[string]*fileHistory{} }, g.note)
	file, err := g.Confine.open(m, e.Path())
	if err != nil || file.Info == nil || g.files[file.Name] == nil || file.Text() == edited("", e) {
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
	kind := action.Call.Effects().Kind
	switch {
	case kind == recordings.ReadsFile, kind == recordings.WritesFile:
		g.files[path] = &fileHistory{step: step.N, actions: []*recordings.Action{action}}
	case kind == recordings.EditsFile && g.files[path] != nil:
		g.files[path].actions = append(g.files[path].actions, action)
	}
}

func (s *fileHistory) compare(file *textfile.File) (difference string, changed bool) {
	first, last := s.actions[0], s.actions[len(s.actions)-1]
	e := first.Call.Effects()
	// The file's time stands in for what the model did not see. One in the future says nothing.
	touched := file.Info.ModTime().After(last.Ended.Time) && !file.Info.ModTime().After(time.Now())
	seen, now, whole := edited("", e), file.Text(), true
	if e.Kind == recordings.ReadsFile {
		seen = first.Result.Body()
		if first.Result.Raw != nil {
			seen = first.Result.Raw.Text // before it was cut to fit the window
		}
		if len(redact.Masks(seen)) > 0 || seen == "" && first.Result.Raw != nil || len(first.Result.Images) > 0 {
			return "", touched
		}
		var page textfile.Paging
		_ = json.Unmarshal(first.Call.Args, &page) // the tool has accepted them
		if page.Numbers {
			seen = unnumbered(seen)
		}
		whole = first.Result.Remark == "" || seen == ""
		if !whole {
			if len(s.actions) > 1 {
				return "", touched
			}
			now, _, _ = file.Page(page)
			if page.Numbers {
				now = unnumbered(now)
			}
		}
	}
	for _, edit := range s.actions[1:] {
		seen = edited(seen, edit.Call.Effects())
	}
	if asSent(seen) == asSent(now) {
		return "", touched && !whole
	}
	return textfile.Diff("as you saw it", "as it is now", seen, now, shownDiff), true
}

func edited(text string, e recordings.Effects) string {
	for _, edit := range e.Edits {
		times := 1
		if edit.All {
			times = -1
		}
		text = strings.Replace(text, textfile.Plain(edit.Old), textfile.Plain(edit.New), times)
	}
	return text
}

func unnumbered(page string) string {
	var text strings.Builder
	for line := range strings.Lines(page) {
		_, line, _ = strings.Cut(line, ":")
		text.WriteString(line)
	}
	return text.String()
}

// asSent leaves out what a file's text loses on its way to the model.
func asSent(text string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ToValidUTF8(text, "\uFFFD"), "\uFEFF"), "\n")
}
