package checkpoint

import (
	"errors"
	"fmt"
	"strings"

	"retake/internal/view/termtext"
	"retake/recordings"
)

// A Plan is what a restore will do, and what it cannot.
type Plan struct {
	// Changes says what happens to each path: a deletion means that it will be.
	Changes []recordings.FileChange
	// Warnings says, in whole sentences, what will not go back.
	Warnings []string

	// A restore adds before it takes away, so that a failure leaves more, not
	// less. Only what needs another's place waits until after the removals.
	early, removals, late, modes []action
	replaced                     []sum // the present's trees, which an undo needs
}

// An action turns one path from old into new. Either may be the zero entry.
type action struct {
	path     string
	old, new entry
}

// Plan works out how to get from the present, just taken, to another
// checkpoint. It checks every object that this or its undoing needs, and
// touches no file of the workspace.
func (w *Workspace) Plan(from, to *recordings.Checkpoint) (*Plan, error) {
	return w.plan(from, to, func(string, entry) bool { return false })
}

func (w *Workspace) plan(from, to *recordings.Checkpoint, isLastCopy func(string, entry) bool) (*Plan, error) {
	if to == nil {
		return nil, errors.New("there is no checkpoint to go back to")
	}
	a, b, err := rootsOf(from, to)
	if err != nil {
		return nil, err
	}
	p := planner{walker: walker{store: w.store, room: 2 * w.limits.entries}, Plan: &Plan{}, isLastCopy: isLastCopy}
	if _, err := p.folder("", a, b, &p.early); err != nil {
		return nil, err
	}
	if p.size > maxSize {
		return nil, fmt.Errorf("%w: its files are larger than any can hold", ErrDamaged)
	}
	if err := w.checkObjects(p.Plan); err != nil {
		return nil, err
	}
	p.Changes = describe(p.differences)
	p.warn(from, to)
	return p.Plan, nil
}

type planner struct {
	walker
	*Plan
	isLastCopy  func(path string, e entry) bool
	differences []Difference
	size        int64
	blocked     []string // the target has them, but what is there now is not in the store
	unknown     []string // the target left them out
	kept        []string // the target lacks them, but they are not in the store
	moved       []string // the session brought them out of a place that was left out
	destroyed   []string // repositories that only the target has
}

// folder plans the inside of a folder, and reports whether anything stays there
// that the target lacks. New paths go to writes.
func (p *planner) folder(dir string, a, b entry, writes *[]action) (stays bool, err error) {
	if a.kind == b.kind && a.hash == b.hash {
		return false, nil
	}
	if a.kind == Folder {
		p.replaced = append(p.replaced, a.hash)
	}
	var pairs []action
	leaving := map[string]bool{}
	err = p.pairs(dir, a, b, func(path string, a, b entry) error {
		if a != b {
			pairs = append(pairs, action{path, a, b})
		}
		if b.kind == 0 {
			leaving[strings.ToLower(a.name)] = true
		}
		return nil
	})
	for _, pair := range pairs {
		if err != nil {
			break
		}
		// Where case does not count, Notes and notes are one place.
		to := writes
		if pair.old.kind == 0 && leaving[strings.ToLower(pair.new.name)] {
			to = &p.late
		}
		var stuck bool
		stuck, err = p.entry(pair.path, pair.old, pair.new, to)
		stays = stays || stuck
	}
	return stays, err
}

