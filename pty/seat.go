package pty

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	// hold is how long keys wait for a program to ask for them, before they go
	// to one that might take them without asking.
	hold = 5 * glance
	// thinking is the pause that ends a run of keys in a full-screen program.
	thinking = time.Second
)

// ErrYield is what [Seat.Next] returns for each call of [Seat.Yield].
var ErrYield = errors.New("the seat yields")

// An Act is one whole thing that a person did: a command, or input to one.
type Act struct {
	Command string
	// Without a command, Text and Keys are what was typed, as [Shell.Press]
	// takes them. If they are empty too, the running command has ended.
	Text string
	Keys []string
	// Withheld says that text was typed which may be a secret, and is left out.
	Withheld bool
	// Paging, if set on a command, has its text kept for [Seat.Paged].
	Paging *Paging
}

// A Seat is a person's place at a shell. It passes their keys on and divides
// them into acts. One goroutine calls [Seat.Next] and [Seat.Observe] in turn;
// any may call [Seat.Type] and [Seat.Yield].
type Seat struct {
	shell    *Shell
	queue    strokeQueue
	yielding bool // the act before a yield has been returned, and the yield has not
	deaf     *job // one that was waited for in vain, and now gets keys as they come
}

// Seat returns a place for a person. Meanwhile nobody else should use the shell.
func (s *Shell) Seat() *Seat {
	return &Seat{shell: s, queue: strokeQueue{arrived: make(chan struct{}, 1)}}
}

// Type takes a person's keys, as a terminal encodes them. It never blocks.
func (s *Seat) Type(keys []byte) {
	for rest := string(keys); rest != ""; {
		var stroke string
		stroke, rest = cutStroke(rest)
		s.queue.push(stroke)
	}
}

// Yield makes [Seat.Next] return [ErrYield] once the keys typed so far are dealt with.
func (s *Seat) Yield() { s.queue.push(yield) }

// Next returns the person's next act. If no command is running it shows a
// prompt, and returns io.EOF for ctrl+d there. At a yield or the end of ctx, a
// half-typed command is kept for the next prompt.
func (s *Seat) Next(ctx context.Context) (Act, error) {
	for ctx.Err() == nil {
		if s.yielding {
			s.yielding = false
			return Act{}, ErrYield
		}
		if p := s.shell.current(); p != nil {
			if j := p.job.Load(); !j.reported.Load() {
				return s.input(ctx, p, j)
			}
		}
		line, err := s.prompt(ctx)
		if err != nil {
			return Act{}, err
		}
		if strings.TrimSpace(line) != "" {
			return Act{Command: s.shell.habits().expand(line, s.shell.current().latest.Load().defines)}, nil
		}
		if !s.yielding {
			s.Echo("")
		}
	}
	return Act{}, ctx.Err()
}

// Echo leaves a line on the screen and in the history, and does not run it.
func (s *Seat) Echo(line string) {
	if p := s.shell.current(); p != nil {
		p.output.echo(line)
		s.shell.remember(line)
	}
}

// Conceal begins a private spell. The function that it returns ends that, and
// drops its traces: output that no call has collected, its commands from the
// history, and the values that variables were given from [Terminals.State].
func (s *Seat) Conceal() (end func()) {
	shell := s.shell
	before := shell.changes()
	shell.mu.Lock()
	history := slices.Clone(shell.history)
	shell.mu.Unlock()
	return func() {
		_, _ = shell.Wait(context.Background(), 0, false, io.Discard) // fails if nothing runs
		if p := shell.current(); p != nil {
			p.output.dropLate()
		}
		for _, declaration := range shell.changes().Variables {
			if !slices.Contains(before.Variables, declaration) {
				_, value := splitDeclaration(declaration)
				shell.conceal(value)
			}
		}
		shell.mu.Lock()
		defer shell.mu.Unlock()
		shell.history = history
	}
}

// input passes keys to a running command until they make an act.
func (s *Seat) input(ctx context.Context, p *process, j *job) (Act, error) {
	typed := entry{process: p, conceal: s.shell.conceal, learn: s.shell.options.Password}
	for !isClosed(j.done) {
		if typed.mayEndProgram() && !s.queue.empty() && !s.awaitReader(ctx, p, j) {
			break
		}
		stroke, ok := s.queue.pop()
		if ok && stroke == yield {
			s.yielding = len(typed.strokes) > 0
			if s.yielding {
				break
			}
			return Act{}, ErrYield
		}
		if ok {
			if act, whole := typed.add(stroke); whole {
				return act, nil
			}
			continue
		}
		var pause <-chan time.Time
		if len(typed.strokes) > 0 && p.output.drawing() {
			pause = time.After(thinking)
		}
		select {
		case <-s.queue.arrived:
		case <-j.done:
		case <-pause:
			return typed.finish(""), nil
		case <-ctx.Done():
			if len(typed.strokes) == 0 {
				return Act{}, ctx.Err()
			}
			return typed.finish(""), nil
		}
	}
	return typed.finish(""), nil
}

// awaitReader holds back the next key until the program asks for it, and reports
// whether the job still runs. What is typed after a program's last key belongs
// to the prompt.
func (s *Seat) awaitReader(ctx context.Context, p *process, j *job) bool {
	for start := time.Now(); s.deaf != j && ctx.Err() == nil && !p.listening(); {
		if s.queue.has(isSignal) || closesWithin(j.done, time.Millisecond) {
			break
		}
		if time.Since(start) > typingLimit {
			s.deaf = j
		}
	}
	return !isClosed(j.done)
}

// Observe runs an act's command, if it has one, and streams what comes of the
// act to out, as [Shell.Run] does. It has no timeout. It comes back early if
// the person has keys for the program, or if ctx ends, which interrupts nothing.
func (s *Seat) Observe(ctx context.Context, act Act, out io.Writer) (Report, error) {
	release, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(release)
		s.awaitImpatience(ctx, done)
	}()
	defer func() { close(done); <-release }()
	w := watch{timeout: math.MaxInt64, release: release}
	if act.Command != "" {
		o := order{script: act.Command, person: true}
		if act.Paging != nil {
			o.instead = act.Paging.script
		}
		return s.shell.run(context.WithoutCancel(ctx), o, w, out)
	}
	return s.shell.wait(context.WithoutCancel(ctx), w, out)
}

// awaitImpatience returns when keys should reach the program though it has not
// asked for them. Other keys are typed ahead, for whatever reads next.
func (s *Seat) awaitImpatience(ctx context.Context, done <-chan struct{}) {
	for held := time.Duration(0); !s.yielding; {
		var later <-chan time.Time
		if !s.queue.empty() {
			p := s.shell.current()
			if p != nil && s.impatient(p, held) {
				return
			}
			later = time.After(glance)
		}
		select {
		case <-s.queue.arrived:
		case <-later:
			held += glance
		case <-ctx.Done():
			return
		case <-done:
			return
		}
	}
}

func (s *Seat) impatient(p *process, held time.Duration) bool {
	j := p.running()
	switch {
	case j == nil || j.internal || !isClosed(j.begun):
		return false
	case p.output.drawing():
		return true
	case held < hold:
		return false
	case !p.tty.modes().canonical:
		return true
	}
	doing := groupActivity(p.tty.foreground(), p.tty.device)
	return doing.reading || doing.hidden ||
		s.queue.skipTo(func(stroke string) bool { return isSignal(stroke) || stroke == yield })
}
