package wrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"sync"

	"retake/internal/llm"
	"retake/internal/secrets/redact"
	"retake/recordings"
)

// A Past is the part of a recording that an agent is to go through again.
type Past struct {
	Recording *recordings.Recording
	Timeline  *recordings.Timeline
	Through   int // the last step that is answered from it
	// Offline ends the run there, where it would go live. It also makes a change
	// to the agent's model, prompt or tools a divergence.
	Offline bool
}

// Check says why a past cannot be played, or returns nil.
func (p Past) Check() error {
	for _, step := range p.Timeline.Steps[1 : p.Through+1] {
		if step.Reply.Request == nil {
			return fmt.Errorf("step %d was not recorded by retake wrap, so no agent can be taken through it", step.N)
		}
		for _, action := range step.Actions {
			masks := redact.Masks(string(action.Call.Args))
			if len(masks) > 0 && !p.Offline { // the mask would end up in real files
				return fmt.Errorf("step %d has %s in place of a secret, so it cannot run again; go live before it, with --at %d", step.N, masks[0], step.N-1)
			}
		}
	}
	return nil
}

// Steps yields those that are played, and then those of their sub-agents.
func (p Past) Steps() iter.Seq[*recordings.Step] {
	steps := p.script().steps[1:]
	for _, child := range p.script().children() {
		steps = slices.Concat(steps, child.steps[1:])
	}
	return slices.Values(steps)
}

func (p Past) script() *script {
	return &script{rec: p.Recording, steps: p.Timeline.Steps[:p.Through+1]}
}

// A Replay answers an agent's first requests from a recording. They are logged
// as any others, with the results and files that they have now, but cost nothing.
type Replay struct {
	Past
	move Move // from the recording's workspace to the one that this run's log speaks of

	mu       sync.Mutex
	matcher  matcher
	renames  renames
	main     *script
	scripts  map[*thread]*script
	children []*script // those that no thread has taken
	asides   []aside
	live     bool
	warned   bool
	diverged *Divergence
	stop     context.CancelCauseFunc // ends the agent
	typist   *typist
}

// errPlayed ends an agent that has nothing more to be told.
var errPlayed = errors.New("the recording ends here")

// NewReplay readies one run through a past, in a workspace that may not be the recorded one.
func NewReplay(p Past, workspace string, differ Differ) *Replay {
	r := &Replay{Past: p, scripts: map[*thread]*script{}, renames: renames{}, stop: func(error) {}}
	r.matcher = matcher{differ: differ, strict: p.Offline, alike: map[[2]string]bool{}}
	r.main = p.script()
	r.children, r.asides = r.main.children(), r.main.asides()
	for _, child := range r.children {
		r.asides = append(r.asides, child.asides()...)
	}
	origin := p.Recording.Session().Workspace
	if len(origin) > 1 && origin != workspace {
		r.move = Move{Original: []string{origin}, Copy: workspace}
	}
	return r
}

// serve fits a replay and its proxy's options to each other.
func (r *Replay) serve(o *Options) {
	r.matcher.agent = o.Agent
	if r.Offline {
		o.Source, o.Upstreams.given = nowhere{}, true
	}
}

// run ends the agent at a divergence, and offline also where the recording ends.
func (r *Replay) run(ctx context.Context, p *Proxy, c Command) (status int, err error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if r.Offline {
		c.Env = slices.Concat(c.Env, missingKeys(c.Env))
	}
	c.typist = newTypist(running, c.Args)
	r.mu.Lock()
	r.stop, r.typist = stop, c.typist
	r.prompt()
	r.mu.Unlock()
	status, err = p.run(running, c)

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.diverged != nil:
		return status, r.diverged
	case errors.Is(context.Cause(running), errPlayed):
		return 0, nil
	case err == nil && ctx.Err() == nil && r.main.played < r.Through:
		return status, &Divergence{Step: r.main.played + 1, What: fmt.Sprintf("was never asked for: the agent exited with status %d", status)}
	}
	return status, err
}

// missingKeys stands in for the keys without which an SDK does not start.
func missingKeys(env []string) (keys []string) {
	for _, names := range [][]string{{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, {"OPENAI_API_KEY"}} {
		set := slices.ContainsFunc(env, func(entry string) bool {
			name, value, _ := strings.Cut(entry, "=")
			return value != "" && slices.Contains(names, name)
		})
		if !set {
			keys = append(keys, names[0]+"=retake-offline-needs-no-key")
		}
	}
	return keys
}

// nowhere is the source of an offline run.
type nowhere struct{}

func (nowhere) Answer(r *Request) (*http.Response, error) {
	const body = `{"type":"error","error":{"type":"not_found_error","message":"retake wrap: offline, and the recording has no such request"}}`
	return &http.Response{
		StatusCode: http.StatusNotFound, Header: http.Header{"Content-Type": {"application/json"}},
		ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)), Request: r.HTTP,
	}, nil
}

