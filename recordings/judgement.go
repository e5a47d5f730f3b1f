package recordings

// A Judgement is a model's opinion of where the branch that holds it went wrong.
type Judgement struct {
	Step     int         `json:"step"`
	Kind     MistakeKind `json:"kind"`
	Reason   string      `json:"reason"`
	Evidence string      `json:"evidence"` // a passage of that step
	Model    string      `json:"model"`
	// Repair is the branch on which the check passes with that step dropped or corrected.
	Repair string `json:"repair,omitempty"`
}

// A MistakeKind is a sort of mistake.
type MistakeKind string

// The kinds of mistake.
const (
	MisreadTask   MistakeKind = "misread-task"
	MisreadOutput MistakeKind = "misread-output"
	Assumed       MistakeKind = "assumed"
	WrongPlan     MistakeKind = "wrong-plan"
	WrongChange   MistakeKind = "wrong-change"
	MisusedTool   MistakeKind = "misused-tool"
	StoppedEarly  MistakeKind = "stopped-early"
	Looped        MistakeKind = "looped"
	BadLuck       MistakeKind = "environment"
	OtherMistake  MistakeKind = "other"
)
