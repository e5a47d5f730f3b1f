package recordings

// A Plan says what its message does to planning. No summary removes such a message.
type Plan struct {
	Stage PlanStage `json:"stage"`
	Steps []string  `json:"steps,omitempty"` // of an approved plan: its checklist
}

// A PlanStage is a turn in the making of a plan.
type PlanStage string

// The stages.
const (
	PlanAsked    PlanStage = "asked"    // the model is to read only, and answer with a plan
	PlanDropped  PlanStage = "dropped"  // that no longer holds
	PlanApproved PlanStage = "approved" // the message has the plan, as the person left it
)

func (t *Timeline) followPlan(e *Event) {
	if e.Message == nil || e.Message.Plan == nil {
		return
	}
	t.Planning = e.Message.Plan.Stage == PlanAsked
	if e.Message.Plan.Stage == PlanApproved {
		t.Plan = e
	}
}
