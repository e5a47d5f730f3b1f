package cli

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"retake/harness"
	"retake/internal/analysis"
	"retake/internal/llm"
	"retake/internal/paint"
	"retake/internal/termtext"
	"retake/recordings"
)

// progress reports a headless session: in words on stderr, or as events on
// stdout. It writes from a goroutine, so that a slow reader never holds a lock of the session.
type progress struct {
	out    io.Writer
	json   bool
	broken func() // called if stdout stops taking events
	steps  int
	lead   string // the step's number, until its first line
	calls  []recordings.Call

	mu      sync.Mutex
	waiting bytes.Buffer
	closed  bool
	wake    chan struct{}
	done    chan error
}

func newProgress(a *app, asJSON bool, broken func()) *progress {
	p := &progress{out: a.stderr, json: asJSON, broken: broken, wake: make(chan struct{}, 1), done: make(chan error, 1)}
	if asJSON {
		p.out = a.stdout
	}
	return p
}

func (p *progress) start(rec *recordings.Recording, fresh bool) {
	p.steps = rec.Timeline("").Last().N
	if p.json && fresh {
		p.take(harness.Update{Event: rec.Events[0]})
	}
	if !p.json {
		p.printf("session %s", rec.ID)
	}
	go func() {
		var failure error
		for open := true; open; {
			_, open = <-p.wake
			p.mu.Lock()
			text := bytes.Clone(p.waiting.Bytes())
			p.waiting.Reset()
			p.mu.Unlock()
			if _, err := p.out.Write(text); err != nil && p.json && failure == nil {
				failure = fmt.Errorf("stopped, since stdout takes no more events: %w", err)
				p.broken()
			}
		}
		p.done <- failure
	}()
}

// close returns when all has been written.
func (p *progress) close() error {
	p.mu.Lock()
	close(p.wake)
	p.closed = true
	p.mu.Unlock()
	return <-p.done
}

func (p *progress) write(text []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.waiting.Write(text)
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *progress) printf(format string, args ...any) {
	p.write([]byte(termtext.Clean(fmt.Sprintf(format, args...)) + "\n"))
}

// line prints a line of the step under way.
func (p *progress) line(format string, args ...any) {
	p.printf("%4s %s", p.lead, fmt.Sprintf(format, args...))
	p.lead = ""
}

func (p *progress) take(u harness.Update) {
	switch {
	case p.json && u.Event != nil:
		line, _ := termtext.JSONLine(u.Event) // the log has just encoded it
		p.write(line)
	case p.json:
	case u.Event != nil:
		p.describe(u.Event)
	case u.Delta != nil && u.Delta.Retry != "":
		p.printf("     %s", u.Delta.Retry)
	}
}

func (p *progress) describe(e *recordings.Event) {
	switch {
	case e.Step != nil:
		p.steps++
		p.lead, p.calls = strconv.Itoa(p.steps), e.Step.Calls
		words := e.Step.Thought
		if len(e.Step.Calls) > 0 && e.Step.Text != "" {
			words = e.Step.Text
		}
		if words = oneLine(words, 200); words != "" {
			p.line("%s", words)
		}
	case e.Call != nil:
		p.line("%s", callLine(*e.Call))
	case e.Result != nil:
		p.line("%s", gist(e.Result))
	case e.Gate != nil && e.Gate.Decision == recordings.Refuse && e.Gate.Call != "":
		p.refusal(e.Gate)
	case e.Gate != nil && (e.Gate.Decision == recordings.Change || e.Gate.Call == "" && e.Gate.Reason != ""):
		p.line("%s: %s", e.Gate.Name, oneLine(e.Gate.Reason, 200))
	case e.Compaction != nil:
		p.printf("     compacted the context from %s to %s tokens", paint.Count(e.Compaction.Before), paint.Count(e.Compaction.After))
	case e.Notice != nil:
		p.printf("%s: %s", e.Notice.Level, e.Notice.Text)
	case e.Outcome != nil && e.Outcome.PassedAtStart:
		p.printf("the check passed: %s\nwarning: %s", e.Outcome.Check, e.Outcome.Reason)
	case e.Outcome != nil && e.Outcome.Status == recordings.Passed:
		p.printf("the check passed: %s", e.Outcome.Check)
	case e.Outcome != nil && e.Outcome.Status == recordings.Failed:
		p.printf("the check failed: %s\n%s", e.Outcome.Check, strings.TrimRight(e.Outcome.Output, "\n"))
	}
}

// refusal shows a call that will not run, and how to allow it.
func (p *progress) refusal(gate *recordings.Gate) {
	for _, call := range p.calls {
		if call.ID == gate.Call {
			p.line("%s", callLine(call))
		}
	}
	switch {
	case gate.Name != "approval":
	case gate.Rule == "":
		p.line("to let this run, pass --mode auto")
	default:
		p.line("to let this run, pass --allow '%s' or --mode auto", strings.ReplaceAll(gate.Rule, "'", `'\''`))
	}
}

func callLine(call recordings.Call) string {
	return call.Tool + " " + oneLine(analysis.Subject(call), 160)
}

// gist says in a line how a call went, and what compression did.
func gist(r *recordings.Result) string {
	text := "✓"
	if !r.OK() {
		text = "✗"
	}
	if r.Remark != "" {
		text += " " + oneLine(r.Remark, 200)
	} else if body := strings.TrimSpace(r.Body()); !strings.Contains(body, "\n") {
		text += " " + oneLine(body, 100)
	} else {
		text += fmt.Sprintf(" %d lines", strings.Count(body, "\n")+1)
	}
	if len(r.Reducers) > 0 {
		text += fmt.Sprintf(" · %s → %s tokens (%s)", paint.Count(r.RawTokens), paint.Count(llm.Tokens(len(r.Sent))), strings.Join(r.Reducers, ", "))
	}
	return text
}
