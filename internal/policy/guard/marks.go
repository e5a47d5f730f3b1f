package guard

import (
	"context"
	"strings"

	"retake/harness"
	"retake/internal/context/compress"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

// Marks refuses to put a compression mark in a file or a command. A model that
// sees its old calls shortened may copy the habit, and that part would be lacking.
type Marks struct{ Confine Confine }

// Name labels the gate's decisions.
func (Marks) Name() string { return "marks" }

// Judge lets through only the marks that the file already holds, and a search for one.
func (g Marks) Judge(_ context.Context, m *harness.Moment) harness.Verdict {
	if !proposed(m) || m.ReadOnly {
		return pass
	}
	e := m.Call.Effects()
	if e.Kind == recordings.Unknown {
		return pass
	}
	text := e.Runs
	for _, edit := range e.Edits {
		text += "\n" + edit.New
	}
	for line := range strings.Lines(textfile.Plain(text)) {
		line = strings.TrimSpace(line)
		if !compress.HasMark(line) {
			continue
		}
		if file, err := g.Confine.open(m, e.Path()); err != nil || !strings.Contains(file.Text(), line) {
			return verdict(recordings.Refuse, "the text has a mark in place of content: %.200s\n"+
				"Marks only shorten what you see of earlier steps. Write the text out in full; recall gets it back", line)
		}
	}
	return pass
}
