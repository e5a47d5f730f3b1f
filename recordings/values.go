package recordings

import "strings"

// A Reason is why a branch began, or why the context was rewritten.
type Reason string

// The reasons. [ForEdit] serves both.
const (
	ForEdit    Reason = "edit"
	ForRewind  Reason = "rewind"
	ForRetry   Reason = "retry"
	ForPick    Reason = "pick"
	ForRepair  Reason = "repair"
	ForRebase  Reason = "rebase"
	ForAttempt Reason = "attempt"
	ForImport  Reason = "import"

	ForAge    Reason = "age"
	ForWindow Reason = "window"
	ForDrop   Reason = "drop"
	ForPin    Reason = "pin"
	ForUndo   Reason = "undo"
)

// A Level is how grave a notice is.
type Level string

// The levels.
const (
	LevelInfo    Level = "info"
	LevelWarning Level = "warning"
	LevelError   Level = "error"
)

// A ChangeKind is what happened to a file.
type ChangeKind string

// The kinds of change.
const (
	FileAdded   ChangeKind = "added"
	FileChanged ChangeKind = "changed"
	FileDeleted ChangeKind = "deleted"
)

// Readers of a log act on these values, among the many that their fields may hold.
const (
	FinishLength      = "length" // [Reply.Finish]
	FinishInterrupted = "interrupted"
	FinishPaused      = "pause_turn" // the model has more to do, though it made no call

	ApprovalGate = "approval" // [Gate.Name]
	RepairGate   = "repair"

	OmittedSecret = "may hold secrets" // [Omission.Reason]
	OmittedStore  = "retake's own data"
)

// PayloadType returns the [Event.Type] that a log gives an event with this payload.
func (e *Event) PayloadType() Type {
	t, _ := e.kind()
	return t
}

// LacksText reports whether the call was logged without what a person typed,
// such as a password. Older logs say so only in the remark.
func (r *Result) LacksText() bool {
	return r.Withheld || strings.Contains(r.Remark, "the text typed was not recorded")
}

// CheckName returns the check as it is shown to people and models. A script
// that opens with a comment goes by that, as a task's hidden tests must.
func (o *Outcome) CheckName() string {
	first, _, more := strings.Cut(o.Check, "\n")
	if more && strings.HasPrefix(first, "# ") {
		return first[len("# "):]
	}
	return o.Check
}
