package wrap_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/llm/llmtest"
)

// These requests are model-written, in the shapes that the agents use.

const someTools = `"tools":[{"type":"function","function":{"name":"Bash"}}],`

func user(text string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, text) }

func ran(call, result string) string {
	return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":%q,"type":"function","function":{"name":"Bash","arguments":"{}"}}]},`+
		`{"role":"tool","tool_call_id":%[1]q,"content":%q}`, call, result)
}

func (r *rig) asks(tools string, header []string, messages ...string) string {
	r.Helper()
	response, err := r.post(r.Context(), chat.path, `{"model":"small",`+tools+`"messages":[`+strings.Join(messages, ",")+`]}`, header...)
	r.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		r.Fatalf("status %d: %s: %v", response.StatusCode, body, err)
	}
	return string(body)
}

func as(name string) func(*agent.Setup, *wrap.Options) {
	return func(_ *agent.Setup, o *wrap.Options) { o.Agent = wrap.AgentOf([]string{name}) }
}

func TestAnAgentsOwnSummaryIsACompaction(t *testing.T) {
	for name, c := range map[string]struct {
		header  []string
		carrier string
	}{
		"claude": {[]string{"X-Claude-Code-Request-Class", "compaction"}, "This session is being continued from another."},
		"codex":  {[]string{"X-Codex-Turn-Metadata", `{"request_kind":"compaction"}`}, "Another language model started it."},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, chat, as(name), bash("make"), llmtest.Say("It fails."), llmtest.Say("Done."))
			r.asks(someTools, nil, user("Build it."))
			r.asks(someTools, c.header, user("Build it."), ran("call_1_0", "Exit code 2\nno rule"), user("Sum up."))
			r.asks(someTools, nil, user("Build it."), user(c.carrier+" It fails."))

			steps := r.timeline().Steps
			result := steps[1].Actions[0].Result
			if len(steps) != 3 || result.ExitCode == nil || *result.ExitCode != 2 {
				t.Fatalf("%d steps, and the first has %+v", len(steps)-1, result)
			}
			before := steps[2].Before
			if len(before) != 1 || before[0].Compaction == nil || before[0].Compaction.Summary.Through != 1 {
				t.Fatalf("before step 2: %+v", before)
			}
			r.has(before[0].Compaction.Summary.Text, "It fails.")
		})
	}
}

func TestATitleThatComesFirstIsNoStep(t *testing.T) {
	for name, header := range map[string][]string{
		"opencode": nil,
		"codex":    {"X-Codex-Turn-Metadata", `{"request_kind":"turn","thread_source":"thread_title"}`},
	} {
		r := newRig(t, chat, as(name), llmtest.Say("A title"), llmtest.Say("Done."))
		r.asks("", header, `{"role":"system","content":"Act as a title generator."}`, user("Build it."))
		r.asks(someTools, nil, user("Build it."))
		last := r.timeline().Last()
		if last.N != 1 || last.Reply.Text != "Done." {
			t.Errorf("%s: step %d says %q", name, last.N, last.Reply.Text)
		}
	}
}

func TestSubAgentsWithOneTaskAreToldApartByTheirIDs(t *testing.T) {
	task := map[string]string{"prompt": "Look."}
	r := newRig(t, chat, as("claude"), llmtest.Call("Agent", task).Call("Agent", task), llmtest.Say("Seen.").Forever())
	r.asks(someTools, nil, user("Build it."))
	for _, id := range []string{"a1", "a2"} {
		r.asks(someTools, []string{"X-Claude-Code-Request-Class", "subagent", "X-Claude-Code-Agent-Id", id}, user("Look."))
	}
	r.asks(someTools, []string{"X-Claude-Code-Request-Class", "auxiliary"}, user("Suggest a next message."))
	last := r.timeline().Last()
	if last.N != 1 || last.Actions[0].Child() != 1 || last.Actions[1].Child() != 2 {
		t.Errorf("step %d has %+v", last.N, last.Actions)
	}
}

func TestAReplayedCallNamesTheIDThatTheAgentGivesNow(t *testing.T) {
	r := newRig(t, chat, nil, bash("serve"), llmtest.Call("write_stdin", `{"session_id":41007}`), llmtest.Say("Done."))
	work := func(r *rig, id string) string {
		r.asks(someTools, nil, user("Serve it."))
		return r.asks(someTools, nil, user("Serve it."), ran("call_1_0", "Still running with session ID "+id))
	}
	work(r, "41007")
	r.has(work(r.again(2, true), "9315"), `:9315}`, "!41007")
}

func TestToolsInAnItemAndCallsInANamespace(t *testing.T) {
	const call = `{"type":"function_call","call_id":"c1","namespace":"team","name":"spawn","arguments":"{}"}`
	const body = `{"model":"small","input":[{"type":"additional_tools","role":"developer","tools":[` +
		`{"type":"namespace","name":"team","tools":[{"type":"function","name":"spawn"}]}]},{"role":"user","content":"Go."}]}`
	ask := func(r *rig) string {
		response, err := r.post(t.Context(), "/openai/v1/responses", body)
		r.must(err)
		defer response.Body.Close()
		said, _ := io.ReadAll(response.Body)
		return string(said)
	}
	r := newRig(t, chat, nil, llmtest.Raw(http.StatusOK, `{"status":"completed","output":[`+call+`]}`))
	ask(r)
	r.has(ask(r.again(1, true)), `"namespace":"team"`)
	tools := r.timeline().Settings.Tools
	if len(tools) != 1 || tools[0].Name != "spawn" {
		t.Errorf("the tools are %+v", tools)
	}
}