// script returns what a thread plays, or nil if it is live. A sub-agent takes the
// recorded one that opened alike. The caller holds r.mu.
func (r *Replay) script(x *exchange) *script {
	if x.thread == x.proxy.main {
		return r.main
	}
	s, known := r.scripts[x.thread]
	if known || r.live || len(r.children) == 0 {
		return s
	}
	at := max(0, slices.IndexFunc(r.children, func(child *script) bool { // if none does, the first shows how it differs
		step, parts := child.next()
		return step != nil && r.matcher.request(child, 1, readStored(step.Reply, parts), x.read.Request) == nil
	}))
	s = r.children[at]
	r.scripts[x.thread], r.children = s, slices.Delete(r.children, at, at+1)
	return s
}

// recall compares a request's results with the recording's, and returns the
// step that they belong to and the one that comes next. Either may be nil.
func (r *Replay) recall(x *exchange, results []recordings.Result) (last, next *recordings.Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.script(x)
	if s == nil || s.over {
		return nil, nil
	}
	r.diverge(s, r.matcher.results(s, results))
	r.renames.learn(s.steps[s.played], results)
	next, _ = s.next()
	return s.steps[s.played], next
}

func (r *Replay) diverge(s *script, d *Divergence) {
	if d != nil && r.diverged == nil {
		d.Child, r.diverged = s.child, d
	}
}

// play returns the step that answers a request, and its reply. With no step and no error, the request goes live.
func (r *Replay) play(x *exchange, request llm.Request) (*recordings.Step, recordings.Reply, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := cmp.Or(r.script(x), &script{steps: r.main.steps[:1], child: "that the recording lacks"})
	step, parts := s.next()
	if step != nil {
		recorded := readStored(step.Reply, parts)
		if step.N > 1 || step.Event.Replaces != 0 { // a person may have chosen another model by then
			recorded.Settings.Model = request.Settings.Model
		}
		r.diverge(s, r.matcher.request(s, step.N, recorded, request))
		r.warn(x, recorded.Settings, request.Settings)
	}
	whole := s != r.main || r.Through == r.Timeline.Last().N
	if step == nil && r.Offline && whole && !s.cutShort() {
		r.diverge(s, &Divergence{Step: s.played + 1, What: "is not in the recording, but the agent asked for it", Diff: lastWords(request)})
	}
	switch {
	case r.diverged != nil:
		r.stop(r.diverged)
		return nil, recordings.Reply{}, r.diverged
	case step == nil && r.Offline:
		r.stop(errPlayed)
		return nil, recordings.Reply{}, errPlayed
	case step == nil:
		r.goLive(x, s)
		return nil, recordings.Reply{}, nil
	}
	s.played, s.parts = step.N, parts
	if s == r.main {
		r.prompt()
	}
	return step, r.move.forth(r.renames.apply(s.reply(step))), nil
}

func (r *Replay) goLive(x *exchange, s *script) {
	if s == r.main && !s.over && s.played > 0 {
		x.thread.notify(recordings.LevelInfo, "the steps up to %d were replayed from branch %s; from here the model is live", s.played, r.Timeline.Branch)
	}
	s.over, r.live = true, r.live || s == r.main
}

// warn says once that the agent has changed, which may be why the person went back.
func (r *Replay) warn(x *exchange, recorded, now *recordings.Settings) {
	if r.warned || r.Offline {
		return
	}
	if what, _ := r.matcher.settings(recorded, now); what != "" {
		r.warned = true
		x.thread.notify(recordings.LevelWarning, "the agent has changed its %s since the recording", what)
	}
}

// prompt has the typist do what the person did before the next step.
func (r *Replay) prompt() {
	if r.typist == nil {
		return
	}
	last := r.main.steps[r.main.played]
	next, _ := r.main.next()
	switch {
	case next != nil:
		r.typist.expect(next.Messages(), len(last.Actions) > 0)
	case r.Offline && len(last.Actions) == 0:
		r.typist.whenIdle(func() { r.stop(errPlayed) })
	default:
		r.typist.expect(nil, false)
	}
}

// aside returns the recorded reply to a request that is no step, or nil.
func (r *Replay) aside(line Line, request llm.Request) *recordings.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.asides, func(a aside) bool {
		return a.Kind == string(line) && r.matcher.diff("", a.asked, lastWords(request)) == ""
	})
	if at < 0 || r.live {
		return nil
	}
	reply := free(*r.asides[at].Reply)
	r.asides = slices.Delete(r.asides, at, at+1)
	return &reply
}