func (p *planner) entry(path string, a, b entry, writes *[]action) (stays bool, err error) {
	switch {
	case b.kind == repository && a.kind != repository:
		p.destroyed = append(p.destroyed, fmt.Sprintf("%q", path))
		return false, nil
	case b.kind.omitted():
		p.unknown = appendOmitted(p.unknown, path, b.kind)
		return false, nil
	case a.kind.omitted() && b.kind == 0:
		p.kept = append(p.kept, fmt.Sprintf("%q (%s)", path, a.kind.reason()))
		return true, nil
	case a.kind.omitted():
		p.blocked = appendOmitted(p.blocked, path, a.kind)
		return false, nil
	case a.hash != b.hash && p.isLastCopy(path, a):
		p.moved = append(p.moved, fmt.Sprintf("%q", path))
		return true, nil
	case a.kind == Folder && b.kind == Folder:
		p.differences = appendDifference(p.differences, path, a, b)
		opened := p.open(path, a)
		_, err = p.folder(path, a, b, writes)
		p.setMode(path, opened, b)
		return false, err
	}

	if a.kind == Folder {
		opened := p.open(path, a)
		stays, err = p.folder(path, a, entry{}, writes)
		if stays || err != nil {
			p.setMode(path, opened, a)
			if b.kind != 0 {
				p.blocked = append(p.blocked, fmt.Sprintf("%q (now a folder with files that no checkpoint holds)", path))
			}
			return stays, err
		}
	}
	p.differences = appendDifference(p.differences, path, a, b)
	if a.kind != 0 && (b.kind == 0 || a.kind == Folder || b.kind == Folder) {
		p.removals = append(p.removals, action{path: path, old: a})
		a, writes = entry{}, &p.late
	}
	if b.kind != 0 {
		*writes = append(*writes, action{path, a, b})
		p.size += b.size
	}
	if b.kind == Folder {
		_, err = p.folder(path, entry{}, b, writes)
		p.setMode(path, entry{kind: Folder, mode: 0o700}, b)
	}
	return false, err
}

// open makes a read-only folder writable until the end, and returns it so.
func (p *planner) open(path string, folder entry) entry {
	opened := folder
	opened.mode |= 0o700
	if opened != folder {
		p.early = append(p.early, action{path, folder, opened})
	}
	return opened
}

func (p *planner) setMode(path string, from, to entry) {
	if from.mode != to.mode {
		p.modes = append(p.modes, action{path, from, to})
	}
}

func appendOmitted(list []string, path string, kind Kind) []string {
	if kind == repository || kind == ownStore {
		return list
	}
	return append(list, fmt.Sprintf("%q (%s)", path, kind.reason()))
}

func (p *planner) warn(from, to *recordings.Checkpoint) {
	// What both leave out is in no difference, but may well have changed.
	listed := strings.Join(p.unknown, "")
	for _, o := range to.Omitted {
		item := fmt.Sprintf("%q (%s)", o.Path, o.Reason)
		if !strings.Contains(listed, item) && o.Reason != recordings.OmittedStore {
			p.unknown = append(p.unknown, item)
		}
	}
	if from != nil && from.Git == nil && to.Git != nil && len(p.destroyed) == 0 {
		p.destroyed = []string{"the .git above the workspace"}
	}
	p.Warnings = appendList(p.Warnings, "Destroyed or missing, and no checkpoint holds a repository", p.destroyed)
	p.Warnings = appendList(p.Warnings, "Kept, as perhaps the last copy of data moved from where no checkpoint looks", p.moved)
	p.Warnings = appendList(p.Warnings, "Not restored, since no checkpoint holds what is there now", p.blocked)
	p.Warnings = appendList(p.Warnings, "Not in that checkpoint, so left as they are now", p.unknown)
	p.Warnings = appendList(p.Warnings, "Not deleted, since no checkpoint holds them", p.kept)
}

// appendList adds a sentence that names the first few items, if there are any.
func appendList(warnings []string, what string, items []string) []string {
	if len(items) > 0 {
		warnings = append(warnings, what+": "+strings.Join(termtext.Some(items, 8), ", ")+".")
	}
	return warnings
}

// checkObjects reads all that the plan will write. [Workspace.Restore] looks
// after what it will overwrite, which it can store again.
func (w *Workspace) checkObjects(p *Plan) error {
	for _, actions := range [][]action{p.early, p.late} {
		for _, a := range actions {
			if a.new.kind == Folder {
				continue
			}
			var size counter
			err := w.store.copy(&size, a.new.hash)
			if err == nil && a.new.kind == File && int64(size) != a.new.size {
				err = fmt.Errorf("%w: the file's size is wrong", ErrDamaged)
			}
			if err != nil {
				return fmt.Errorf("cannot bring back %q: %w; no file was touched", a.path, err)
			}
		}
	}
	return nil
}

// A counter is a writer that keeps only the number of bytes.
type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
