// Package acp lets an editor drive sessions by the Agent Client Protocol. It is
// a front end like the interface: it sends verbs, and passes on updates.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/release"
	"retake/internal/view/words"
	"retake/recordings"
)

// Options say where sessions come from.
type Options struct {
	Store recordings.Store
	// Open resumes a stored session in a folder, or starts one if the id is empty.
	// The servers are the editor's, beside those of the settings.
	Open func(ctx context.Context, id, dir string, servers map[string]agent.Server) (*agent.Agent, error)
}

// Serve answers an editor until it leaves or ctx ends, and then closes its sessions.
func Serve(ctx context.Context, in io.Reader, out io.Writer, o Options) (err error) {
	s := &server{Options: o, life: ctx, out: &tripwire{Writer: out, waiting: map[string]func(){}}, sessions: map[sdk.SessionId]*session{}}
	s.mu.Lock() // a request may come before the connection is set
	s.editor = sdk.NewAgentSideConnection(s, s.out, in)
	s.mu.Unlock()
	select {
	case <-s.editor.Done():
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.sessions {
		err = errors.Join(err, open.agent.Close())
	}
	s.sessions = nil
	return err
}

// A server has a method for each request of the protocol.
type server struct {
	Options
	life   context.Context // a session outlives the request that opens it
	out    *tripwire
	editor *sdk.AgentSideConnection

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session // nil once the editor has left
}

// The protocol's error codes.
const (
	codeNotFound  = -32002
	codeBadParams = -32602
	codeFailed    = -32603
)

// refusal puts the cause in the message, which is all that some editors show.
func refusal(code int, err error) error {
	if err == nil {
		return nil
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}

func (*server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "retake", Version: release.Version()},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true, Image: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (s *server) NewSession(_ context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	opened, err := s.open("", r.Cwd, r.McpServers)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	// An editor drops the updates of a session that it has not yet heard of.
	s.out.after(string(opened.id), opened.follow)
	return sdk.NewSessionResponse{SessionId: opened.id, Modes: opened.modes()}, nil
}

func (s *server) LoadSession(_ context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	opened, err := s.reopen(r.SessionId, r.Cwd, r.McpServers)
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	opened.replay()
	go opened.follow()
	return sdk.LoadSessionResponse{Modes: opened.modes()}, nil
}

func (s *server) ResumeSession(_ context.Context, r sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	opened, err := s.reopen(r.SessionId, r.Cwd, r.McpServers)
	if err != nil {
		return sdk.ResumeSessionResponse{}, err
	}
	go opened.follow()
	return sdk.ResumeSessionResponse{Modes: opened.modes()}, nil
}

func (s *server) reopen(id sdk.SessionId, dir string, servers []sdk.McpServer) (*session, error) {
	found, err := s.Store.Find(string(id))
	if err != nil || found != string(id) {
		return nil, refusal(codeNotFound, fmt.Errorf("there is no session %q; retake ls lists them", id))
	}
	if err := s.close(id); err != nil {
		return nil, err
	}
	return s.open(found, dir, servers)
}

func (s *server) open(id, dir string, listed []sdk.McpServer) (*session, error) {
	if !filepath.IsAbs(dir) {
		return nil, refusal(codeBadParams, fmt.Errorf("cwd must be an absolute path, and is %q", dir))
	}
	servers, warnings := serversOf(listed)
	a, err := s.Open(s.life, id, dir, servers)
	if err != nil {
		return nil, refusal(codeFailed, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	opened, err := newSession(s.life, s.editor, a, warnings)
	if err != nil || s.sessions == nil {
		return nil, refusal(codeFailed, errors.Join(harness.ErrClosed, a.Close()))
	}
	s.sessions[opened.id] = opened
	return opened, nil
}

func serversOf(listed []sdk.McpServer) (servers map[string]agent.Server, warnings []string) {
	servers = map[string]agent.Server{}
	for _, given := range listed {
		switch {
		case given.Stdio != nil:
			env := map[string]string{}
			for _, variable := range given.Stdio.Env {
				env[variable.Name] = variable.Value
			}
			servers[given.Stdio.Name] = agent.Server{Command: given.Stdio.Command, Args: given.Stdio.Args, Env: env}
		case given.Http != nil:
			headers := map[string]string{}
			for _, header := range given.Http.Headers {
				headers[header.Name] = header.Value
			}
			servers[given.Http.Name] = agent.Server{URL: given.Http.Url, Headers: headers}
		default:
			warnings = append(warnings, "leaving out one of the editor's MCP servers: retake speaks only stdio and http")
		}
	}
	return servers, warnings
}

func (s *server) close(id sdk.SessionId) error {
	s.mu.Lock()
	open := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if open == nil {
		return nil
	}
	return refusal(codeFailed, open.agent.Close())
}

func (s *server) CloseSession(_ context.Context, r sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, s.close(r.SessionId)
}

func (s *server) ListSessions(_ context.Context, r sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	infos, err := s.Store.List()
	var dir, shown string
	if r.Cwd != nil {
		shown = *r.Cwd
		dir, _ = filepath.EvalSymlinks(shown)
	}
	listed := []sdk.SessionInfo{}
	for _, info := range infos {
		if r.Cwd == nil {
			dir, shown = info.Workspace, info.Workspace
		}
		if info.Workspace == dir && filepath.IsAbs(dir) {
			listed = append(listed, sdk.SessionInfo{
				SessionId: sdk.SessionId(info.ID), Cwd: shown, Title: new(words.Line(info.Title(), titleLength)), UpdatedAt: new(info.Updated.Format(time.RFC3339)),
			})
		}
	}
	return sdk.ListSessionsResponse{Sessions: listed}, refusal(codeFailed, err)
}

func (s *server) find(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[id] == nil {
		return nil, refusal(codeNotFound, fmt.Errorf("session %q is not open; load it first", id))
	}
	return s.sessions[id], nil
}

func (s *server) do(ctx context.Context, id sdk.SessionId, verb harness.Verb) error {
	open, err := s.find(id)
	if err != nil {
		return err
	}
	_, err = open.client.Do(ctx, verb)
	return refusal(codeBadParams, err)
}

func (s *server) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	open, err := s.find(r.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	reason, err := open.prompt(ctx, r.Prompt)
	return sdk.PromptResponse{StopReason: reason}, err
}

func (s *server) Cancel(ctx context.Context, r sdk.CancelNotification) error {
	return s.do(ctx, r.SessionId, harness.Interrupt{})
}

func (s *server) SetSessionMode(ctx context.Context, r sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	return sdk.SetSessionModeResponse{}, s.do(ctx, r.SessionId, harness.SetMode{Mode: harness.Mode(r.ModeId)})
}

// The library wants a method even for the requests that Initialize does not offer.

func (*server) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (*server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*server) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (*server) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}
