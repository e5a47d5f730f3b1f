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

//go:embed read.txt
var readDescription string

// Read returns the tool that reads a text file, a page at a time, or shows an image.
func Read(files Files) Tool { return readTool{textfile.Workspace(files)} }

type readTool struct{ workspace textfile.Workspace }

func (readTool) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        "read",
		Description: strings.TrimSpace(readDescription),
		Parameters:  json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"offset":{"type":"integer"},"limit":{"type":"integer"},"numbers":{"type":"boolean"}},"required":["path"]}`),
	}
}

func (readTool) Effects(args json.RawMessage) Effects { return recordings.ReadsFile.Of(args) }

func (t readTool) Run(_ context.Context, args json.RawMessage, _ io.Writer) (Result, error) {
	var call struct {
		Path string
		textfile.Paging
	}
	if err := textfile.Decode(args, &call); err != nil {
		return Result{}, err
	}
	file, err := t.workspace.Open(call.Path, false)
	if err != nil {
		return Result{}, err
	}
	if data := file.Image(); data != nil {
		return Result{Path: file.Name, Images: []recordings.Image{{Name: file.Name, Data: data}}}, nil
	}
	text, remark, err := file.Page(call.Paging)
	if err != nil {
		return Result{}, err
	}
	return Result{Path: file.Name, Text: text, Remark: remark}, nil
}
