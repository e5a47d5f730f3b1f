package compress

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// pressed is how parts age when the alternative is a summary.
var pressed = tuning{patience: 0.05, grain: grain{phrase: 60, detail: 25}}

// makeRoom empties a full window to about half, so that the next compaction is
// far off. It tries digests, then a summary, then cuts the newest steps.
func (c *Compactor) makeRoom(ctx context.Context, t *recordings.Timeline, w *window.Window, b Budget) *recordings.Compaction {
	limit, fixed := b.limit(t.Settings), fixedTokens(t, w)
	full := w.Tokens > limit
	// Where the user's words and pins leave little room, compacting early would
	// mean compacting at every step.
	if !b.Force && limit-fixed < b.tokens()/8 && w.Tokens <= fixed+max(b.tokens()-fixed, b.tokens()/8)*7/8 {
		return nil
	}
	room := max(min(limit, w.Tokens)-fixed, min(limit, w.Tokens)/8)
	if c.Policy != Off && !b.Force {
		aged := masking(recordings.ForWindow, w, c.allExpired(t, w, pressed))
		if aged != nil && aged.After <= fixed+room/2 {
			return aged
		}
	}

	compaction := &recordings.Compaction{Reason: recordings.ForWindow, Before: w.Tokens}
	through := oldestSteps(t, w, room/4)
	if through > 0 {
		compaction.Summary, compaction.Usage = c.summarise(ctx, t, w, through, min(max(room/5, 100), 4000), b)
		compaction.Summary.Keep = append(compaction.Summary.Keep, c.lasting(t, w, through, room/5)...)
	}
	after := preview(t, compaction)
	if full && after.Tokens > fixed+room*3/4 {
		compaction.Masks = squeeze(partsOf(t, after), bytesIn(after.Tokens-fixed-room*2/3))
	}
	compaction.After = preview(t, compaction).Tokens
	if compaction.After >= w.Tokens || ctx.Err() != nil {
		return nil
	}
	return compaction
}

// fixedTokens returns the size of what no compaction may take away.
func fixedTokens(t *recordings.Timeline, w *window.Window) int {
	tokens := window.Overhead(t.Settings)
	for _, entry := range w.Entries {
		switch {
		case entry.Kind == window.KindUser:
			tokens += entry.Message.Tokens() // without its images
		case isStep(entry) && t.Steps[entry.Step].Pinned:
			tokens += entry.Tokens
		}
	}
	return tokens
}

func isStep(e window.Entry) bool {
	return e.Kind == window.KindReply || e.Kind == window.KindResult || e.Kind == window.KindReport
}

// oldestSteps returns the last step to summarise, so that those after it take
// about keep tokens; or 0 if there is none. The newest step always stays.
func oldestSteps(t *recordings.Timeline, w *window.Window, keep int) int {
	newest, through := t.Last().N, 0
	for _, entry := range slices.Backward(w.Entries) {
		if entry.Kind == window.KindUser {
			keep -= w.ImageTokens(entry.Images)
		}
		if !isStep(entry) || t.Steps[entry.Step].Pinned {
			continue
		}
		keep -= entry.Tokens
		if keep < 0 && entry.Step < newest {
			through = entry.Step
			break
		}
	}
	earlier := w.Summary()
	if earlier != nil && through > 0 {
		return max(through, earlier.Through)
	}
	return through
}

// preview returns the window as it would be after a compaction.
func preview(t *recordings.Timeline, c *recordings.Compaction) *window.Window {
	after := *t
	after.Compactions = append(slices.Clip(t.Compactions), &recordings.Event{ID: -1, Compaction: c})
	w := &window.Window{}
	w.Update(&after)
	return w
}

// squeeze cuts the largest parts to one size, so as to save excess bytes.
func squeeze(parts []*part, excess int) []recordings.Mask {
	parts = slices.DeleteFunc(parts, func(p *part) bool { return p.step.Pinned })
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(b.size(), a.size()) })
	size, total := 0, 0
	for i, p := range parts {
		total += p.size()
		size = (total - excess) / (i + 1)
		if i+1 == len(parts) || size >= parts[i+1].size() {
			break
		}
	}
	size = max(size, 2*markSize)
	var masks []recordings.Mask
	for _, p := range parts {
		if p.size() > size {
			if text := p.shortened(size); llm.Tokens(len(text)) < llm.Tokens(p.size()) {
				masks = append(masks, p.mask(text))
			}
		}
	}
	return masks
}

// shortened returns the part's opening and its end, in about size bytes. Of a
// call that failed, the first error stays too.
func (p *part) shortened(size int) string {
	switch p.kind {
	case recordings.PartArgs:
		each := max(size/max(1, len(stringsIn(decodeArgs(p.action().Call.Args)))), 2*markSize)
		if len(p.text) <= each {
			return p.text
		}
		return p.withArgs(func(value string) string { return abridge(value, each, p.address()) })
	case recordings.PartResult:
		result, news := p.action().Result, ""
		if size > 4*markSize && !result.OK() {
			news = termtext.Head(firstError(result.Body()), size/3)
		}
		body := abridge(result.Body(), size-len(news), p.address())
		if !strings.Contains(body, news) {
			body = news + "\n" + body
		}
		return p.withStatus(body)
	default:
		return abridge(p.text, size, p.address())
	}
}
