// Package harness runs an agent: the loop, the gates that may stop or change
// a step, and the verbs with which a person steers, edits and rewinds it.
//
// [Open] starts a [Session] on a log. Front ends call its verbs and draw what
// [Session.Watch] reports; the harness knows nothing else of them. The loop is
// in loop.go.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"retake/internal/checkpoint"
	"retake/internal/compress"
	"retake/internal/llm"
	"retake/internal/window"
	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// A Session is one agent at work on one branch of a log. Its methods are safe
// for concurrent use.
type Session struct {
	options   Options
	log       *recordings.Log
	origin    recordings.Session
	terminals *pty.Terminals
	shell     pty.Options
	files     tools.Files
	tools     []tools.Tool
	gates     []Gate
	secrets   secrets
	frames    frames
	person    person

	// One piece of work runs at a time, and it alone uses these.
	timeline          *recordings.Timeline
	window            window.Window
	settings          recordings.Settings // wanted; the timeline has those in force
	compactor         compress.Compactor
	snapshots         snapshots
	scale             float64       // real tokens for each estimated one
	replaces          recordings.ID // the step that the next one is a retry of
	edited            string        // the id of the call that a person last rewrote
	stepping          bool          // the last step is under way, so its checkpoint is yet to come
	rules             rules
	logged            *recordings.Settings // those in force, once they are known to be the wanted ones
	warnings          []string             // for the next turn to log
	probed, warnedCut bool
	warnedCost        bool

	verbs      sync.Mutex // held by a verb that starts or halts work
	leaving    sync.Mutex
	background sync.WaitGroup
	life       context.Context // ends at Close
	end        context.CancelFunc

	mu             sync.Mutex // guards the rest, and orders what the watcher gets
	model          Model
	status         Status
	watch, watcher func(Update)
	readers        []*Subscription
	work           *work
	deferred       []func(context.Context) error // to run between steps
	attached       []*recordings.Event           // logged, but not yet in the timeline
	answers        chan Answer
	stops          []breakpoint
	pace           pace
	outcome        recordings.Outcome
	failure        error
}

// Open readies a session on a new or resumed log. It starts no shell and asks
// no model until there is work. The caller closes the session, then the log.
func Open(log *recordings.Log, o Options) (*Session, error) {
	rec := log.Snapshot()
	o.Workspace = cmp.Or(o.Workspace, rec.Session().Workspace)
	o.Branch, o.Mode = cmp.Or(o.Branch, rec.Head()), cmp.Or(o.Mode, ModeAsk)
	if rec.Tip(o.Branch) == nil {
		return nil, fmt.Errorf("session %s has no branch %q", log.ID(), o.Branch)
	}
	s := &Session{
		options: o, log: log, origin: rec.Session(), model: o.Model, scale: 1,
		status: Status{Workspace: o.Workspace, Activity: Idle, Mode: o.Mode, Cost: costOf(rec.Events...)},
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.frames.session, s.watch = s, s.post
	s.snapshots.session = s
	s.equip()
	if o.Store != "" {
		s.snapshots.store = checkpoint.Store{Dir: o.Store}
		s.snapshots.workspace = s.snapshots.store.Workspace(o.Workspace)
	}
	s.follow(rec.Timeline(o.Branch))
	if err := errors.Join(s.rules.parse(o.Allow, o.Deny), s.Break(o.Break...), s.configure(o.Settings), s.snapshots.restoreShell(s.snapshots.latest)); err != nil {
		return nil, err
	}
	s.recover(rec)
	s.rest()
	return s, nil
}

// equip makes the shell, the tools and the gates.
func (s *Session) equip() {
	o := s.options
	s.shell = o.Shell
	s.shell.Dir, s.shell.Env, s.shell.Tap = o.Workspace, s.secrets.environment(o.Shell.Env, o.Secrets), s.frames.tap
	s.files = tools.Files{Root: o.Workspace, Dir: func() string { return s.terminals.Dir() }}
	if o.Confine != nil {
		o.Confine(&s.shell, &s.files)
	}
	s.secrets.watch(&s.shell, s.files)
	s.terminals = pty.NewTerminals(s.shell)
	s.tools = append([]tools.Tool{
		tools.Shell(s.terminals), tools.Keys(s.terminals),
		tools.Read(s.files), tools.Write(s.files), tools.Edit(s.files), tools.Recall(s.stepNumbered, s.log.Open),
	}, o.Tools...)
	if o.WrapTool != nil {
		for i, tool := range s.tools {
			s.tools[i] = o.WrapTool(tool)
		}
	}
	s.gates = append(append([]Gate{denial{s}}, o.Gates...), wellFormed{s}, passwordOffer{s}, approval{s}, breakpoints{s}, allRefused{s})
}

// follow makes t the branch that the session extends.
func (s *Session) follow(t *recordings.Timeline) {
	s.timeline, s.replaces = t, 0
	s.compactor = compress.Compactor{}
	s.snapshots.latest = t.LastKnown()
	s.set(func(status *Status) {
		s.outcome, s.failure = recordings.Outcome{}, nil
		status.Branch = t.Branch
	})
}

// trusted reports whether the commands and the shell states in the log are the user's own, or have their consent.
func (s *Session) trusted() bool { return s.origin.Imported == "" || s.options.TrustImport }

// ID returns the session's id.
func (s *Session) ID() string { return s.log.ID() }

// Workspace returns the folder that the session works in. After a move or an
// import, that is not the one that its log names.
func (s *Session) Workspace() string { return s.options.Workspace }

// Resize sets the size of the session's terminals.
func (s *Session) Resize(cols, rows int) { s.terminals.Resize(cols, rows) }

// Close interrupts any work, waits for the last checkpoint and ends the shells.
// Queued messages go into the log, for the model to get after a resume.
func (s *Session) Close() error {
	s.Interrupt() // first, since a verb may be waiting for the work
	s.verbs.Lock()
	defer s.verbs.Unlock()
	if s.life.Err() != nil {
		return nil
	}
	s.halt(context.Canceled)
	s.end()
	s.background.Wait()
	err := errors.Join(s.snapshots.settle(), s.deliver(), s.terminals.Close(), s.snapshots.close())
	s.frames.close()
	s.set(func(*Status) {
		for _, sub := range s.readers {
			sub.End()
		}
	})
	return errors.Join(err, s.log.Sync())
}

// These are the types of a custom model.
type (
	// A Model answers requests, and is safe for concurrent use. Its one method is
	//
	//	Complete(ctx context.Context, req Request, watch func(Delta)) (*recordings.Reply, error)
	//
	// which returns a whole reply, and reports progress to watch if that is not nil.
	Model = llm.Model
	// A Request is all that a model is asked with: Settings, with the prompt and
	// the tools; Messages; and Step, the number that the reply will have, or 0 for
	// a side request such as a summary. A message has a Role ("user", "assistant"
	// or "tool"), Content, Thought, Calls, and the CallID that a tool answers.
	Request = llm.Request
	// A Delta is a piece of a reply as it arrives: some Thought or Text, the Tool
	// that a call has begun to name, or, as Retry, why the reply starts over.
	Delta = llm.Delta
)
