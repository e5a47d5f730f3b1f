package wrap

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"retake/harness"
	"retake/internal/llm"
	"retake/recordings"
)

// slow accepts a request at once, and takes half an hour over its reply.
type slow struct{}

func (slow) Answer(r *Request) (*http.Response, error) {
	read, err := r.Read()
	answer := llm.Answer{Reply: &recordings.Reply{Text: "Done."}, ID: "a"}
	body, w := io.Pipe()
	time.AfterFunc(30*time.Minute, func() {
		defer w.Close()
		if !read.Streamed {
			_, _ = w.Write(r.Wire.WholeReply(answer))
			return
		}
		for _, event := range r.Wire.StreamedReply(answer) {
			_, _ = event.WriteTo(w)
		}
	})
	return &http.Response{StatusCode: http.StatusOK, Body: body, ContentLength: -1}, err
}

// A listener is an agent's end, which notes its longest wait.
type listener struct {
	*httptest.ResponseRecorder
	heard   time.Time
	longest time.Duration
}

func (l *listener) Flush() { l.heard, l.longest = time.Now(), max(l.longest, time.Since(l.heard)) }

// The clock is synctest's, which stands still for a socket, so this calls the handler itself.
func TestAReplyIsHeldForAnHour(t *testing.T) {
	for path, field := range map[string]string{"anthropic/v1/messages": "messages", "openai/v1/chat/completions": "messages", "openai/v1/responses": "input"} {
		for _, streamed := range []bool{false, true} {
			body := fmt.Sprintf(`{"model":"m","stream":%v,%q:[{"role":"user","content":"go"}]}`, streamed, field)
			synctest.Test(t, func(t *testing.T) { holdForAnHour(t, path, body) })
		}
	}
}

func holdForAnHour(t *testing.T, path, body string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	workspace := t.TempDir()
	log, err := recordings.Store{Dir: t.TempDir()}.Create(recordings.Session{Workspace: workspace})
	must(err)
	defer log.Close()
	s, err := harness.Open(log, harness.Options{Workspace: workspace, Mode: harness.ModeAuto, Unattended: true, WaitForPerson: true, Break: []string{"step:1"}})
	must(err)
	defer s.Close()
	p := &Proxy{Options: Options{Source: slow{}, Heartbeat: heartbeat}, secret: "s"}
	p.main = newThread(p, s.Drive())
	p.Upstreams, err = FindUpstreams("http://127.0.0.1:1", nil)
	must(err)

	agent := &listener{ResponseRecorder: httptest.NewRecorder(), heard: time.Now()}
	go p.ServeHTTP(agent, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/s/"+path, strings.NewReader(body)))
	time.Sleep(90 * time.Minute)
	q := s.Status().Question
	if q == nil {
		t.Fatalf("%s is not held", body)
	}
	_, err = s.Do(t.Context(), harness.Answer{Question: q.ID, Decision: recordings.Pass})
	must(err)
	synctest.Wait()
	reply, err := llm.ReadReply(llm.WireAt(path), bytes.NewReader(agent.Body.Bytes()), 0, func(llm.Delta) {})
	must(err)
	if reply.Text != "Done." || agent.longest > 2*heartbeat {
		t.Errorf("%s got %q, with a silence of %v", body, reply.Text, agent.longest)
	}
}
