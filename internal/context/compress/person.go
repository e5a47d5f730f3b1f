package compress

import (
	"slices"

	"retake/internal/context/window"
	"retake/recordings"
)

// Drop returns the compaction that replaces a step's observations, thought and
// long arguments with marks. It returns nil if there is nothing to drop.
func Drop(t *recordings.Timeline, step int) *recordings.Compaction {
	w := &window.Window{}
	w.Update(t)
	var proposals []proposal
	for _, p := range partsOf(t, w) {
		if p.step.N != step {
			continue
		}
		text := p.shortened(0)
		// Even a short observation goes: it may be dropped for what it says.
		if p.kind == recordings.PartResult && p.action().Result.Body() != "" {
			text = p.withStatus(p.address().mark(len(p.action().Result.Body()), "byte", 0))
		}
		if text != p.text {
			proposals = append(proposals, proposal{part: p, digest: text})
		}
	}
	return masking(recordings.ForDrop, w, proposals)
}

// Pin returns the compaction that brings a step back as it was first sent, or
// nil if nothing stands in for it.
func Pin(t *recordings.Timeline, step int) *recordings.Compaction {
	if step < 1 || step >= len(t.Steps) {
		return nil
	}
	w := &window.Window{}
	w.Update(t)
	compaction := &recordings.Compaction{Reason: recordings.ForPin, Before: w.Tokens}
	s := w.Summary()
	if s != nil && step <= s.Through && !slices.Contains(s.Keep, step) {
		summary := *s
		summary.Keep = append(slices.Clip(s.Keep), step)
		compaction.Summary = &summary
	}
	for _, p := range partsOf(t, preview(t, compaction)) {
		if p.step.N == step && p.masked {
			mask := p.mask("")
			mask.Restore = true
			compaction.Masks = append(compaction.Masks, mask)
		}
	}
	if compaction.Summary == nil && compaction.Masks == nil {
		return nil
	}
	compaction.After = preview(t, compaction).Tokens
	return compaction
}

// broughtBack returns the masks that a person has undone, without their text.
// Those parts do not age again, though a full window may still take them.
func broughtBack(t *recordings.Timeline) map[recordings.Mask]bool {
	undone, masks := map[recordings.ID]bool{}, map[recordings.Mask]bool{}
	for _, e := range slices.Backward(t.Compactions) {
		undone[e.Compaction.Undo] = true
		if undone[e.ID] {
			for _, mask := range e.Compaction.Masks {
				mask.Text = ""
				masks[mask] = true
			}
		}
	}
	return masks
}
