package wrap_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/connect/socket"
	"retake/internal/connect/wrap"
	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

const key = "sk-test-0123456789abcdefghij"

// A dialect is one API, streamed or not.
type dialect struct {
	path     string
	streamed bool
}

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	for _, path := range []string{"/anthropic/v1/messages", "/openai/v1/chat/completions", "/openai/v1/responses"} {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprint(path[strings.LastIndex(path, "/")+1:], "/", streamed), func(t *testing.T) { test(t, dialect{path, streamed}) })
		}
	}
}

var chat = dialect{"/openai/v1/chat/completions", true}

// A rig is a small agent behind a proxy, with a scripted model and a person.
type rig struct {
	testing.TB
	dialect
	*agent.Agent
	server *llmtest.Server
	driver *harness.Driver
	proxy  *wrap.Proxy
	person *socket.Client

	items  []json.RawMessage // the agent's own conversation
	sent   []string
	got    bytes.Buffer // the last response
	asked  recordings.ID
	closed bool // the test has broken the log
}

func newRig(t testing.TB, d dialect, adjust func(*agent.Setup, *wrap.Options), replies ...llmtest.Reply) *rig {
	t.Helper()
	r := &rig{TB: t, dialect: d, server: llmtest.New(t, replies...)}
	setup := agent.Setup{Workspace: t.TempDir(), Home: agent.Home{Config: t.TempDir(), Data: t.TempDir()}}
	setup.Settings.Mode, setup.Settings.Guards.Loops = "auto", false
	var o wrap.Options
	var err error
	o.Upstreams, err = wrap.FindUpstreams(r.server.URL, nil)
	r.must(err)
	if adjust != nil {
		adjust(&setup, &o)
	}
	r.Agent, r.driver, err = setup.Wrap(t.Context(), nil)
	r.must(err)
	r.proxy, err = wrap.Start(r.driver, o)
	r.must(err)
	t.Cleanup(func() {
		r.must(r.proxy.Close())
		err := r.Close()
		if !r.closed {
			r.must(err)
		}
	})
	return r
}

func breaking(points ...string) func(*agent.Setup, *wrap.Options) {
	return func(s *agent.Setup, _ *wrap.Options) { s.Settings.Break = points }
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) body() string {
	items, _ := json.Marshal(r.items)
	tool, list := `{"name":"Bash","description":"Runs it.","input_schema":{"type":"object"}}`, `"max_tokens":900, "messages"`
	switch {
	case strings.HasSuffix(r.path, "completions"):
		tool = `{"type":"function","function":{"name":"Bash","parameters":{"type":"object"}}}`
	case strings.HasSuffix(r.path, "responses"):
		tool, list = `{"type":"function","name":"Bash","parameters":{"type":"object"}}`, `"input"`
	}
	return fmt.Sprintf(`{"model": "small", %s: %s, "tools":[%s],"stream":%v,"metadata":{"user_id":"u%d"}}`, list, items, tool, r.streamed, len(r.sent))
}

func (r *rig) post(ctx context.Context, path, body string, header ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(r.proxy.Address)+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	header = append(header, "Authorization", "Bearer "+key, "Anthropic-Version", "2023-06-01", "Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	return http.DefaultClient.Do(request)
}

// work is the agent's loop. It returns its last words.
func (r *rig) work(ctx context.Context, task string) (string, error) {
	wire := llm.WireAt(r.path)
	for r.items = append(r.items, llm.UserItem(task)); ; {
		r.sent = append(r.sent, r.body())
		response, err := r.post(ctx, r.path, r.sent[len(r.sent)-1])
		if err != nil {
			return "", err
		}
		r.got.Reset()
		_, err = io.Copy(&r.got, response.Body)
		_ = response.Body.Close()
		if err != nil || response.StatusCode != http.StatusOK {
			return "", fmt.Errorf("status %d: %s: %w", response.StatusCode, &r.got, err)
		}
		reply, err := llm.ReadReply(wire, bytes.NewReader(r.got.Bytes()), 0, func(llm.Delta) {})
		if err != nil {
			return "", err
		}
		var results []recordings.Result
		for _, call := range reply.Calls {
			bash := exec.CommandContext(ctx, "bash", "-c", call.Arg("command"))
			bash.Dir = r.Setup.Workspace
			output, _ := bash.CombinedOutput()
			results = append(results, recordings.Result{Call: call.ID, State: recordings.Finished, Sent: string(output) + "(ran)"})
		}
		turn := llm.TurnItems(wire, reply, results)
		if len(results) == 0 {
			r.items = append(r.items, turn[0])
			return reply.Text, nil
		}
		r.items = append(r.items, turn...)
	}
}

// start runs the agent beside the test. Its result waits for the agent's last words.
func (r *rig) start(task string) (wait func() string) {
	var said string
	done := make(chan error, 1)
	go func() {
		var err error
		said, err = r.work(r.Context(), task)
		done <- err
	}()
	return func() string {
		r.Helper()
		r.must(<-done)
		return said
	}
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("no %s; the status is %+v", what, r.Status())
		}
	}
}

// question waits for the next one.
func (r *rig) question() (q *harness.Question) {
	r.Helper()
	r.until("question", func() bool {
		q = r.Status().Question
		return q != nil && q.ID != r.asked
	})
	r.asked = q.ID
	return q
}

// do sends a verb as attach does.
func (r *rig) do(verb harness.Verb) harness.Result {
	r.Helper()
	if r.person == nil {
		var err error
		r.person, err = socket.Dial(r.Context(), r.Setup.Store(), r.ID(), "")
		r.must(err)
		r.Cleanup(func() { _ = r.person.Close() })
	}
	result, err := r.person.Do(r.Context(), verb)
	r.must(err)
	return result
}

func (r *rig) timeline() *recordings.Timeline { return r.Agent.Log.Snapshot().Timeline("") }

// lastUpstream returns the newest body that the model got.
func (r *rig) lastUpstream() string {
	bodies := r.server.Bodies()
	return string(bodies[len(bodies)-1])
}

// stored returns the bodies that the log gives back.
func (r *rig) stored() (bodies []string) {
	for _, parts := range r.timeline().Requests() {
		bodies = append(bodies, strings.Join(parts, ""))
	}
	return bodies
}

func bash(command string) llmtest.Reply {
	return llmtest.Call("Bash", map[string]string{"command": command})
}

// has fails unless text has each part, and none of those that start with !.
func (r *rig) has(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		part, lacks := strings.CutPrefix(part, "!")
		if strings.Contains(text, part) == lacks {
			r.Errorf("%q: present is %v in %s", part, lacks, text)
		}
	}
}
