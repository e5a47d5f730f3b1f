package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/config"
	"retake/internal/connect/socket"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

// An editor speaks the wire's JSON itself, so that no library stands on both sides.
type editor struct {
	*testing.T
	model    *llmtest.Server
	setup    agent.Setup
	out      io.Writer
	lines    chan string
	session  string
	requests int
}

func newEditor(t *testing.T, replies ...llmtest.Reply) *editor {
	t.Setenv("HOME", t.TempDir())
	e := &editor{T: t, model: llmtest.New(t, replies...), lines: make(chan string, 1000)}
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	e.setup = agent.Setup{Workspace: dir, Home: agent.Home{Config: t.TempDir(), Data: t.TempDir()}, Settings: config.Default(), Model: e.model.Model()}
	open := func(ctx context.Context, id, _ string, _ map[string]agent.Server) (*agent.Agent, error) {
		if id == "" {
			return e.setup.Start(ctx)
		}
		log, err := e.setup.Store().Resume(id)
		if err != nil {
			return nil, err
		}
		return e.setup.Resume(ctx, log)
	}
	in, toAgent := io.Pipe()
	fromAgent, out := io.Pipe()
	e.out = toAgent
	served := make(chan error)
	go func() { served <- Serve(context.Background(), in, out, Options{Store: e.setup.Store(), Open: open}) }()
	go func() {
		for lines := bufio.NewScanner(fromAgent); lines.Scan(); {
			e.lines <- lines.Text()
		}
	}()
	t.Cleanup(func() {
		toAgent.Close()
		e.ok(<-served)
		out.Close()
	})
	e.call("initialize", `"protocolVersion":1`).gets(`"loadSession":true`)
	var created struct{ Result struct{ SessionID string } }
	e.ok(json.Unmarshal([]byte(e.call("session/new", `"cwd":%q,"mcpServers":[]`, dir).next()), &created))
	e.session = created.Result.SessionID
	e.gets(`"name":"init"`)
	return e
}

func (e *editor) ok(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *editor) call(method, params string, args ...any) *editor {
	e.requests++
	fmt.Fprintf(e.out, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":{"sessionId":%q,%s}}`+"\n", e.requests, method, e.session, fmt.Sprintf(params, args...))
	return e
}

func (e *editor) says(text string) *editor {
	return e.call("session/prompt", `"prompt":[{"type":"text","text":%q}]`, text)
}

func (e *editor) next() string {
	e.Helper()
	select {
	case line := <-e.lines:
		return line
	case <-time.After(time.Minute):
		e.Fatal("the agent has fallen silent")
		return ""
	}
}

// gets returns the next message that has all of these texts.
func (e *editor) gets(texts ...string) string {
	e.Helper()
	for {
		line := e.next()
		e.Log(line)
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			return line
		}
	}
}

func (e *editor) chooses(option string, texts ...string) {
	e.Helper()
	var request struct{ ID json.RawMessage }
	e.ok(json.Unmarshal([]byte(e.gets(append(texts, "session/request_permission")...)), &request))
	fmt.Fprintf(e.out, `{"jsonrpc":"2.0","id":%s,"result":{"outcome":{"outcome":"selected","optionId":%q}}}`+"\n", request.ID, option)
}

