package recordings

// A Job is a command that went on after its call came back.
type Job struct {
	Terminal string `json:"terminal,omitempty"` // empty for the main one
	Command  string `json:"command"`
	State    State  `json:"state"`               // Running, Finished or Stopped
	ExitCode int    `json:"exit_code,omitempty"` // if it finished
}
