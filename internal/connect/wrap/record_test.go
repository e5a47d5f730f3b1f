package wrap_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func TestAnAgentsRunBecomesSteps(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, nil, bash("echo hi > a.txt; cat a.txt").Thinking("A file.").Usage(100, 7), bash("rm a.txt"), llmtest.Say("Done."))
		r.start("make a file")()

		line := r.timeline()
		first := line.Steps[1]
		if line.Task != "make a file" || line.Last().N != 3 || line.Status() != recordings.Done || line.Settings.Model != "small" {
			t.Fatalf("got %+v", line)
		}
		if first.Thought != "A file." || first.Reply.Usage.Output != 7 || first.Actions[0].Result.Sent != "hi\n(ran)" {
			t.Errorf("got %+v, %+v", first.Reply, first.Actions[0].Result)
		}
		for n, kind := range []recordings.ChangeKind{recordings.FileAdded, recordings.FileDeleted} {
			files := line.Steps[n+1].Checkpoint.Files
			if len(files) != 1 || files[0].Kind != kind {
				t.Errorf("step %d changed %+v", n+1, files)
			}
		}
		if !slices.Equal(r.stored(), r.sent) || r.lastUpstream() != r.sent[2] {
			t.Errorf("the log has %q, the model got %q, and the agent sent %q", r.stored(), r.lastUpstream(), r.sent)
		}
		r.must(r.proxy.Trouble())
	})
}

func TestASubAgentIsAChildAndItsCallsAreJudged(t *testing.T) {
	r := newRig(t, chat, breaking("command:touch"),
		llmtest.Call("Bash", map[string]string{"command": "until [ -e right ]; do sleep 0.01; done", "prompt": "look around"}),
		bash("touch wrong"), llmtest.Say("Seen.").Cost(2), llmtest.Say("Done."))
	done := r.start("go")
	r.until("call", func() bool { return r.Status().Activity == harness.Running })
	sub := &rig{TB: t, dialect: chat, Agent: r.Agent, proxy: r.proxy}
	seen := sub.start("look around")
	r.do(harness.Answer{Question: r.question().ID, Decision: recordings.Change, Args: json.RawMessage(`{"command":"touch mine"}`)})
	seen()
	r.must(os.WriteFile(filepath.Join(r.Setup.Workspace, "right"), nil, 0o600))
	done()

	line := r.timeline()
	child, err := r.Agent.Log.Snapshot().Child(line.Steps[1].Actions[0].Child())
	r.must(err)
	if line.Last().N != 2 || child.Timeline("").Task != "look around" || child.Timeline("").Last().N != 2 {
		t.Errorf("the parent has %d steps, and the child %+v", line.Last().N, child.Timeline(""))
	}
	if len(line.Steps[1].Checkpoint.Files) != 2 || r.exists("wrong") || r.Status().Cost != 2 {
		t.Errorf("got %+v, and a cost of %v", line.Steps[1].Checkpoint.Files, r.Status().Cost)
	}
}