func TestAnEditorPlansApprovesAndLoads(t *testing.T) {
	e := newEditor(t, llmtest.Say("1. Mend it\n2. Test it").Thinking("Hm."), llmtest.Call("edit", `{"path":"a.txt","old":"two","new":"2"}`),
		llmtest.Shell("touch b").Saying("[x] 1"), llmtest.Say("[x] 2"))
	file := e.setup.Workspace + "/a.txt"
	e.ok(os.WriteFile(file, []byte("one\ntwo\n"), 0o600))
	e.call("session/set_mode", `"modeId":"plan"`).gets(`"result"`)
	e.call("session/prompt", `"prompt":[{"type":"text","text":"mend"},{"type":"resource","resource":{"uri":"file://%s#L2","text":"unsaved"}}]`, file)
	e.gets("agent_thought_chunk")
	e.chooses("edits", "switch_mode")
	e.gets("current_mode_update", `"edits"`)
	e.gets(`"plan"`, "Mend it", "in_progress")
	e.gets(`"completed"`, `"oldText":"one\ntwo\n"`, `"newText":"one\n2\n"`, `"line":2`, file)
	e.chooses("project", `"execute"`, "touch may change something")
	e.gets(`"stopReason":"end_turn"`)
	if !e.model.Requests()[0].Has("mend @a.txt#L2\n\na.txt#L2\n```\nunsaved\n```") {
		t.Errorf("the model got %+v", e.model.Requests()[0].Messages)
	}
	if saved, _ := os.ReadFile(e.setup.Home.File()); !strings.Contains(string(saved), "shell(touch b)") {
		t.Errorf("the user's settings are %q", saved)
	}
	e.call("session/list", `"cwd":%q`, e.setup.Workspace).gets(e.session, `"title":"mend`)
	e.call("session/load", `"cwd":%q,"mcpServers":[]`, e.setup.Workspace)
	for _, told := range []string{"user_message_chunk", "Hm.", `"type":"diff"`, "[x] 2", `"currentModeId":"ask"`} {
		e.gets(told)
	}
}

func TestACancelEndsOnlyItsTurn(t *testing.T) {
	e := newEditor(t, llmtest.Shell("touch a"), llmtest.Say("Stalling").Stall(), llmtest.Error(400, "no luck"), llmtest.Say("Back."))
	for _, busy := range []string{"session/request_permission", "agent_message_chunk"} {
		e.says("go").gets(busy)
		fmt.Fprintf(e.out, `{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`+"\n", e.session)
		e.gets(`"stopReason":"cancelled"`)
	}
	e.says("again").gets(`"error"`, "no luck")
	e.says("again").gets(`"stopReason":"end_turn"`)
	if _, err := os.Stat(e.setup.Workspace + "/a"); err == nil {
		t.Error("the call ran without an answer")
	}
}

func TestAVisitorAnswersAndRewinds(t *testing.T) {
	e := newEditor(t, llmtest.Shell("touch a"), llmtest.Say("Done."))
	e.says("go").gets("session/request_permission")
	visitor, err := socket.Dial(t.Context(), e.setup.Store(), e.session, "")
	e.ok(err)
	defer visitor.Close()
	sub, err := visitor.Subscribe(t.Context())
	e.ok(err)
	_, err = visitor.Do(t.Context(), harness.Answer{Question: sub.Status.Question.ID, Decision: recordings.Pass})
	e.ok(err)
	e.gets(`"stopReason":"end_turn"`)
	_, err = visitor.Do(t.Context(), harness.Rewind{Target: harness.Target{Step: 1}})
	e.ok(err)
	e.gets("now at step 1")
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	e := newEditor(t)
	e.call("session/new", `"cwd":"here","mcpServers":[]`).gets("cwd must be an absolute path")
	e.call("session/set_mode", `"modeId":"yolo"`).gets("there is no mode")
	e.call("session/prompt", `"prompt":[{"type":"audio","mimeType":"audio/wav","data":""}]`).gets("only text, images and resources")
	e.call("session/prompt", `"prompt":[{"type":"image","mimeType":"image/png","data":"AAAA"}]`).gets(`"error"`, "attached")
	e.session = "../elsewhere"
	e.call("session/load", `"cwd":"/","mcpServers":[]`).gets("there is no session")
	e.says("go").gets("is not open")
}

func FuzzDiffsOf(f *testing.F) {
	f.Add("--- a/a\n+++ b/a\n@@ -1,2 +1 @@\n one\n-two\n\\ No newline\n@@ -9 +8 @@\n-a\n+b\n")
	f.Fuzz(func(t *testing.T, diff string) {
		content, line := diffsOf("/a", diff)
		if len(content) > strings.Count(diff, "\n@@ ") || line != nil && *line < 1 {
			t.Errorf("%q gave %d hunks, from line %v", diff, len(content), line)
		}
	})
}
