package experiment

import (
	"context"
	"fmt"

	"retake/harness"
	"retake/internal/policy/approve"
	"retake/internal/workspace/realpath"
	"retake/recordings"
)

// Confine returns where a path that a call names is on this machine, for a
// guard that must see files as the copy's tools do.
func (s *Scratch) Confine(path string, write bool) (string, error) {
	if !s.copy.Mounted {
		path = realpath.Replace(path, spellings(s.origin), s.copy.Into)
	}
	if s.box == nil {
		return path, nil
	}
	return s.box.Confine(path, write)
}

// Outside adapts a gate that acts on this machine, as a hook does. It is given
// the copy's paths, or it would read and change the original.
func (s *Scratch) Outside(gate harness.Gate) harness.Gate { return outside{gate, s} }

type outside struct {
	harness.Gate
	scratch *Scratch
}

func (o outside) Judge(ctx context.Context, m *harness.Moment) harness.Verdict {
	origin, dir := o.scratch.origin, o.scratch.copy.Into
	moved := *m
	moved.Workspace = o.scratch.Dir()
	if o.scratch.copy.Mounted {
		moved.Dir = realpath.Replace(m.Dir, []string{origin}, dir)
	}
	moved.Call.Args = replaceInArgs(m.Call.Args, spellings(origin), dir)
	verdict := o.Gate.Judge(ctx, &moved)
	verdict.Reason = realpath.Replace(verdict.Reason, []string{dir}, origin)
	verdict.Call.Args = replaceInArgs(verdict.Call.Args, []string{dir}, origin)
	return verdict
}

// denial returns the gates that hold a relocated call to the deny rules. The
// harness judges a call as it is written, where the original's path is outside the copy.
func (s *Scratch) denial(rules []string) []harness.Gate {
	if s.copy.Mounted || len(rules) == 0 {
		return nil
	}
	var d denial
	for _, text := range rules {
		if rule, err := approve.ParseRule(text); err == nil { // the harness reports the others
			d = append(d, rule)
		}
	}
	return []harness.Gate{s.Outside(d)}
}

type denial []approve.Rule

func (denial) Name() string { return "deny" }

func (d denial) Judge(_ context.Context, m *harness.Moment) harness.Verdict {
	if m.Phase != harness.BeforeCall {
		return harness.Verdict{}
	}
	if rule, denied := approve.Denies(d, m.Call, approve.Context{Root: m.Workspace, Dir: m.Dir}); denied {
		return harness.Verdict{Decision: recordings.Refuse, Reason: fmt.Sprintf("the user's rule %q forbids it", rule)}
	}
	return harness.Verdict{}
}
