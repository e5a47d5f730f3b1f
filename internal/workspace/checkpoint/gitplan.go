package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"retake/recordings"
)

// keptRefs is where a rewind names what it takes back, so that git never prunes it.
const keptRefs = "refs/retake/"

// A gitPlan takes back what a session did to branches, tags, HEAD and the index.
type gitPlan struct {
	repo
	store   Store
	now, to *recordings.Git

	moves             []refMove
	checkout          bool     // HEAD goes back
	restage           []byte   // for git update-index
	unstaged          []string // the blobs that this takes out of the index
	effects, warnings []string
}

// A refMove has no from if it makes the ref, and no to if it deletes it.
type refMove struct{ name, from, to string }

// A gitView is a state of git with its listings read.
type gitView struct {
	refs  map[string]string   // with HEAD, as the ref that it names or else its commit
	index map[string][]string // each path's records; nil if not known
}

// planGit never fails: what it cannot plan stays as it is, with a warning.
func (w *Workspace) planGit(now, to *recordings.Git, since History) *gitPlan {
	p := &gitPlan{store: w.store, now: now, to: to}
	top, found := findTop(w.root)
	if !found || now == nil || to == nil || *now == *to {
		return p
	}
	p.top = top
	p.dir, _, _ = findGit(top)
	if err := p.plan(since); err != nil {
		p.moves, p.checkout, p.restage, p.effects = nil, false, nil, nil
		p.warn("Git stays at %s: %v.", position(now), err)
	}
	return p
}

func (p *gitPlan) plan(since History) error {
	now, nowErr := p.view(p.now)
	to, toErr := p.view(p.to)
	if err := errors.Join(nowErr, toErr); err != nil {
		return err
	}
	outside, err := p.keepOutside(to, since.Outside)
	if err != nil {
		return err
	}
	p.warnOfStashes(now, to)
	if maps.Equal(now.refs, to.refs) && maps.EqualFunc(now.index, to.index, slices.Equal) {
		p.warnOfOutside(outside)
		return nil
	}
	if err := p.usable(since.Starts); err != nil {
		return err
	}
	if err := p.planRefs(now, to); err != nil {
		return err
	}
	p.warnOfOutside(outside)
	if p.headAfter() != p.to.Head {
		return nil // the old index would stage the undoing of the commits that stay
	}
	return p.planIndex(now.index, to.index)
}

func (p *gitPlan) view(state *recordings.Git) (gitView, error) {
	v := gitView{refs: map[string]string{}}
	if state == nil {
		return v, nil
	}
	refs, err := p.store.Get(state.Refs)
	if err != nil {
		return v, err
	}
	addRefs(v.refs, refs, func(name string) bool { return isRecordedRef(name) || isStash(name) })
	v.refs["HEAD"] = cmp.Or(state.Ref, state.Head)
	if state.Index == "" && state.Head != "" {
		return v, nil
	}
	v.index = map[string][]string{}
	if state.Index == "" {
		return v, nil // a new repository has none yet
	}
	listing, err := p.store.Get(state.Index)
	for record := range strings.SplitSeq(string(listing), "\x00") {
		if _, path, found := strings.Cut(record, "\t"); found {
			v.index[path] = append(v.index[path], record)
		}
	}
	return v, err
}

// keepOutside makes the target agree with the present on each ref that was
// changed outside, which it returns, and stages there what was staged outside.
func (p *gitPlan) keepOutside(to gitView, changes []Outside) (names []string, err error) {
	now, err := p.view(p.now)
	for _, change := range changes {
		if sameGit(change.Before.Git, change.After.Git) {
			continue
		}
		before, beforeErr := p.view(change.Before.Git)
		after, afterErr := p.view(change.After.Git)
		if err := errors.Join(err, beforeErr, afterErr); err != nil {
			return nil, err
		}
		for _, name := range keysOf(before.refs, after.refs) {
			switch {
			case before.refs[name] == after.refs[name]:
			case isStash(name):
				setOrDelete(to.refs, name, after.refs[name])
			case to.refs[name] != now.refs[name]:
				setOrDelete(to.refs, name, now.refs[name])
				names = append(names, shortRef(name))
			}
		}
		for _, path := range keysOf(before.index, after.index) {
			if to.index != nil && !slices.Equal(before.index[path], after.index[path]) {
				to.index[path] = after.index[path]
			}
		}
	}
	maps.DeleteFunc(to.index, func(_ string, records []string) bool { return records == nil })
	return names, err
}

