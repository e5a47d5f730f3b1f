package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

// picky is a server that refuses any body for which complain has words, and else gives the replies in turn.
func picky(complain func(body string) string, replies ...llmtest.Reply) llmtest.Reply {
	return llmtest.Func(func(req llmtest.Request) llmtest.Reply {
		if complaint := complain(string(req.Body)); complaint != "" {
			return llmtest.Error(400, complaint)
		}
		reply := replies[0]
		replies = replies[1:]
		return reply
	})
}

func TestAServerThatDemandsReasoningTakesEditsAndAPersonsSteps(t *testing.T) {
	t.Parallel()
	r := auto(t, picky(func(body string) string {
		if strings.Count(body, `"role":"assistant"`) > strings.Count(body, `"reasoning_content":"`) {
			return "Missing reasoning_content field in the assistant message"
		}
		return ""
	}, shell("true").Thinking("first"), say("Done.").Thinking("second"), say("Seen.").Thinking("third"), say("Again.")))
	r.does("go")
	r.do(harness.RunCommand{Command: "echo mine"})
	_, err := r.Wait(t.Context())
	r.ok(err)
	r.does("look")
	r.modelHeard("was the user's own", "echo mine")
	if requests := len(r.server.Bodies()); requests != 3 {
		t.Errorf("a person's step was refused: %d requests", requests)
	}
	r.do(harness.Edit{Step: 1, Part: recordings.PartThought, Text: ""})
	r.does("")
}

func TestSignaturesAndQuirksOutlastAResume(t *testing.T) {
	t.Parallel()
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln<"}}`
	signed := llmtest.Events(`{"choices":[{"finish_reason":"stop","delta":{"tool_calls":[{` + signature +
		`,"function":{"name":"shell","arguments":"{\"command\":\"true\"}"}}]}}]}`)
	r := auto(t, picky(func(body string) string {
		switch {
		case strings.Contains(body, "stream_options"):
			return "unknown field stream_options"
		case strings.Contains(body, `"tool_calls"`) && !strings.Contains(body, signature):
			return "Function call is missing a thought_signature"
		}
		return ""
	}, signed, say("Done."), say("Still.")))
	r.does("go")
	r.reopen()
	r.does("more")
	if requests := len(r.server.Bodies()); requests != 4 {
		t.Errorf("got %d requests, want three and one refusal", requests)
	}
}

// onOllama reopens a rig on a server that loads its model with this window.
func onOllama(r *rig, window int) {
	r.options.Model = llm.NewClient(llm.Endpoint{Provider: "ollama", BaseURL: r.server.Ollama(window).URL})
	r.reopen()
}

func TestOllamasWindowIsLearnedOnceTheModelLoads(t *testing.T) {
	t.Parallel()
	steps := 0
	r := auto(t, llmtest.Func(func(req llmtest.Request) llmtest.Reply {
		if !req.Has("count sheep") {
			t.Errorf("request %d was cut", req.N)
		}
		steps++
		if len(req.Tools) == 0 || steps > 12 {
			return say("Done.")
		}
		return shell(fmt.Sprintf("seq %d | shuf --random-source=$BASH | xargs", 500+steps))
	}))
	for _, window := range []int{6000, 32000} { // the user has raised it
		onOllama(r, window)
		r.does("count sheep")
		r.does("more")
		if got := r.timeline().Settings.ContextWindow; got != window {
			t.Errorf("the window is %d, want %d", got, window)
		}
	}
}

func TestACutPromptIsShrunkAndNeverActedOn(t *testing.T) {
	t.Parallel()
	r := auto(t, say(strings.Repeat("A long story. ", 200)).Times(8), llmtest.Func(func(req llmtest.Request) llmtest.Reply {
		if len(req.Tools) > 0 && !req.Has("count sheep") {
			return shell("touch misled")
		}
		return say("Done.")
	}))
	r.does("count sheep")
	for range 7 {
		r.does("go on")
	}
	onOllama(r, 6000)
	r.does("and now?")
	if _, err := os.Stat(filepath.Join(r.options.Workspace, "misled")); err == nil {
		t.Error("the reply to a cut prompt was acted on")
	}
	if !slices.ContainsFunc(r.log.Snapshot().Events, func(e *recordings.Event) bool { return e.Compaction != nil }) {
		t.Error("nothing was shrunk")
	}
}

func TestALearnedAPIOutlastsAResume(t *testing.T) {
	t.Parallel()
	r := auto(t, llmtest.Error(400, "Use /v1/responses for this model").Forever())
	for range 2 {
		r.ok(r.Send("go"))
		r.ends(recordings.Errored)
		r.reopen()
	}
	for _, req := range r.server.Requests()[1:] {
		if !strings.HasSuffix(req.Path, "/responses") {
			t.Errorf("request %d went to %s", req.N, req.Path)
		}
	}
}

func TestConnectReachesAServerWithItsKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-made-up-0123456789")
	r := auto(t, say("Hello."))
	r.options.Model = nil
	r.ok(r.options.Connect("", r.server.URL, "mine"))
	r.reopen()
	r.does("the key is sk-made-up-0123456789")
	r.modelHeard("the key is [provider key]")
	got := r.lastRequest()
	if got.Model != "mine" || got.Header.Get("Authorization") != "Bearer sk-made-up-0123456789" {
		t.Errorf("got %+v", got)
	}
}
