package compress

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// Guideline tells a model how to summarise, unless the user has another.
//
//go:embed guideline.txt
var Guideline string

// summarise returns what stands in for the steps up to through, in about size tokens.
func (c *Compactor) summarise(ctx context.Context, t *recordings.Timeline, w *window.Window, through, size int, b Budget) (*recordings.Summary, *recordings.Usage) {
	summary := &recordings.Summary{Through: through}
	for _, step := range t.Steps[1 : through+1] {
		if step.Pinned {
			summary.Keep = append(summary.Keep, step.N)
		}
	}
	guideline := cmp.Or(c.Guideline, Guideline)
	if b.Focus != "" {
		guideline += "\nThe user asks this of these notes, and it comes first: " + b.Focus
	}
	room := bytesIn(b.tokens()*7/8-size) - len(guideline)
	if c.Settings != nil && c.Settings.ContextWindow > 0 {
		room = min(room, bytesIn(c.Settings.ContextWindow*3/4-size)-len(guideline))
	}
	for range 3 {
		request := transcript(w, through, room) + fmt.Sprintf("\nWrite the notes now, in at most %d words.", size/2)
		reply, err := c.ask(ctx, guideline, request)
		if err == nil {
			summary.Text = abridgeNotes(reply.Text, bytesIn(size*3/2))
			summary.Model = cmp.Or(reply.Model, c.Settings.Model, "unknown")
			return summary, reply.Usage
		}
		if _, tooLong := errors.AsType[*llm.TooLongError](err); !tooLong {
			break
		}
		room = min(room, len(request)) / 2
	}
	summary.Text = outline(t, w.Summary(), through, bytesIn(size))
	return summary, nil
}

var errNoAnswer = errors.New("no model gave an answer")

func (c *Compactor) ask(ctx context.Context, system, user string) (*recordings.Reply, error) {
	if c.Model == nil || c.Settings == nil {
		return nil, errNoAnswer
	}
	reply, err := llm.Ask(ctx, c.Model, c.Settings, system, user)
	if err == nil && (strings.TrimSpace(reply.Text) == "" || len(reply.Calls) > 0) {
		return nil, errNoAnswer
	}
	return reply, err
}

// abridgeNotes holds a summariser to its size, which not every model keeps to.
func abridgeNotes(text string, size int) string {
	text = strings.TrimSpace(text)
	if len(text) <= size {
		return text
	}
	return termtext.Head(text, size*2/3) + " […] " + text[len(termtext.Head(text, len(text)-size/3)):]
}

// transcript writes out the window up to a step, in about size bytes. As plain
// text it suits any model, and invites none to go on with the work.
func transcript(w *window.Window, through, size int) string {
	var passages []string
	total := 0
	for _, entry := range w.Entries {
		if entry.Step > through && entry.Kind != window.KindUser {
			continue
		}
		m := entry.Message
		passage := fmt.Sprintf("## Step %d: %s\n%s", entry.Step, entry.Kind, strings.TrimSpace(m.Thought+"\n"+m.Content))
		for _, call := range m.Calls {
			passage += fmt.Sprintf("\n%s %s", call.Tool, call.Args)
		}
		passages, total = append(passages, passage), total+len(passage)
	}
	for longest := size; total > size && longest > 100; longest = longest * 2 / 3 {
		total = 0
		for i, passage := range passages {
			passages[i] = abridgeNotes(passage, longest)
			total += len(passages[i])
		}
	}
	return abridgeNotes(strings.Join(passages, "\n\n"), max(size, 1000)) + "\n"
}