func (p *gitPlan) warnOfOutside(names []string) {
	p.warnings = appendList(p.warnings, "Kept in git, as changed outside the session", names)
}

// warnOfStashes also takes them out of both views, since no stash is made or dropped.
func (p *gitPlan) warnOfStashes(now, to gitView) {
	for _, name := range keysOf(now.refs, to.refs) {
		if !isStash(name) {
			continue
		}
		if now.refs[name] == "" {
			p.warn("A stash was dropped, and is not brought back; until git prunes it, this applies it: git stash apply %.12s", to.refs[name])
		}
		delete(now.refs, name)
		delete(to.refs, name)
	}
}

// usable says why git cannot go back at all.
func (p *gitPlan) usable(starts []Start) error {
	if p.now.Ref == "" && p.now.Head == "" || p.to.Ref == "" && p.to.Head == "" {
		return errors.New("its refs are in a form that checkpoints do not read")
	}
	if p.to.Ref != "" && !isRef(p.to.Ref) || p.to.Head != "" && !isCommit(p.to.Head) {
		return fmt.Errorf("%w: it names no commit or branch", ErrDamaged)
	}
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply"} {
		if exists(filepath.Join(p.dir, name)) {
			return errors.New("a merge, a rebase or the like is under way; finish or abort it, and rewind again")
		}
	}
	if err := p.disarm(context.Background()); err != nil {
		return err
	}
	if len(starts) > 0 {
		had := starts[0].State.Git
		if had != nil && isCommit(had.Head) && !p.has(had.Head) {
			return fmt.Errorf("it no longer has commit %.8s, so .git was destroyed or replaced, and no checkpoint holds it", had.Head)
		}
	}
	if p.to.Head != "" && !p.has(p.to.Head) {
		return fmt.Errorf("it does not have commit %.8s, which was made in a copy or has been pruned", p.to.Head)
	}
	return nil
}

func (p *gitPlan) planRefs(now, to gitView) error {
	elsewhere, err := p.run(nil, "for-each-ref", "--format=%(if)%(worktreepath)%(then)%(refname)%(end)", "refs/heads")
	if err != nil {
		return err
	}
	for _, name := range keysOf(now.refs, to.refs) {
		move := refMove{name, now.refs[name], to.refs[name]}
		switch {
		case name == "HEAD", move.from == move.to:
		case name != p.now.Ref && slices.Contains(strings.Fields(elsewhere), name):
			p.warn("Git's %s stays, since another working tree has it checked out.", shortRef(name))
		case move.to != "" && !p.has(move.to):
			p.warn("Git's %s cannot go back, since the repository does not have %.8s.", shortRef(name), move.to)
		case p.dropsPushed(move, to):
			p.warn("Git's %s stays at %.8s, since a remote has what would be taken back.", shortRef(name), move.from)
		default:
			p.moves = append(p.moves, move)
		}
	}
	// HEAD goes back only to the very commit that it was at.
	p.checkout = now.refs["HEAD"] != to.refs["HEAD"] && (p.to.Ref == "" || p.after(p.to.Ref, now.refs[p.to.Ref]) == p.to.Head)
	if !p.checkout && p.now.Ref != p.to.Ref {
		p.moves = slices.DeleteFunc(p.moves, func(m refMove) bool { return m.name == p.now.Ref })
		p.warn("Git stays at %s; it was at %s.", position(p.now), position(p.to))
	}
	for _, move := range p.moves {
		p.effects = append(p.effects, move.String())
	}
	if p.checkout {
		p.effects = append(p.effects, fmt.Sprintf("Git's HEAD goes to %s.", position(p.to)))
	}
	return nil
}

