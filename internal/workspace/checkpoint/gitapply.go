package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// apply starts with the index, whose lock is the likeliest to be taken.
func (p *gitPlan) apply() error {
	if err := p.keepReachable(); err != nil {
		return err
	}
	if len(p.restage) > 0 {
		if _, err := p.run(p.restage, "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
			return err
		}
	}
	// Git checks each old value. Deletions go first, since a/b may make way for a.
	var deletions, updates []byte
	for _, move := range p.moves {
		switch {
		case move.to == "":
			deletions = fmt.Appendf(deletions, "delete %s %s\n", move.name, move.from)
		case move.from == "":
			updates = fmt.Appendf(updates, "create %s %s\n", move.name, move.to)
		default:
			updates = fmt.Appendf(updates, "update %s %s %s\n", move.name, move.to, move.from)
		}
	}
	for _, commands := range [][]byte{deletions, updates} {
		if err := p.updateRefs(commands); err != nil {
			return err
		}
	}
	switch {
	case !p.checkout:
		return nil
	case p.to.Ref == "":
		return p.updateRefs(fmt.Appendf(nil, "update HEAD %s\n", p.to.Head))
	}
	_, err := p.run(nil, "symbolic-ref", "-m", reflogMessage, "HEAD", p.to.Ref)
	return err
}

// keepReachable gives a ref to each commit and blob that an undo will need.
func (p *gitPlan) keepReachable() error {
	var ids []string
	for _, move := range p.moves {
		ids = append(ids, move.from)
	}
	if p.checkout && p.now.Ref == "" {
		ids = append(ids, p.now.Head)
	}
	if len(p.unstaged) > 0 {
		var listing []byte
		for _, id := range distinct(p.unstaged) {
			listing = fmt.Appendf(listing, "100644 blob %s\t%[1]s\n", id)
		}
		tree, err := p.run(listing, "mktree")
		if err != nil {
			return err
		}
		ids = append(ids, tree)
	}
	var commands []byte
	for _, id := range distinct(ids) {
		commands = fmt.Appendf(commands, "update %s%s %[2]s\n", keptRefs, id)
	}
	return p.updateRefs(commands)
}

func distinct(ids []string) []string {
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
}

const reflogMessage = "retake: rewind"

func (p *gitPlan) updateRefs(commands []byte) error {
	if len(commands) == 0 {
		return nil
	}
	_, err := p.run(commands, "update-ref", "--no-deref", "-m", reflogMessage, "--stdin")
	return err
}

// has reports whether the repository has all of some objects.
func (p *gitPlan) has(ids ...string) bool {
	if len(ids) == 0 {
		return true
	}
	out, err := p.run([]byte(strings.Join(ids, "\n")+"\n"), "cat-file", "--batch-check")
	return err == nil && !strings.Contains(out, " missing")
}

// run is never cancelled, since a killed git leaves its locks behind.
func (p *gitPlan) run(input []byte, args ...string) (string, error) {
	return p.git(context.Background(), input, args...)
}
