package harness

import (
	"context"
	"slices"

	"retake/internal/policy/approve"
	"retake/recordings"
)

// allRefused keeps a turn from passing for done if it had nobody to ask, and
// none of the changes that it tried was let through.
type allRefused struct{ *gatekeeper }

func (allRefused) Name() string { return recordings.ApprovalGate }

func (g allRefused) Judge(_ context.Context, m *Moment) Verdict {
	if m.Phase != AtFinish || !g.options.Unattended || m.Outcome.Status == recordings.Failed {
		return Verdict{}
	}
	if g.journal.origin.ReadOnly {
		return Verdict{} // it was to change nothing
	}
	if err := g.snapshots.settle(); err != nil {
		return Verdict{Decision: recordings.Ask, Reason: err.Error()}
	}
	var refusedEdit, refusedOther, ranOther bool
	steps := lastTurn(g.journal.timeline)
	for _, step := range slices.Concat(steps, g.journal.childrensSteps(steps)) {
		for _, action := range step.Actions {
			call := g.toolbox.declare(action.Call)
			edit := call.Effects().Kind.ChangesFile()
			switch {
			case g.reads(call):
			case !edit && (call.Cut || call.Broken != ""): // it may have been meant to read
			case action.Started == nil:
				refusedEdit, refusedOther = refusedEdit || edit, refusedOther || !edit
			case edit, step.Checkpoint != nil && len(step.Checkpoint.Files) > 0:
				return Verdict{}
			default:
				ranOther = true
			}
		}
	}
	// A command that changed no file, such as a test, does not make up for a refused edit.
	if refusedEdit || refusedOther && !ranOther {
		reason := "every change was refused"
		if g.journal.status.get().Mode != ModeAuto {
			reason += "; let them run with --allow or --mode auto"
		}
		return Verdict{Decision: recordings.Ask, Reason: reason}
	}
	return Verdict{}
}

func (g allRefused) reads(call recordings.Call) bool {
	only, _ := approve.ReadOnly(call, g.toolbox.approveContext())
	return only || !mayChange(call) || g.toolbox.tools[call.Tool] == nil
}

// lastTurn returns the steps since the last outcome.
func lastTurn(t *recordings.Timeline) []*recordings.Step {
	for n, step := range slices.Backward(t.Steps) {
		if slices.ContainsFunc(step.Before, func(e *recordings.Event) bool { return e.Outcome != nil }) {
			return t.Steps[n:]
		}
	}
	return t.Steps
}