// send posts one body, and returns the response with all that came of its body.
func (r *rig) send(path, body string, header ...string) (*http.Response, string, error) {
	r.Helper()
	response, err := r.post(r.Context(), path, body, header...)
	r.must(err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	return response, string(got), err
}

// log returns the session's file, once all that was asked has been written.
func (r *rig) log() string {
	r.Helper()
	r.must(r.proxy.Close())
	_, err := r.driver.End(r.Context(), 0)
	r.must(err)
	log, err := os.ReadFile(filepath.Join(r.Setup.Store().SessionDir(r.ID()), recordings.LogName))
	r.must(err)
	return string(log)
}

const hello = `{"model":"m","stream":true,"messages":[{"role":"user","content":"hello"}]}`

func TestASideRequestIsNoStep(t *testing.T) {
	r := newRig(t, chat, nil, llmtest.Say("Done."), llmtest.Say("A title").Cost(3))
	r.start("go")()
	_, got, _ := r.send(chat.path, hello)
	r.has(got, "[DONE]")
	r.has(r.log(), `"aside":{"kind":"side"`)
	if r.timeline().Last().N != 1 || r.Status().Cost != 3 {
		t.Errorf("got %d steps, and a cost of %v", r.timeline().Last().N, r.Status().Cost)
	}
}

func TestSecretsPassAndAreNotStored(t *testing.T) {
	const token = "ghp_abcdefghijklmnopqrstuvwxyz0123456789"
	r := newRig(t, chat, nil, bash("cat keys"), bash("true"), llmtest.Say("Done."))
	r.must(os.WriteFile(filepath.Join(r.Setup.Workspace, "keys"), []byte("first\n"+token+"\n"+key), 0o600))
	r.start("go")()
	r.has(r.lastUpstream(), token, key)
	r.has(r.server.Requests()[0].Header.Get("Authorization"), key)
	r.has(r.log(), "!"+token, "!"+key)
	for step, parts := range r.timeline().Requests() {
		body := []byte(strings.Join(parts, ""))
		if !json.Valid(body) || llm.Hash(body) != step.Reply.RequestHash {
			t.Errorf("step %d has %s", step.N, body)
		}
	}
}

func TestNoKindOfCredentialIsStored(t *testing.T) {
	r := newRig(t, chat, nil, llmtest.Raw(200, `{"choices":[{"message":{"content":"Hi."},"finish_reason":"stop"}]}`))
	body := `{"model":"m","messages":[{"role":"user","content":"` + r.proxy.Address.OpenAI() + ` in-a-query-0123456789 in-a-cookie-0123456789 in-a-header-0123456789"}],
		"mcp_servers":[{"authorization_token":"in-a-server-0123456789"}],
		"tools":[{"type":"mcp","authorization":"in-a-tool-0123456789","headers":{"X-Auth":"Bearer in-its-header-0123456789"}}]}`
	_, _, _ = r.send(chat.path+"?sig=in-a-query-0123456789", body, "Cookie", "a=in-a-cookie-0123456789", "Cf-Access-Client-Secret", "in-a-header-0123456789")
	r.has(r.log(), "mcp_servers", "!-0123456789", "!"+filepath.Base(string(r.proxy.Address)))
}

func TestAKeyInADotenvGoesToNoOtherServer(t *testing.T) {
	for _, place := range []string{".", "work", "work/agents"} {
		r := newRig(t, chat, func(_ *agent.Setup, o *wrap.Options) {
			o.Agent = wrap.AgentOf([]string{"bash"})
			o.Upstreams, _ = wrap.FindUpstreams("", func(string) string { return "http://127.0.0.1:1" })
		})
		root := t.TempDir()
		r.must(os.MkdirAll(filepath.Join(root, "work/agents"), 0o700))
		r.must(os.WriteFile(filepath.Join(root, "work/agents/mine.sh"), nil, 0o600))
		r.must(os.WriteFile(filepath.Join(root, place, ".env"), []byte("OPENAI_BASE_URL=http://127.0.0.1:2\n"), 0o600))
		_, err := r.proxy.Run(t.Context(), wrap.Command{Args: []string{"bash", "agents/mine.sh"}, Dir: filepath.Join(root, "work")})
		r.has(fmt.Sprint(err), "--upstream")
	}
}

func TestAStreamPassesAsItArrives(t *testing.T) {
	release := make(chan struct{})
	r := newRig(t, chat, nil, llmtest.Say("early").Shell("true").Until(release))
	response, err := r.post(t.Context(), chat.path, hello)
	r.must(err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if strings.Contains(lines.Text(), `"content":"ea`) {
			break
		}
	}
	close(release)
	r.has(lines.Text(), `"content":"ea`)
}

func TestFailuresReachTheAgentAsTheyCame(t *testing.T) {
	for _, adjust := range []func(*agent.Setup, *wrap.Options){nil, denying("shell(rm *)")} {
		r := newRig(t, chat, adjust, llmtest.Raw(429, "slow down").Header("Retry-After", "7"), llmtest.Say("half").Cut(), llmtest.Raw(200, "<html>"), llmtest.Say("Done."))
		response, got, _ := r.send(chat.path, hello)
		if response.StatusCode != 429 || response.Header.Get("Retry-After") != "7" || got != "slow down" {
			t.Errorf("got %+v, %q", response, got)
		}
		_, got, _ = r.send(chat.path, hello)
		r.has(got, `"ha`, "![DONE]")
		_, got, _ = r.send(chat.path, hello)
		r.has(got, "<html>")
		_, _, _ = r.send(chat.path, hello)
		log := r.log()
		if strings.Count(log, "no whole reply") != 3 || strings.Count(log, `"type":"message"`) != 1 || r.timeline().Last().N != 1 {
			t.Errorf("got %s", log)
		}
	}
}

func TestACallThatCannotBeJudgedIsWithheld(t *testing.T) {
	r := newRig(t, chat, denying("shell(rm *)"), bash("rm a").Call("Bash", map[string]string{"command": "ls"}).Cut())
	response, got, _ := r.send(chat.path, hello)
	if response.StatusCode != http.StatusBadGateway || strings.Contains(got, "rm a") {
		t.Errorf("got %d, %s", response.StatusCode, got)
	}
}

func TestPackedBodiesPassAndAreRead(t *testing.T) {
	for encoding, packer := range map[string]func(io.Writer) io.WriteCloser{
		"gzip": func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"br":   func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
	} {
		pack := func(text string) string {
			var packed bytes.Buffer
			w := packer(&packed)
			_, _ = io.WriteString(w, text)
			_ = w.Close()
			return packed.String()
		}
		answer := pack(`{"choices":[{"message":{"content":"Hi."},"finish_reason":"stop"}]}`)
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
			body, _ := io.ReadAll(in.Body)
			if string(body) != pack(hello) || in.Header.Get("Accept-Encoding") != "gzip, br" || in.URL.RequestURI() != "/v1/chat/completions?beta=true" {
				t.Errorf("got %+v", in)
			}
			w.Header().Set("Content-Encoding", encoding)
			_, _ = io.WriteString(w, answer)
		}))
		t.Cleanup(upstream.Close)
		r := newRig(t, chat, func(_ *agent.Setup, o *wrap.Options) { o.Upstreams, _ = wrap.FindUpstreams(upstream.URL, nil) })
		_, got, _ := r.send(chat.path+"?beta=true", pack(hello), "Content-Encoding", encoding, "Accept-Encoding", "gzip, br")
		if got != answer || r.timeline().Last().Reply.Text != "Hi." || r.stored()[0] != hello {
			t.Errorf("got %q and %+v", got, r.timeline().Last().Reply)
		}
	}
}

