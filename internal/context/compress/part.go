package compress

import (
	"cmp"
	"encoding/json"
	"strings"

	"retake/internal/context/window"
	"retake/recordings"
)

// A part is a piece of a step in the window that a mask can stand in for.
type part struct {
	step   *recordings.Step
	call   int // from 1; 0 for the thought and the text
	kind   recordings.Part
	text   string // as it is sent now
	masked bool
	entry  int // the first of its step's entries that a mask would change
	images int // the tokens of those that a mask would take away too
}

// partsOf lists the parts in the window, oldest first.
func partsOf(t *recordings.Timeline, w *window.Window) []*part {
	var parts []*part
	for i, entry := range w.Entries {
		if entry.Kind != window.KindReply && entry.Kind != window.KindReport {
			continue
		}
		step := t.Steps[entry.Step]
		add := func(call int, kind recordings.Part, text string, entry int) {
			mask, masked := w.Mask(step.N, call, kind)
			parts = append(parts, &part{step, call, kind, cmp.Or(mask, text), masked, entry, 0})
		}
		add(0, recordings.PartThought, step.Reply.Thought, i)
		add(0, recordings.PartText, step.Reply.Text, i)
		for n, action := range step.Actions {
			add(n+1, recordings.PartArgs, string(action.Call.Args), i)
		}
		for n, action := range step.Actions {
			at := i
			if action.Result != nil {
				if entry.Kind == window.KindReply {
					at += n + 1
				}
				add(n+1, recordings.PartResult, action.Result.Sent, at)
				parts[len(parts)-1].images = w.ImageTokens(w.ImagesOf(step, n+1))
			}
		}
	}
	return parts
}

// size is in bytes of text, or as many as would cost the same.
func (p *part) size() int { return len(p.text) + bytesIn(p.images) }

// imageMark returns the line that stands in for a result's images, if it has any.
func (p *part) imageMark() string {
	if p.kind != recordings.PartResult || len(p.action().Result.Images) == 0 {
		return ""
	}
	return p.address().mark(len(p.action().Result.Images), "image", 0) + "\n"
}

func (p *part) action() *recordings.Action { return p.step.Actions[p.call-1] }

func (p *part) address() address {
	return address{step: p.step.N, call: p.call, reply: p.kind != recordings.PartResult}
}

func (p *part) mask(text string) recordings.Mask {
	return recordings.Mask{Step: p.step.N, Call: p.call, Part: p.kind, Text: text}
}

// withStatus returns a body with the status line of the part's result, and a mark for its images.
func (p *part) withStatus(body string) string {
	result := recordings.Result{Remark: p.action().Result.Remark}
	result.SetSent(p.imageMark() + body)
	return result.Sent
}

// withArgs returns the call's arguments with each string replaced.
func (p *part) withArgs(replace func(string) string) string {
	return string(recordings.NewCall("", mapStrings(decodeArgs(p.action().Call.Args), replace)).Args)
}

// plain returns the part's text, with arguments decoded.
func (p *part) plain() string {
	if p.kind == recordings.PartArgs {
		return strings.Join(stringsIn(decodeArgs(json.RawMessage(p.text))), "\n")
	}
	return p.text
}
