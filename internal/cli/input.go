package cli

import (
	"bufio"
	"context"
	"io"
	"strings"
	"time"

	"retake/harness/agent"
	"retake/internal/workspace/textfile"
)

// inputGrace is how long a pipe may stay silent before the task starts without it.
const inputGrace = 300 * time.Millisecond

// An input is what is piped into a run. Nothing tells a slow pipe from one that
// a parent merely left open, so it is read while the run goes on.
type input struct {
	begun chan struct{}   // closed at the first byte
	ended context.Context // then text and err are set
	text  string
	err   error
}

func readInput(r io.Reader) *input {
	ended, end := context.WithCancel(context.Background())
	in := &input{begun: make(chan struct{}), ended: ended}
	go func() {
		defer end()
		buffered := bufio.NewReader(r)
		if _, err := buffered.Peek(1); err != nil {
			return // empty, or unreadable as under nohup
		}
		close(in.begun)
		in.text, in.err = textfile.From(buffered, "the input on stdin")
		in.err = usage(in.err)
	}()
	return in
}

// joinInput adds stdin to a task. Unless it must wait, it gives up on a silent
// pipe, and returns that as late.
func joinInput(ctx context.Context, c console, task string, wait bool) (whole string, late *input, err error) {
	if isTerminal(c.stdin) && !wait {
		return task, nil, nil
	}
	in := readInput(c.stdin)
	for grace := time.After(inputGrace); ; {
		select {
		case <-ctx.Done():
			return "", nil, ctx.Err()
		case <-in.ended.Done():
			return strings.TrimSpace(task + "\n\n" + in.text), nil, in.err
		case <-grace:
		}
		select {
		case <-in.begun:
			c.say("reading stdin to its end")
		default:
			if !wait {
				return task, in, nil
			}
		}
	}
}

// passOn gives the model a late input, if that ends before the turn does. It
// reports whether the input did.
func (in *input) passOn(ctx context.Context, s *agent.Agent) (bool, error) {
	defer context.AfterFunc(ctx, s.Interrupt)()
	_, _ = s.Wait(in.ended) // the caller waits again, for the outcome
	switch {
	case in.ended.Err() == nil:
		return false, nil
	case in.err != nil, ctx.Err() != nil, strings.TrimSpace(in.text) == "":
		return true, in.err
	}
	return true, s.Send("This input belongs to the task:\n\n" + in.text)
}