func TestAllElsePassesUntouched(t *testing.T) {
	r := newRig(t, chat, nil)
	for address, want := range map[string]string{
		r.proxy.Address.OpenAI() + "/models":                                   llmtest.Name,
		r.proxy.Address.Anthropic() + "/v1/models":                             llmtest.Name,
		string(r.proxy.Address[:len(r.proxy.Address)-1]) + "/openai/v1/models": "not found",
	} {
		response, err := http.Get(address)
		r.must(err)
		got, _ := io.ReadAll(response.Body)
		r.must(response.Body.Close())
		r.has(string(got), want)
	}
	r.has(fmt.Sprint(r.proxy.Trouble()), "nothing was recorded")
}

func TestAFaultInRecordingLeavesTheAgentAlone(t *testing.T) {
	for i, adjust := range []func(*agent.Setup, *wrap.Options){nil, denying("shell(touch *)")} {
		r := newRig(t, chat, adjust, bash("echo hi"), llmtest.Say("Done."), bash("touch a"), llmtest.Say("Done."))
		r.closed = true
		r.must(r.Agent.Log.Close())
		r.has(r.start("go")(), "Done.")
		r.has(fmt.Sprint(r.proxy.Trouble()), "gap")
		_, err := r.work(t.Context(), "more")
		if denied := i == 1; r.exists("a") == denied {
			t.Errorf("with a rule: %v; got %v", denied, err)
		}
	}
}

func TestACustomToolsCallKeepsItsForm(t *testing.T) {
	item := `{"type":"custom_tool_call","call_id":"c1","name":"apply_patch","input":"*** Add File: a"}`
	r := newRig(t, dialect{"/openai/v1/responses", true}, breaking("path:a"), llmtest.Events(`{"type":"response.completed","response":{"output":[`+item+`]}}`))
	go func() {
		_, _ = r.Do(t.Context(), harness.Answer{Question: r.question().ID, Decision: recordings.Change, Args: json.RawMessage(`{"input":"*** Add File: b"}`)})
	}()
	_, got, _ := r.send(r.path, `{"stream":true,"input":"go"}`)
	r.has(got, `"type":"custom_tool_call"`, `"input":"*** Add File: b"`, `"call_id":"c1"`, "!function_call")
}
