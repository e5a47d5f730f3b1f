package tools

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"retake/pty"
	"retake/recordings"
)

//go:embed keys.txt
var keysDescription string

// Keys returns the tool that types into a running command, or waits for it.
func Keys(terminals *pty.Terminals) Tool { return keysTool{terminals} }

type keysTool struct{ terminals *pty.Terminals }

func (keysTool) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        "keys",
		Description: strings.TrimSpace(keysDescription),
		Parameters: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"},` +
			`"keys":{"type":"array","items":{"type":"string"},"description":"enter, esc, tab, up, ctrl+c..."},` +
			`"timeout":{"type":"number"},"background":{"type":"boolean"},"terminal":{"type":"string"}}}`),
	}
}

func (keysTool) Effects(args json.RawMessage) Effects { return recordings.Types.Of(args) }

func (t keysTool) Run(ctx context.Context, raw json.RawMessage, out io.Writer) (Result, error) {
	var args struct {
		Text string   `json:"text"`
		Keys []string `json:"keys"`
		terminalArgs
	}
	if err := decodeTerminalArgs(raw, &args); err != nil {
		return Result{}, err
	}
	shell := t.terminals.Find(args.Terminal)
	if shell == nil {
		names := t.terminals.Names()
		names[0] = "main"
		return Result{}, fmt.Errorf("no terminal is named %q; there are: %s", args.Terminal, strings.Join(names, ", "))
	}
	limit := args.limit()
	if shell.IsJob() && args.Timeout == 0 {
		limit = glimpse
	}
	typing := args.Text != "" || len(args.Keys) > 0
	untyped := shell.Press(args.Text, args.Keys...)
	if untyped != nil && !errors.Is(untyped, pty.ErrIdle) {
		return Result{}, untyped
	}
	// A timeout without keys asks for more than the prompt that is there already.
	report, err := shell.Wait(ctx, limit, !typing && args.Timeout > 0, out)
	if errors.Is(err, pty.ErrIdle) {
		return Result{}, errors.New("nothing is running in this terminal; start a command with shell")
	}
	result := args.conclude(t.terminals, shell, report)
	if typing && untyped != nil {
		result.Remark += "; it had ended, so nothing was typed"
	}
	return result, err
}
