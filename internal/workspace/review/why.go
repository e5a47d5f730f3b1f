package review

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// An Origin is the step that wrote a line.
type Origin struct {
	Session, Branch string
	Step            *recordings.Step
	Task            string // of its turn
	Path            string // where the step put the line
	Line            int
}

// A Session is one in whose workspace a file lies, and the file's path there.
type Session struct {
	*recordings.Recording
	Path string
}

// A candidate is a step's move, in any session, that may have written the line.
type candidate struct {
	Move
	origin Origin // with the session's path
}

// Why finds the step that wrote a line of a file. It is nil if none did, and
// then comes with an error if some checkpoint could not be read. Lines count from 1.
func Why(ctx context.Context, store checkpoint.Store, sessions []Session, text []byte, line int) (*Origin, error) {
	var damage error
	// A rewind of only the conversation leaves the work of another branch in the files.
	current, left := candidates(sessions)
	for _, list := range [][]candidate{current, left} {
		trails := map[string]*trail{} // one for each workspace, since those may lie within each other
		for _, d := range list {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			path := d.origin.Path
			if trails[path] == nil {
				trails[path] = &trail{store, path, bare(split(text)), line - 1}
			}
			t := trails[path]
			wrote, err := t.cross(d.Move)
			if wrote {
				d.origin.Path, d.origin.Line = t.path, t.line+1
				return &d.origin, nil
			}
			damage = cmp.Or(damage, err)
		}
	}
	return nil, damage
}

// candidates lists, the newest first, the steps of the current branches and of those that once were.
func candidates(sessions []Session) (current, left []candidate) {
	for _, rec := range sessions {
		listed := map[recordings.ID]bool{}
		for i, branch := range everCurrent(rec.Recording) {
			t := rec.Timeline(branch)
			for _, turn := range Turns(t) {
				for _, m := range turn.Moves {
					step := t.Steps[m.Step]
					d := candidate{m, Origin{Session: rec.ID, Branch: branch, Step: step, Task: turn.Task, Path: rec.Path}}
					switch {
					case m.Step == 0 || listed[step.Event.ID]:
					case i == 0:
						current = append(current, d)
					default:
						left = append(left, d)
					}
					listed[step.Event.ID] = true
				}
			}
		}
	}
	for _, list := range [][]candidate{current, left} {
		slices.Reverse(list) // a clock may give two steps one time
		slices.SortStableFunc(list, func(a, b candidate) int { return b.origin.Step.Event.Time.Compare(a.origin.Step.Event.Time) })
	}
	return current, left
}

// everCurrent lists the current branch and then the others that have been. The rest ran in copies.
func everCurrent(rec *recordings.Recording) []string {
	branches := []string{rec.Head()}
	for _, e := range slices.Backward(rec.Events) {
		branch := e.On
		if e.Head != nil {
			branch = e.Head.Branch
		}
		if (e.Head != nil || e.Session != nil) && !slices.Contains(branches, branch) {
			branches = append(branches, branch)
		}
	}
	return branches
}

// A trail is a line that is being followed back in time, in the oldest text known to have it.
type trail struct {
	store checkpoint.Store
	path  string
	lines []string
	line  int
}

// cross follows the line back over a move, and reports whether the move wrote it.
func (t *trail) cross(m Move) (wrote bool, err error) {
	differences, err := t.store.Compare(m.Before, m.After)
	if err != nil {
		return false, err
	}
	d, found, err := t.enter(m, differences)
	if !found {
		return false, err
	}
	before, err := linesOf(t.store, d.Old)
	if err != nil || t.follow(d.Path, before, nil, true) {
		return false, err
	}
	// What left another file in the same move has only moved.
	for _, other := range differences {
		before, beforeErr := linesOf(t.store, other.Old)
		if other.Path == d.Path || !slices.Contains(before, t.lines[t.line]) {
			continue
		}
		after, afterErr := linesOf(t.store, other.New)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return false, err
		}
		renamed := d.Old.Kind == 0 && other.New.Kind == 0 && likeness(before, t.lines) > alike
		if t.follow(other.Path, before, diff(before, after), renamed) {
			return false, nil
		}
	}
	return true, nil
}

// enter finds the line in a file that a move changed. If the move left nothing
// at the path, someone has renamed the file since, and it is known by its text.
func (t *trail) enter(m Move, differences []checkpoint.Difference) (_ checkpoint.Difference, found bool, _ error) {
	there, err := t.store.Entry(m.After, t.path)
	if err != nil {
		return checkpoint.Difference{}, false, err
	}
	for _, d := range differences {
		if there.Kind != 0 && d.Path != t.path {
			continue
		}
		after, err := linesOf(t.store, d.New)
		if err != nil {
			return d, false, err
		}
		if (d.Path == t.path || likeness(after, t.lines) > alike) && t.follow(d.Path, after, nil, true) {
			return d, true, nil
		}
	}
	return checkpoint.Difference{}, false, nil
}

// follow moves the trail to an earlier text, if that has the line: in its place,
// if it is the same file, or else among the lines that left it.
func (t *trail) follow(path string, earlier []string, left []Edit, sameFile bool) bool {
	line, found := 0, false
	if sameFile {
		left = diff(earlier, t.lines)
		line, found = back(left, t.line)
	}
	if !found {
		line, found = t.among(earlier, left, sameFile)
	}
	if found {
		t.path, t.lines, t.line = path, earlier, line
	}
	return found
}

// among looks for the line in what edits removed. A brace or a "return" could
// be any other, so enough of the lines around it must have come along.
func (t *trail) among(earlier []string, left []Edit, sameFile bool) (line int, found bool) {
	best := 20 // letters and digits
	text := t.lines[t.line]
	if sameFile && places(earlier)[text] != repeated && places(t.lines)[text] != repeated {
		best = 1
	}
	for _, e := range left {
		for i := e.Start; i < e.End; i++ {
			if weight := t.match(earlier[e.Start:e.End], i-e.Start); weight >= best {
				line, found, best = i, true, weight+1
			}
		}
	}
	return line, found
}

// match counts the letters and digits of the nearby lines that agree, if the line is taken to be removed[i].
func (t *trail) match(removed []string, i int) (weight int) {
	const reach = 10
	agrees := func(offset int) bool {
		a, b := i+offset, t.line+offset
		return min(a, b) >= 0 && a < len(removed) && b < len(t.lines) && removed[a] == t.lines[b]
	}
	if !agrees(0) {
		return 0
	}
	first, last := 0, 0
	for first > -reach && agrees(first-1) {
		first--
	}
	for last < reach && agrees(last+1) {
		last++
	}
	for _, r := range strings.Join(removed[i+first:i+last+1], "") {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			weight++
		}
	}
	return weight
}
