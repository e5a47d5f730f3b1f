package acp

import (
	"fmt"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"retake/internal/view/termtext"
	"retake/internal/view/words"
	"retake/recordings"
)

const titleLength = 120

func kindOf(call recordings.Call) sdk.ToolKind {
	kind := call.Effects().Kind
	switch {
	case kind.OnTerminal():
		return sdk.ToolKindExecute
	case kind.ChangesFile():
		return sdk.ToolKindEdit
	case kind == recordings.ReadsFile:
		return sdk.ToolKindRead
	case kind == recordings.Searches, kind == recordings.Recalls, kind == recordings.FindsTools:
		return sdk.ToolKindSearch
	case kind == recordings.TakesNotes:
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

func titleOf(call recordings.Call) string {
	if e := call.Effects(); e.Kind == recordings.RunsCommand {
		return words.Line(termtext.Reveal(e.Runs), titleLength) // an editor shows it as a command
	}
	return words.Call(call, titleLength)
}

func (s *story) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.workspace, path)
}

// proposed guesses that paths start at the workspace. The result knows better.
func (s *story) proposed(call recordings.Call) sdk.SessionUpdate {
	var places []sdk.ToolCallLocation
	for _, path := range call.Effects().Paths() {
		places = append(places, sdk.ToolCallLocation{Path: s.absolute(path)})
	}
	return sdk.StartToolCall(sdk.ToolCallId(call.ID), titleOf(call), sdk.WithStartKind(kindOf(call)),
		sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartLocations(places), sdk.WithStartRawInput(call.Args))
}

// started repeats the call, which a gate or a person may have changed.
func (*story) started(call recordings.Call) sdk.SessionUpdate {
	return sdk.UpdateToolCall(sdk.ToolCallId(call.ID), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress),
		sdk.WithUpdateTitle(titleOf(call)), sdk.WithUpdateKind(kindOf(call)), sdk.WithUpdateRawInput(call.Args))
}

func (s *story) finished(r *recordings.Result) sdk.SessionUpdate {
	status := sdk.ToolCallStatusCompleted
	if !r.OK() {
		status = sdk.ToolCallStatusFailed
	}
	content, line := diffsOf(s.absolute(r.Path), r.Diff)
	if len(content) == 0 && r.Sent != "" {
		content = append(content, textContent(fenced(r.Sent)))
	}
	changes := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)}
	if r.Path != "" {
		changes = append(changes, sdk.WithUpdateLocations([]sdk.ToolCallLocation{{Path: s.absolute(r.Path), Line: line}}))
	}
	return sdk.UpdateToolCall(sdk.ToolCallId(r.Call), changes...)
}

func textContent(text string) sdk.ToolCallContent { return sdk.ToolContent(sdk.TextBlock(text)) }

// diffsOf gives each hunk of one file's diff as its old and new text, and the line of the first change.
func diffsOf(path, unified string) (content []sdk.ToolCallContent, first *int64) {
	header, hunks, _ := strings.Cut(unified, "\n@@ ")
	for hunk := range strings.SplitSeq(hunks, "\n@@ ") {
		var before, after strings.Builder
		var removed string
		var line int64
		ranges, body, _ := strings.Cut(hunk, "\n")
		if _, err := fmt.Sscanf(ranges, "-%s +%d", &removed, &line); err != nil {
			continue
		}
		for text := range strings.SplitSeq(strings.TrimSuffix(body, "\n"), "\n") {
			if text == "" || text[0] == '\\' {
				continue
			}
			if text[0] != '+' {
				before.WriteString(text[1:] + "\n")
			}
			if text[0] != '-' {
				after.WriteString(text[1:] + "\n")
			}
			if text[0] != ' ' && first == nil {
				first = new(max(1, line))
			}
			line++
		}
		if strings.HasPrefix(header, "--- /dev/null") {
			content = append(content, sdk.ToolDiffContent(path, after.String()))
		} else {
			content = append(content, sdk.ToolDiffContent(path, after.String(), before.String()))
		}
	}
	return content, first
}
