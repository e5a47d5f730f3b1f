package export

import (
	"fmt"
	"slices"
	"strings"

	"retake/internal/view/termtext"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// A page must stay small enough to mail and to open.
const (
	pageRoom = 24 << 20 // for all raw output and diffs
	endRoom  = 48 << 10 // for each end of one of them
	leastEnd = 1 << 10  // once the page's room is used up
)

// An excerpt keeps both ends of what is written to it.
type excerpt struct {
	room       int
	head, tail []byte
	size       int
}

func (p *page) excerpt() *excerpt { return &excerpt{room: max(leastEnd, min(endRoom, p.room/2))} }

func (e *excerpt) Write(p []byte) (int, error) {
	n := min(len(p), e.room-len(e.head))
	e.head, e.tail, e.size = append(e.head, p[:n]...), append(e.tail, p[n:]...), e.size+len(p)
	if len(e.tail) > 2*e.room {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-e.room:]...)
	}
	return len(p), nil
}

// keep returns an excerpt as text, and charges it to the page.
func (p *page) keep(e *excerpt, render func([]byte) string) string {
	tail := e.tail[max(0, len(e.tail)-e.room):]
	var gap []byte
	if left := e.size - len(e.head) - len(tail); left > 0 {
		gap = fmt.Appendf(nil, "\n[%d bytes are not in this page; a bundle has them]\n", left)
	}
	text := render(slices.Concat(e.head, gap, tail))
	p.room -= len(text)
	return text
}

// raw returns what a program wrote, or nothing if the model got just that.
func (p *page) raw(result *recordings.Result) string {
	if result.Raw == nil {
		return ""
	}
	e := p.excerpt()
	if err := p.session.copyRaw(e, result); err != nil {
		return "[the raw output is missing or damaged]"
	}
	// Rendering can join what a moving cursor kept apart, so look once more.
	text := p.session.Redactor.String(p.keep(e, termtext.Render))
	if strings.TrimSpace(text) == strings.TrimSpace(result.Body()) {
		return ""
	}
	return text
}

// diff returns what a step did to the files: by its checkpoint, which also
// sees what commands did, or else by its tools' own account.
func (p *page) diff(step *recordings.Step, before *recordings.Checkpoint) string {
	var whole strings.Builder
	known := before != nil && step.Checkpoint != nil
	if known {
		files := p.session.files()
		differences, err := files.Compare(before, step.Checkpoint)
		differences = slices.DeleteFunc(differences, func(d checkpoint.Difference) bool { return p.session.sieve.Withholds(d.Path) })
		known = err == nil && files.Diff(&whole, differences) == nil
	}
	for _, a := range step.Actions {
		if !known && a.Result != nil {
			whole.WriteString(a.Result.Diff)
		}
	}
	e := p.excerpt()
	_, _ = e.Write([]byte(p.session.Redactor.String(whole.String()))) // never fails
	return p.keep(e, func(text []byte) string { return termtext.Clean(string(text)) })
}
