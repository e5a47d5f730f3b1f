package tools

import (
	"context"
	_ "embed" // for the description
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"retake/internal/workspace/textfile"
	"retake/recordings"
)

//go:embed edit.txt
var editDescription string

// Edit returns the tool that replaces one piece of a file.
func Edit(files Files) Tool { return editTool{textfile.Workspace(files)} }

type editTool struct{ workspace textfile.Workspace }

func (editTool) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        "edit",
		Description: strings.TrimSpace(editDescription),
		Parameters:  json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"old":{"type":"string"},"new":{"type":"string"},"all":{"type":"boolean"}},"required":["path","old","new"]}`),
	}
}

func (editTool) Effects(args json.RawMessage) Effects { return recordings.EditsFile.Of(args) }

func (t editTool) Preview(args json.RawMessage) (Result, error) {
	return preview(t.workspace.Edit(args))
}

func (t editTool) Run(ctx context.Context, args json.RawMessage, _ io.Writer) (Result, error) {
	change, err := t.workspace.Apply(ctx, args, t.workspace.Edit)
	if err != nil {
		return Result{}, err
	}
	report := fmt.Sprintf("edited %s at line %d", change.File.Name, change.Lines[0])
	if n := len(change.Lines); n > 1 {
		report = fmt.Sprintf("edited %s in %d places, from line %d to %d", change.File.Name, n, change.Lines[0], change.Lines[n-1])
	}
	return changed(change, report), nil
}
