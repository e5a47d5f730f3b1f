package harness

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"retake/recordings"
)

// ErrClosed means that a session has ended.
var ErrClosed = errors.New("the session is closed")

// errPaused, as the cause of a halt, leaves the turn open.
var errPaused = errors.New("paused")

// A job is what a piece of work does.
type job = func(context.Context) error

// A work is the one goroutine that may extend the branch: a turn, a rewind, or
// a person's time at the shell.
type work struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	done     chan struct{}
	err      error
	turn     bool // it takes queued messages
	alone    bool // it takes one given step, and may wait for an answer
	followed bool // it is no turn, but one starts when it ends
	ending   bool // it takes no more messages or deferred verbs
}

// A pace is how far a turn may go before it pauses.
type pace int

const (
	flowing  pace = iota
	oneStep       // may ask the model once
	thisStep      // may finish the step's calls
	noFurther
)

// A worker runs one piece of work at a time. Any goroutine may use it.
type worker struct {
	journal *journal
	turn    job
	tidy    func() Activity // runs as the last piece of work ends

	verbs      sync.Mutex      // held by a verb that starts or halts work
	life       context.Context // ends at close
	end        context.CancelFunc
	background sync.WaitGroup

	mu       sync.Mutex // guards the rest, and the flags of the work
	work     *work
	deferred []job // to run between steps
	pace     pace
	outcome  recordings.Outcome
	failure  error
}

func newWorker(j *journal, turn job, tidy func() Activity) *worker {
	w := &worker{journal: j, turn: turn, tidy: tidy}
	w.life, w.end = context.WithCancel(context.Background())
	return w
}

func (w *worker) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *worker) current() (current *work) {
	w.locked(func() { current = w.work })
	return current
}

// start runs do as the session's work. The caller holds w.verbs and there is
// no other work, or the caller is the work that is ending.
func (w *worker) start(turn bool, do job) *work {
	ctx, cancel := context.WithCancelCause(w.life)
	started := &work{ctx: ctx, cancel: cancel, done: make(chan struct{}), turn: turn}
	w.locked(func() { w.work = started })
	go func() {
		defer close(started.done)
		defer cancel(nil)
		if w.life.Err() != nil {
			started.err = ErrClosed
			w.locked(func() { w.work = nil })
			return
		}
		w.journal.absorb()
		started.err = shielded(func() error { return do(ctx) })
		w.closeDoor()
		started.err = errors.Join(started.err, shielded(func() error { return w.runDeferred(ctx) }))
		if started.followed && ctx.Err() == nil {
			w.journal.status.doing(Thinking)
			w.start(true, w.turn)
		} else {
			w.rest()
		}
	}()
	return started
}

// shielded turns a panic into an error, so that the front end can put the terminal right.
func shielded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("retake hit a bug: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}

// closeDoor keeps any more messages and deferred verbs from joining the work.
func (w *worker) closeDoor() { w.locked(func() { w.work.ending = true }) }

func (w *worker) rest() {
	activity := w.tidy()
	w.locked(func() {
		w.work, w.pace = nil, flowing
		w.journal.status.set(func(status *Status) { status.Activity, status.Question, status.Pausing = activity, nil, false })
	})
}

// halt ends any work and waits for it. The caller holds w.verbs.
func (w *worker) halt(cause error) {
	for current := w.current(); current != nil; current = w.current() {
		current.cancel(cause)
		<-current.done
	}
}

func (w *worker) interrupt() {
	if current := w.current(); current != nil {
		current.cancel(context.Canceled)
	}
}

// exclusively pauses any work, and runs do in its place, until it or ctx ends.
func (w *worker) exclusively(ctx context.Context, do job) error {
	return w.exclusivelyThen(func(work context.Context) error {
		work, cancel := context.WithCancel(work)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		return do(work)
	}, nil)
}

// exclusivelyThen also starts next, if do succeeds, and does not wait for that.
func (w *worker) exclusivelyThen(do, next job) error {
	w.verbs.Lock()
	defer w.verbs.Unlock()
	w.halt(errPaused)
	first := w.start(false, do)
	<-first.done
	if first.err == nil && next != nil {
		w.start(false, next).alone = true
	}
	return first.err
}

// join applies change, under the lock, to work that can still take it.
// Otherwise it returns false once there is no work. The caller holds w.verbs.
func (w *worker) join(change func(*work)) (joined bool) {
	for {
		var current *work
		w.locked(func() {
			current = w.work
			joined = current != nil && !current.ending && current.ctx.Err() == nil
			if joined {
				change(current)
			}
		})
		if current == nil || joined {
			return joined
		}
		<-current.done
	}
}

// postpone has the work under way, if there is any, run do before its next step. The caller holds w.verbs.
func (w *worker) postpone(do job) bool {
	return w.join(func(*work) { w.deferred = append(w.deferred, do) })
}

// between runs do before the next step. With no work under way that is now,
// and its error is returned; a later error becomes a notice.
func (w *worker) between(do job) error {
	w.verbs.Lock()
	if w.postpone(do) {
		w.verbs.Unlock()
		return nil
	}
	started := w.start(false, do)
	w.verbs.Unlock()
	<-started.done
	return started.err
}

func (w *worker) runDeferred(ctx context.Context) error {
	w.journal.absorb()
	var deferred []job
	w.locked(func() { deferred, w.deferred = w.deferred, nil })
	for _, do := range deferred {
		if err := unlessCancelled(do(ctx)); err != nil {
			if err := w.journal.notify(recordings.LevelWarning, "%v", err); err != nil {
				return err
			}
		}
	}
	return nil
}

func unlessCancelled(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// report says how the last turn ended.
func (w *worker) report(outcome recordings.Outcome, failure error) {
	w.locked(func() { w.outcome, w.failure = outcome, failure })
}

func (w *worker) wait(ctx context.Context) (recordings.Outcome, error) {
	for current := w.current(); current != nil; current = w.current() {
		select {
		case <-current.done:
		case <-ctx.Done():
			return recordings.Outcome{}, ctx.Err()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outcome, w.failure
}

// close ends all work for good. It reports whether it was the first to.
func (w *worker) close() bool {
	w.interrupt() // first, since a verb may be waiting for the work
	w.verbs.Lock()
	defer w.verbs.Unlock()
	if w.life.Err() != nil {
		return false
	}
	w.halt(context.Canceled)
	w.end()
	w.background.Wait()
	return true
}
