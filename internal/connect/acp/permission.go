package acp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"retake/harness"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// A choice is one button of a request for permission.
type choice struct {
	id     sdk.PermissionOptionId
	kind   sdk.PermissionOptionKind
	name   string
	answer harness.Answer
}

func choicesFor(q *harness.Question) []choice {
	const once, always = sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways
	pass := recordings.Pass
	yes := choice{"yes", once, "Run", harness.Answer{Decision: pass}}
	no := choice{"no", sdk.PermissionOptionKindRejectOnce, "Refuse", harness.Answer{Decision: recordings.Refuse}}
	var more []choice
	switch {
	case q.Plan != "":
		yes.name, no.name = "Go ahead", "Not now"
		more = append(more, choice{"edits", always, "Go ahead, edits unasked", harness.Answer{Decision: pass, Mode: harness.ModeEdits}})
	case q.Phase != harness.BeforeCall:
		yes.name, no.name = "Go on", "Pause here"
	case q.Rule != "":
		more = append(more, choice{"session", always, "Allow " + q.Rule + " in this session", harness.Answer{Decision: pass, Always: true}})
	}
	if q.Savable {
		more = append(more, choice{"project", always, "Allow it in this project", harness.Answer{Decision: pass, Always: true, Save: true}})
	}
	return append(append([]choice{yes}, more...), no)
}

// ask puts a question to the editor, and sends its answer when that comes. The caller holds the lock.
func (s *session) ask(q *harness.Question) {
	request := sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: s.story.subjectOf(q)}
	// The protocol asks only about calls, so any other question gets one of its own.
	ownCall := string(request.ToolCall.ToolCallId) != q.Call.ID
	if ownCall {
		title, _ := request.ToolCall.Title.Value()
		s.send(sdk.StartToolCall(request.ToolCall.ToolCallId, title, sdk.WithStartStatus(sdk.ToolCallStatusPending)))
	}
	choices := choicesFor(q)
	for _, c := range choices {
		request.Options = append(request.Options, sdk.PermissionOption{OptionId: c.id, Kind: c.kind, Name: c.name})
	}
	ctx, withdraw := context.WithCancel(s.life)
	s.withdraw = func() {
		if ownCall && ctx.Err() == nil {
			s.send(sdk.UpdateToolCall(request.ToolCall.ToolCallId, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
		}
		withdraw()
	}
	go func() {
		response, _ := s.editor.RequestPermission(ctx, request)
		var verb harness.Verb = harness.Interrupt{} // without a choice, nothing may run
		for _, c := range choices {
			if response.Outcome.Selected != nil && response.Outcome.Selected.OptionId == c.id {
				c.answer.Question = q.ID
				verb = c.answer
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.catchUp()
		if ctx.Err() == nil {
			_, _ = s.client.Do(ctx, verb) // it fails only if someone else has just answered
		}
	}()
}

// subjectOf shows all that the person would approve.
func (s *story) subjectOf(q *harness.Question) sdk.ToolCallUpdate {
	subject := sdk.ToolCallUpdate{ToolCallId: sdk.ToolCallId(fmt.Sprint("question", q.ID))}
	if q.Plan != "" { // which is the reply just above
		subject.Title, subject.Kind = sdk.PatchSet("Carry out this plan?"), sdk.PatchSet(sdk.ToolKindSwitchMode)
		return subject
	}
	if q.Phase != harness.BeforeCall {
		subject.Title = sdk.PatchSet(q.Reason)
		return subject
	}
	if q.For == "" {
		subject.ToolCallId = sdk.ToolCallId(q.Call.ID)
	}
	content, line := diffsOf(s.absolute(q.File), q.Diff)
	if q.File != "" {
		subject.Locations = sdk.PatchSet([]sdk.ToolCallLocation{{Path: s.absolute(q.File), Line: line}})
	}
	reason, e := strings.TrimSpace(q.Reason+"\n"+q.Problem), q.Call.Effects()
	if e.Kind == recordings.RunsCommand && q.Dir != s.workspace {
		reason += "\nin " + q.Dir
	}
	switch {
	case e.Kind == recordings.RunsCommand && titleOf(q.Call) != e.Runs:
		content = append(content, textContent(fenced(termtext.Reveal(e.Runs))))
	case e.Kind != recordings.RunsCommand && len(content) == 0:
		content = append(content, textContent(fenced(termtext.Reveal(string(q.Call.Args)))))
	}
	subject.Title, subject.Kind, subject.RawInput = sdk.PatchSet(titleOf(q.Call)), sdk.PatchSet(kindOf(q.Call)), sdk.PatchSet(q.Call.Args)
	subject.Content = sdk.PatchSet(append(content, textContent(fenced(termtext.Reveal(reason)))))
	return subject
}
