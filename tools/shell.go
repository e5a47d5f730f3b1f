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

//go:embed shell.txt
var shellDescription string

// Shell returns the tool that runs a command in one of the terminals.
func Shell(terminals *pty.Terminals) Tool { return shellTool{terminals} }

type shellTool struct{ terminals *pty.Terminals }

func (shellTool) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        "shell",
		Description: strings.TrimSpace(shellDescription),
		Parameters: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"},` +
			`"timeout":{"type":"number","description":"seconds; default 120"},` +
			`"background":{"type":"boolean","description":"for servers and long jobs; you are told when it ends"},` +
			`"terminal":{"type":"string","description":"names another shell"}},"required":["command"]}`),
	}
}

func (shellTool) Effects(args json.RawMessage) Effects { return recordings.RunsCommand.Of(args) }

func (t shellTool) Run(ctx context.Context, raw json.RawMessage, out io.Writer) (Result, error) {
	var args struct {
		Command string `json:"command"`
		terminalArgs
	}
	if err := decodeTerminalArgs(raw, &args); err != nil {
		return Result{}, err
	}
	if strings.TrimSpace(args.Command) == "" {
		return Result{}, errors.New(`"command" is missing or empty`)
	}
	shell, err := t.shellFor(args.terminalArgs)
	if err != nil {
		return Result{}, err
	}
	report, err := shell.Run(ctx, args.Command, args.limit(), out)
	if errors.Is(err, pty.ErrBusy) {
		running, _ := shell.Running()
		running, _, _ = strings.Cut(running, "\n")
		return Result{}, fmt.Errorf("not run: `%.80s` is still running in this terminal. Use keys to wait for it, "+
			"answer it, interrupt it (ctrl+c) or put it in the background; or name another terminal", running)
	}
	return args.conclude(t.terminals, shell, report), err
}

func (t shellTool) shellFor(args terminalArgs) (*pty.Shell, error) {
	if args.background() && args.inMain() {
		return t.terminals.OpenJob(args.Job)
	}
	return t.terminals.Get(args.Terminal)
}
