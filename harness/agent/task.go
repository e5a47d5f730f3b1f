package agent

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"retake/harness"
	"retake/internal/connect/socket"
	"retake/internal/llm"
	"retake/internal/policy/guard"
	"retake/recordings"
	"retake/tools"
)

var (
	//go:embed task.txt
	taskDescription string
	//go:embed child.txt
	childPrompt string
)

const readerPrompt = "You may only read. Use read, and commands such as rg, grep, ls, cat and git log; any other is refused.\n"

// A task is the tool that gives a job to a child.
type task struct{ store recordings.Store }

type taskArgs struct {
	Prompt string `json:"prompt"`
	Write  bool   `json:"write"`
}

func (task) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        "task",
		Description: strings.TrimSpace(taskDescription),
		Parameters:  json.RawMessage(`{"type":"object","properties":{"prompt":{"type":"string"},"write":{"type":"boolean"}},"required":["prompt"]}`),
	}
}

func (task) Effects(raw json.RawMessage) tools.Effects {
	var args taskArgs
	_ = json.Unmarshal(raw, &args) // Run reports it
	if args.Write {
		return tools.Effects{Kind: recordings.Delegates, Text: args.Prompt}
	}
	return tools.Effects{Kind: recordings.Researches, Text: args.Prompt}
}

func (t task) Run(ctx context.Context, raw json.RawMessage, out io.Writer) (_ tools.Result, err error) {
	var args taskArgs
	if err := json.Unmarshal(raw, &args); err != nil {
		return tools.Result{}, fmt.Errorf("bad arguments: %w", err)
	}
	if strings.TrimSpace(args.Prompt) == "" {
		return tools.Result{}, errors.New(`"prompt" is missing or empty`)
	}
	child := harness.ChildFor(ctx)
	fit(&child.Options, args)
	session, err := child.Open()
	if err != nil {
		return tools.Result{}, err
	}
	server, _ := socket.Serve(t.store, child.Log) // the person was told if the parent's failed
	server.Add(session)
	defer func() { err = errors.Join(err, session.Close(), server.Close()) }()
	outcome, err := child.Run(ctx, session, args.Prompt)
	return answer(child.Log.Snapshot().Timeline(""), outcome, out), err
}

// fit makes a child's options of its parent's. A child has no children, keeps no
// tab, and has seen no file.
func fit(o *harness.Options, args taskArgs) {
	o.Tools = slices.DeleteFunc(o.Tools, parentsOwn)
	o.Gates = slices.DeleteFunc(o.Gates, parentsOwn)
	for i, gate := range o.Gates {
		if stale, ok := gate.(*guard.StaleWrites); ok {
			o.Gates[i] = &guard.StaleWrites{Confine: stale.Confine}
		}
	}
	o.Settings.System += childPrompt
	if !args.Write {
		o.Settings.System += readerPrompt
	}
	if replay, ok := o.Model.(*llm.Replayer); ok {
		o.Model = replay.Child(args.Prompt)
	}
}

func parentsOwn[T any](part T) bool {
	switch any(part).(type) {
	case task, *guard.TabKeeper:
		return true
	}
	return false
}

// longestAnswer is the most that the parent gets whole. More is shortened like any output.
const longestAnswer = 24 << 10

// answer returns a child's last words, and says if it did not get to the end.
func answer(t *recordings.Timeline, outcome recordings.Outcome, out io.Writer) (result tools.Result) {
	for _, step := range t.Steps {
		result.Text = cmp.Or(strings.TrimSpace(step.Reply.Text), result.Text)
	}
	switch {
	case outcome.Status != recordings.Done:
		result.State, result.Remark = recordings.Stopped, "the sub-agent did not finish: "+outcome.Reason
	case result.Text == "":
		result.Remark = "the sub-agent gave no answer"
	}
	if len(result.Text) > longestAnswer {
		_, _ = io.WriteString(out, result.Text) // an observation takes all
		result.Text = ""
	}
	return result
}
