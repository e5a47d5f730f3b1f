package harness

import (
	"context"
	"fmt"
	"slices"
)

// A Mode says which calls wait for a person.
type Mode string

// The modes.
const (
	ModeStep  Mode = "step"  // every call
	ModePlan  Mode = "plan"  // as ModeAsk, but changes are refused, and the turn ends with a plan
	ModeAsk   Mode = "ask"   // those that may change something
	ModeEdits Mode = "edits" // the same, but for edits that a rewind can undo
	ModeAuto  Mode = "auto"  // none
)

// Modes lists them, the strictest first.
var Modes = []Mode{ModeStep, ModePlan, ModeAsk, ModeEdits, ModeAuto}

// Help says what a mode does, for a person who chooses one.
func (m Mode) Help() string {
	switch m {
	case ModeStep:
		return "stop before every call"
	case ModePlan:
		return "only read, and propose a plan"
	case ModeAsk:
		return "stop before calls that may change something"
	case ModeEdits:
		return "edit the workspace unasked; stop before commands"
	case ModeAuto:
		return "never stop"
	}
	return ""
}

func (m Mode) validate() error {
	if !slices.Contains(Modes, m) {
		return fmt.Errorf("there is no mode %q; the modes are step, plan, ask, edits and auto", m)
	}
	return nil
}

// SetMode changes which calls wait for a person. A question that is open stays open.
type SetMode struct{ Mode Mode }

func (v SetMode) do(_ context.Context, s *Session, _ *Result) error {
	if err := v.Mode.validate(); err != nil {
		return err
	}
	s.status.set(func(status *Status) { status.Mode = v.Mode })
	return nil
}
