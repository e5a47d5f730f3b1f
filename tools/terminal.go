package tools

import (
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
	longestTimeout = 24 * time.Hour
)

// terminalArgs are the arguments that shell and keys share.
type terminalArgs struct {
	Timeout  seconds `json:"timeout"`
	Terminal string  `json:"terminal"`
}

func (a terminalArgs) limit() time.Duration {
	if a.Timeout == 0 {
		return defaultTimeout
	}
	return time.Duration(min(float64(a.Timeout), longestTimeout.Seconds()) * float64(time.Second))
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
		if field == "keys" {
			want = `a list of names, such as ["enter"]`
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
		result.Remark = "still running; use keys to wait, type or interrupt"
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
