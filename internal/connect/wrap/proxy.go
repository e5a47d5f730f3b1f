// Package wrap debugs other agents. A [Proxy] stands between an agent and its
// provider, and tells a session's driver what passes, so that the agent's
// steps are ordinary steps. [Proxy.Run] runs the agent.
//
// What differs between agents is in agents.go, and a [Source] is where answers come from.
package wrap

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"retake/harness"
	"retake/internal/llm"
	"retake/recordings"
)

// Options configure a proxy.
type Options struct {
	Agent     Agent
	Upstreams Upstreams
	Source    Source  // default: [Live]
	Replay    *Replay // answers the first requests, if set
	Move      Move
	Heartbeat time.Duration // between signs of life to an agent that is kept waiting; default: 15 seconds
}

const heartbeat = 15 * time.Second

// A Proxy serves one agent on loopback.
type Proxy struct {
	Options
	Address Address

	secret  string // the first part of each path
	server  *http.Server
	serving sync.WaitGroup
	stop    context.CancelFunc
	main    *thread
	sorter  sorter
	amended atomic.Bool // some thread has amendments

	requests, upgrades atomic.Int64
	fault              atomic.Pointer[error] // the first in recording
}

// Start opens a proxy that records through a driver. The caller closes it.
func Start(driver *harness.Driver, o Options) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	if o.Replay != nil {
		o.Replay.serve(&o)
	}
	if o.Source == nil {
		o.Source = Live()
	}
	if o.Heartbeat == 0 {
		o.Heartbeat = heartbeat
	}
	p := &Proxy{Options: o, secret: rand.Text()}
	p.Address, p.main = Address("http://"+listener.Addr().String()+"/"+p.secret), newThread(p, driver)
	driver.Hide([]string{p.secret}) // an agent that lists its variables shows it
	life, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.server = &http.Server{Handler: p, ErrorLog: quiet, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return life }}
	go p.server.Serve(listener) //nolint:errcheck // it ends with Close
	return p, nil
}

// quiet keeps net/http from writing over the agent's screen.
var quiet = log.New(io.Discard, "", 0)

// Close ends the requests under way, and waits until they are logged.
func (p *Proxy) Close() error {
	p.stop()
	err := p.server.Close()
	p.serving.Wait()
	return err
}

// Trouble says what is missing from the recording, or returns nil.
func (p *Proxy) Trouble() error {
	fault := p.fault.Load()
	switch {
	case fault != nil:
		return fmt.Errorf("the recording has a gap: %w", *fault)
	case p.requests.Load() > 0:
		return nil
	case p.upgrades.Load() > 0:
		return errors.New("nothing was recorded: the agent talks to its model over a WebSocket; set it to use HTTP")
	}
	return errors.New("nothing was recorded: no request for a model came. The agent may use a WebSocket, " +
		"or have a login or a setting that ignores ANTHROPIC_BASE_URL and OPENAI_BASE_URL")
}

// ServeHTTP records what asks a model, and passes on all else.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	p.serving.Add(1)
	defer p.serving.Done()
	path, ours := strings.CutPrefix(in.URL.Path, "/"+p.secret+"/")
	path = withVersion(path)
	target := p.Upstreams.resolve(path, in)
	if !ours || target == nil {
		http.NotFound(w, in)
		return
	}
	r := &Request{Path: "/" + path, Wire: llm.WireAt(path), HTTP: outgoing(in, target)}
	if r.Wire == nil || in.Method != http.MethodPost {
		r.Wire = nil
		p.main.driver.Hide(credentials(r.HTTP))
		p.pass(w, in, r)
		return
	}
	p.requests.Add(1)
	if err := r.readBody(in); err != nil {
		panic(http.ErrAbortHandler) // the agent has gone
	}
	x := &exchange{proxy: p, request: p.Move.back(in.Context(), r), out: &outlet{ResponseWriter: w}}
	x.serve(in.Context())
}

// pass leaves a request and its answer untouched, even a WebSocket.
func (p *Proxy) pass(w http.ResponseWriter, in *http.Request, r *Request) {
	if in.Header.Get("Upgrade") != "" {
		p.upgrades.Add(1)
	}
	reverse := httputil.ReverseProxy{
		Rewrite: func(pr *httputil.ProxyRequest) { pr.Out.URL, pr.Out.Host = r.HTTP.URL, "" },
		Transport: roundTrip(func(out *http.Request) (*http.Response, error) {
			r.HTTP = out
			return p.Source.Answer(r)
		}),
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			(&outlet{ResponseWriter: w}).fail(http.StatusBadGateway, err)
		},
	}
	reverse.ServeHTTP(w, in)
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// gap marks a fault in recording, if there is one.
func (p *Proxy) gap(err error) {
	if err == nil || errors.Is(err, context.Canceled) {
		return
	}
	p.fault.CompareAndSwap(nil, &err)
	p.main.notify(recordings.LevelWarning, "the recording has a gap here: %v", err)
}
