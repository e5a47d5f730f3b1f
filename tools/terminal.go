package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"retake/pty"
	"retake/recordings"
)

const (
	defaultTimeout = 120 * time.Second
	// glimpse is how long a call stays with a job: enough for most to fail or greet.
	glimpse        = 2 * time.Second
	longestTimeout = 24 * time.Hour
)

const stillRunning = "still running; use keys to wait, type or interrupt"

// terminalArgs are the arguments that shell and keys share.
type terminalArgs struct {
	Timeout    seconds `json:"timeout"`
	Terminal   string  `json:"terminal"`
	Background bool    `json:"background"`
	// Job is for reruns. It is Background, with the recorded name and the whole timeout.
	Job string `json:"rerun_job"`
}

func (a terminalArgs) inMain() bool { return a.Terminal == "" || a.Terminal == "main" }

func (a terminalArgs) background() bool { return a.Background || a.Job != "" }

func (a terminalArgs) limit() time.Duration {
	limit := time.Duration(min(float64(a.Timeout), longestTimeout.Seconds()) * float64(time.Second))
	limit = cmp.Or(limit, defaultTimeout)
	if a.Background && a.Job == "" { // models give a job the time that it may take in all
		return min(limit, glimpse)
	}
	return limit
}

// conclude words a report. A command that was to go to the background goes there.
func (a terminalArgs) conclude(terminals *pty.Terminals, shell *pty.Shell, report pty.Report) Result {
	result := Observed(report)
	if !a.background() && !report.Released {
		return result
	}
	if report.Unfinished() && shell.Name() == "" {
		if _, err := terminals.MoveToJob(a.Job); err != nil {
			result.Remark += "; not put in the background: " + err.Error()
			return result
		}
	}
	result.Job = shell.Name()
	if !report.Unfinished() {
		return result
	}
	shell.SetJob()
	where := "in the background"
	if report.Released {
		where = "put in the background by the user"
	}
	result.Remark = strings.Replace(result.Remark, stillRunning, "running", 1) +
		fmt.Sprintf("; %s, in terminal %s: keys reads it, waits for it (give a timeout) or stops it (ctrl+c)", where, result.Job)
	return result
}

// seconds is a number, which models often put in quotes.
type seconds float64

func (s *seconds) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	n, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if err != nil || !(n >= 0) {
		return fmt.Errorf(`"timeout" must be a number of seconds, not %.40s`, data)
	}
	*s = seconds(n)
	return nil
}

func decodeTerminalArgs(raw json.RawMessage, args any) error {
	err := json.Unmarshal(raw, args)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		field, want := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:], "a string"
		switch field {
		case "keys":
			want = `a list of names, such as ["enter"]`
		case "background":
			want = "true or false"
		}
		return fmt.Errorf("%q must be %s", field, want)
	}
	return err
}

// Observed puts a shell's report as the shell and keys tools do, so that a
// person's command reads like a model's.
func Observed(report pty.Report) Result {
	result := Result{State: report.State}
	switch report.State {
	case recordings.Finished:
		result.ExitCode, result.Remark = &report.ExitCode, "exit "+strconv.Itoa(report.ExitCode)
	case recordings.Stopped:
		result.ExitCode, result.Remark = &report.ExitCode, "interrupted"
	case recordings.Running:
		result.Remark = stillRunning
	case recordings.Waiting:
		result.Remark = "waiting for input"
		if report.Password {
			result.Remark, result.Password = "waiting for a password", true
		}
	}
	if report.Exited {
		result.Remark += "; the shell ended with its jobs, and restarts with its directory and variables"
	}
	if screen := report.Screen; screen != nil {
		result.Screen, result.Text = true, screen.Text+"\n"
		result.Remark += fmt.Sprintf("; this is the screen, cursor at row %d, column %d", screen.Row, screen.Col)
	}
	return result
}
