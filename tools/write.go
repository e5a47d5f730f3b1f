package tools

import (
	"context"
	_ "embed" // for the description
	"encoding/json"
	"io"
	"strings"

	"retake/internal/workspace/textfile"
	"retake/recordings"
)

//go:embed write.txt
var writeDescription string

// Write returns the tool that creates or replaces a file.
func Write(files Files) Tool { return writeTool{textfile.Workspace(files)} }

type writeTool struct{ workspace textfile.Workspace }

func (writeTool) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        "write",
		Description: strings.TrimSpace(writeDescription),
		Parameters:  json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`),
	}
}

func (writeTool) Effects(args json.RawMessage) Effects { return recordings.WritesFile.Of(args) }

func (t writeTool) Preview(args json.RawMessage) (Result, error) {
	return preview(t.workspace.Write(args))
}

func (t writeTool) Run(ctx context.Context, args json.RawMessage, _ io.Writer) (Result, error) {
	change, err := t.workspace.Apply(ctx, args, t.workspace.Write)
	if err != nil {
		return Result{}, err
	}
	if change.File.Info == nil {
		return changed(change, "created "+change.File.Name), nil
	}
	return changed(change, "replaced "+change.File.Name), nil
}
