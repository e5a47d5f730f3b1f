package tools

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"retake/internal/view/termtext"
	"retake/internal/view/webtext"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

//go:embed recall.txt
var recallDescription string

const (
	recallLines = 400
	recallBytes = 16 << 10
)

// Recall returns the tool that fetches what compression left out. Step finds a
// step of the current branch, or returns nil; open reads a result's raw bytes.
func Recall(step func(n int) *recordings.Step, open func(*recordings.Result) (io.ReadCloser, error)) Tool {
	return recall{step, open}
}

type recall struct {
	step func(n int) *recordings.Step
	open func(*recordings.Result) (io.ReadCloser, error)
}

type recallArgs struct {
	Step, Call, Offset, Limit int
	Pattern                   string
	Reply, Text               bool
}

func (recall) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        "recall",
		Description: strings.TrimSpace(recallDescription),
		Parameters: json.RawMessage(`{"type":"object","properties":{"step":{"type":"integer"},"call":{"type":"integer"},` +
			`"reply":{"type":"boolean"},"text":{"type":"boolean"},"pattern":{"type":"string"},"offset":{"type":"integer"},"limit":{"type":"integer"}},"required":["step"]}`),
	}
}

func (recall) Effects(args json.RawMessage) Effects { return recordings.Recalls.Of(args) }

func (r recall) Run(ctx context.Context, raw json.RawMessage, _ io.Writer) (Result, error) {
	var args recallArgs
	if err := textfile.Decode(raw, &args); err != nil {
		return Result{}, err
	}
	pattern, err := regexp.Compile(args.Pattern)
	if err != nil {
		return Result{}, fmt.Errorf("bad pattern: %w", err)
	}
	source, images, err := r.source(args)
	if err != nil {
		return Result{}, err
	}
	defer source.Close()
	if len(images) > 0 && args.Pattern == "" && args.Offset <= 1 {
		return recallImages(ctx, source, args, pattern, images)
	}
	if args.Text {
		return recallWebPage(ctx, source, args, pattern)
	}
	return recallPage(ctx, source, args, pattern)
}

func (r recall) source(args recallArgs) (io.ReadCloser, []recordings.Image, error) {
	var step *recordings.Step
	if args.Step > 0 {
		step = r.step(args.Step)
	}
	call := cmp.Or(args.Call, 1)
	switch {
	case step == nil:
		return nil, nil, fmt.Errorf("there is no step %d; use the number in a mark", args.Step)
	case args.Reply || len(step.Actions) == 0:
		return io.NopCloser(strings.NewReader(replyText(step))), nil, nil
	case call < 1 || call > len(step.Actions):
		return nil, nil, fmt.Errorf("step %d has no call %d; its calls are 1 to %d", args.Step, call, len(step.Actions))
	case step.Actions[call-1].Result == nil:
		return nil, nil, errors.New("that call has no output yet")
	default:
		result := step.Actions[call-1].Result
		output, err := r.open(result)
		return output, result.Images, err
	}
}

// recallImages is recallPage for the first page of an output that has images, and perhaps no text.
func recallImages(ctx context.Context, source io.Reader, args recallArgs, pattern *regexp.Regexp, images []recordings.Image) (Result, error) {
	page, err := recallPage(ctx, source, args, pattern)
	if page.Text == "" {
		page.Remark = ""
	}
	page.Images = images
	return page, err
}

// replyText writes out a reply with its arguments decoded, so that they page by line.
func replyText(step *recordings.Step) string {
	pieces := []string{step.Reply.Thought, step.Reply.Text}
	for i, action := range step.Actions {
		pieces = append(pieces, fmt.Sprintf("[call %d: %s]", i+1, action.Call.Tool))
		var args map[string]json.RawMessage
		_ = json.Unmarshal(action.Call.Args, &args)
		for _, name := range slices.Sorted(maps.Keys(args)) {
			value := string(args[name])
			_ = json.Unmarshal(args[name], &value) // what is not a string stays JSON
			pieces = append(pieces, "["+name+"]", value)
		}
	}
	return strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), "\n")
}

// recallWebPage is recallPage for the text of a web page.
func recallWebPage(ctx context.Context, source io.Reader, args recallArgs, pattern *regexp.Regexp) (Result, error) {
	output, err := io.ReadAll(io.LimitReader(source, webtext.MaxSize+1))
	if err != nil {
		return Result{}, err
	}
	text, ok := webtext.Of(output)
	if !ok {
		return Result{}, errors.New(`that output is no web page; leave out "text"`)
	}
	return recallPage(ctx, strings.NewReader(text), args, pattern)
}

// recallPage returns the lines from the offset on. Matches of a pattern come
// with their numbers; a plain page is verbatim, so that an edit can quote it.
func recallPage(ctx context.Context, source io.Reader, args recallArgs, pattern *regexp.Regexp) (Result, error) {
	limit := args.Limit
	if limit <= 0 {
		limit = recallLines
	}
	var page strings.Builder
	n, shown := 0, 0
	for line, err := range termtext.Lines(source) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Result{}, err
		}
		n++
		if n < args.Offset || !pattern.MatchString(line) {
			continue
		}
		if shown == limit || page.Len()+len(line) > recallBytes {
			return Result{Text: page.String(), Remark: fmt.Sprintf("more: recall with offset=%d", n)}, nil
		}
		shown++
		if args.Pattern != "" {
			fmt.Fprintf(&page, "%d:", n)
		}
		page.WriteString(line + "\n")
	}
	if shown == 0 {
		return Result{Remark: fmt.Sprintf("nothing found; there are %d lines", n)}, nil
	}
	return Result{Text: page.String()}, nil
}
