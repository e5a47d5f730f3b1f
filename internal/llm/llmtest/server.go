// Package llmtest is a scripted model behind a real HTTP server on loopback.
// It speaks each [llm.Wire], by the request's path, and refuses what the real
// servers refuse. [Events] and [Raw] send anything else.
package llmtest

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"retake/internal/llm"
	"retake/recordings"
)

// Name is the model's name.
const Name = "scripted"

// A Server gives its replies in order, then refuses with status 400.
type Server struct {
	URL string // the base URL, ending in /v1

	http        *httptest.Server
	closing     chan struct{}
	close       sync.Once
	connections atomic.Int64
	cache       claudeCache
	gptCache    gptCache
	window      atomic.Int64 // see [Server.Ollama]

	mu       sync.Mutex
	script   []Reply
	requests []Request
}

// New starts a server that stops with the test.
func New(t testing.TB, replies ...Reply) *Server {
	s := Start(replies...)
	t.Cleanup(s.Close)
	return s
}

// Start starts a server that the caller must close.
func Start(replies ...Reply) *Server {
	s := &Server{script: slices.Clone(replies), closing: make(chan struct{})}
	s.cache.expires = map[string]time.Duration{}
	s.gptCache.expires = map[string]time.Duration{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/", s.complete)
	mux.HandleFunc("GET /api/ps", s.loadedModels)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[{"id":%q}]}`, Name)
	})
	s.http = httptest.NewUnstartedServer(mux)
	s.http.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.http.Start()
	s.URL = s.http.URL + "/v1"
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.close.Do(func() {
		close(s.closing)
		s.http.Close()
	})
}

// Model returns a real client of the server.
func (s *Server) Model() *llm.Client { return llm.NewClient(llm.Endpoint{BaseURL: s.URL}) }

// Settings returns the least settings that a request needs.
func (s *Server) Settings() *recordings.Settings {
	return &recordings.Settings{Encoder: llm.EncoderVersion, Model: Name}
}

// Add extends the script.
func (s *Server) Add(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Connections returns how many connections clients have opened.
func (s *Server) Connections() int { return int(s.connections.Load()) }

// Bodies returns the body of each request so far, exactly as it came.
func (s *Server) Bodies() [][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	var bodies [][]byte
	for _, req := range s.requests {
		bodies = append(bodies, req.Body)
	}
	return bodies
}

// Requests returns each request so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var requests []Request
	for _, req := range s.requests {
		requests = append(requests, req.parsed())
	}
	return requests
}

// next records a request and takes its reply from the script, unless the request has a fault.
func (s *Server) next(req *Request, fault error) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	req.N = len(s.requests) + 1
	s.requests = append(s.requests, *req)
	if fault != nil {
		return refusal(fault)
	}
	if len(s.script) == 0 {
		return Error(http.StatusBadRequest, fmt.Sprintf("the script has no reply for request %d", req.N))
	}
	reply := s.script[0]
	switch {
	case reply.times > 1:
		s.script[0].times--
	case reply.times < 0, reply.times == 0 && reply.choose != nil && len(s.script) == 1:
	default:
		s.script = s.script[1:]
	}
	return reply
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	wire := llm.WireAt(r.URL.Path)
	body, err := io.ReadAll(r.Body)
	if wire == nil || err != nil {
		http.NotFound(w, r)
		return
	}
	req := Request{Body: body, Path: r.URL.RequestURI(), Header: r.Header}
	read, streamed, err := wire.ReadRequest(body)
	if err == nil {
		err = check(read)
	}
	var claude *claudeRequest
	var gpt *gptRequest
	var counted int
	window := int(s.window.Load())
	switch {
	case err != nil:
	case read.Settings.API == llm.Messages:
		claude, err = readClaude(req)
	case gptModel.MatchString(read.Settings.Model):
		gpt, err = readGPT(req, read.Settings.API)
	case window > 0:
		counted = cutToFit(&read, window)
	}
	reply := s.next(&req, err)
	for reply.choose != nil {
		reply = reply.choose(req.with(read))
	}
	var answer llm.Answer
	if reply.status == 0 {
		answer = reply.answer(req, read)
	}
	switch {
	case reply.status != 0:
	case claude != nil:
		answer.Opaque = claude.signed(reply)
		s.cache.bill(claude, reply, answer.Usage)
	case gpt != nil:
		s.gptCache.bill(gpt, reply, answer.Usage)
	case counted > 0 && reply.usage == nil:
		answer.Usage.Input = counted
	}
	maps.Copy(w.Header(), reply.header)
	switch {
	case reply.status != 0:
		w.WriteHeader(reply.status)
		fmt.Fprint(w, reply.body)
	case streamed:
		s.stream(w, r, reply, wire.StreamedReply(answer))
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(wire.WholeReply(answer)) // the client may have gone
	}
	if reply.ending == stalled {
		s.wait(w, r, nil)
	}
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request, reply Reply, events []llm.Event) {
	var words, halfCall int // how many events hold the thought and the text, and the start of the last call
	for i, e := range events {
		if e.Shows.Tool != "" {
			halfCall = i + 2
		} else if e.Shows != (llm.Delta{}) {
			words = i + 1
		}
	}
	if reply.ending != whole {
		events = events[:max(words, halfCall)]
	}
	send := func(events []llm.Event) {
		for _, e := range events {
			_, _ = e.WriteTo(w) // the client may have gone
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send(events[:words])
	if reply.release != nil {
		s.wait(w, r, reply.release)
	}
	send(events[words:])
}

func (s *Server) wait(w http.ResponseWriter, r *http.Request, release <-chan struct{}) {
	w.(http.Flusher).Flush()
	select {
	case <-release:
	case <-r.Context().Done():
	case <-s.closing:
	}
}