func (m refMove) String() string {
	switch {
	case m.from == "":
		return fmt.Sprintf("Git's %s comes back, at %.8s.", shortRef(m.name), m.to)
	case m.to == "":
		return fmt.Sprintf("Git's %s is deleted; %.8s stays under %s.", shortRef(m.name), m.from, keptRefs)
	}
	return fmt.Sprintf("Git's %s goes to %.8s; %.8s stays under %s.", shortRef(m.name), m.to, m.from, keptRefs)
}

// dropsPushed reports whether a move may take from a ref a commit that a remote has.
func (p *gitPlan) dropsPushed(move refMove, to gitView) bool {
	if move.from == "" {
		return false
	}
	dropped := move.from + "\n"
	switch {
	case strings.HasPrefix(move.name, "refs/tags/"): // git does not note which tags it pushed, so its commit must tell
		dropped += "^" + move.from + "^@\n"
	case move.to != "":
		dropped += "^" + move.to + "\n"
	default:
		for _, id := range to.refs {
			if isCommit(id) {
				dropped += "^" + id + "\n"
			}
		}
	}
	all, allErr := p.run([]byte(dropped), "rev-list", "--count", "--ignore-missing", "--stdin")
	own, ownErr := p.run([]byte(dropped), "rev-list", "--count", "--ignore-missing", "--stdin", "--not", "--remotes")
	return allErr != nil || ownErr != nil || all != own
}

// after returns where a ref that is now at id will be.
func (p *gitPlan) after(name, id string) string {
	for _, move := range p.moves {
		if move.name == name {
			return move.to
		}
	}
	return id
}

func (p *gitPlan) headAfter() string {
	if p.checkout {
		return p.to.Head
	}
	return p.after(p.now.Ref, p.now.Head)
}

func (p *gitPlan) planIndex(now, to map[string][]string) error {
	if now == nil || to == nil {
		return errors.New("its index is split or sparse, which checkpoints do not read")
	}
	var paths, staged []string
	for _, path := range keysOf(now, to) {
		if slices.Equal(now[path], to[path]) {
			continue
		}
		paths = append(paths, fmt.Sprintf("%q", path))
		staged, p.unstaged = appendBlobs(staged, to[path]), appendBlobs(p.unstaged, now[path])
		if len(now[path]) > 0 { // mode 0 removes every stage
			p.restage = fmt.Appendf(p.restage, "0 %s\t%s\x00", strings.Fields(now[path][0])[1], path)
		}
		for _, record := range to[path] {
			p.restage = append(append(p.restage, record...), 0)
		}
	}
	if !p.has(staged...) {
		p.restage = nil
		p.warn("Git's index stays as it is, since the repository does not have what was staged then.")
		return nil
	}
	p.effects = appendList(p.effects, "Git's index goes back for", paths)
	return nil
}

func appendBlobs(ids, records []string) []string {
	const submodule = "160000" // its commit is in another repository
	for _, record := range records {
		fields := strings.Fields(record)
		if len(fields) > 1 && fields[0] != submodule {
			ids = append(ids, fields[1])
		}
	}
	return ids
}

func (p *gitPlan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func setOrDelete(refs map[string]string, name, id string) {
	refs[name] = id
	if id == "" {
		delete(refs, name)
	}
}

func shortRef(name string) string {
	return strings.NewReplacer("refs/heads/", "branch ", "refs/tags/", "tag ").Replace(name)
}

func position(git *recordings.Git) string {
	commit := cmp.Or(fmt.Sprintf("%.8s", git.Head), "no commit")
	if git.Ref == "" {
		return commit
	}
	return commit + " on " + strings.TrimPrefix(git.Ref, "refs/heads/")
}

func sameGit(a, b *recordings.Git) bool { return a == b || a != nil && b != nil && *a == *b }
