package llm_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"retake/internal/llm"
	"retake/internal/llm/llmtest"
)

const key = "sk-made-up-for-this-test"

func failure(t *testing.T, endpoint llm.Endpoint) string {
	t.Helper()
	_, err := llm.NewClient(endpoint).Hasten().Complete(t.Context(), request(settings()), nil)
	if !llm.IsProviderError(err) {
		t.Fatalf("%v is not the provider's error", err)
	}
	return err.Error()
}

func TestErrorsNameTheCauseAndTheWayOut(t *testing.T) {
	t.Parallel()
	elsewhere := llmtest.New(t)
	for _, test := range []struct {
		reply llmtest.Reply
		want  []string
	}{
		{llmtest.Error(401, "Incorrect key "+key), []string{"refused the key in MY_KEY (401): Incorrect key [key]. Check"}},
		{llmtest.Raw(400, `[{"error":{"code":400,"message":"API key not valid"}}]`), []string{"MY_KEY", "API key not valid"}},
		{llmtest.Raw(429, `{"error":{"message":"Over quota","code":"insufficient_quota"}}`), []string{"out of credit"}},
		{llmtest.Raw(404, `{"error":"model 'm' not found"}`), []string{`no model "m"`, "--model", "model 'm' not found"}},
		{llmtest.Raw(404, "404 page not found"), []string{"--base-url"}},
		{llmtest.Raw(422, `{"detail":"odd input"}`), []string{"(422): odd input."}},
		{llmtest.Raw(400, `{"object":"error","message":"odd input"}`), []string{"(400): odd input."}},
		{llmtest.Raw(400, `{"error":{"message":"Upstream","metadata":{"raw":"odd input"}}}`), []string{"Upstream: odd input."}},
		{llmtest.Raw(400, "a\x1b]0;title\a\n\u009bb"+strings.Repeat("c", 5000)), []string{"a ]0;title b", "!\x1b", "c…"}},
		{llmtest.Raw(200, "<!doctype html>\n<title>Chat</title>"), []string{"not a model's reply", "--base-url"}},
		{llmtest.Raw(200, `{"error":{"code":403,"message":"no `+key+`"}}`), []string{"MY_KEY"}},
		{stream("content_filter", `{"content":"Sure"}`), []string{"content filter", "Reword"}},
		{llmtest.Raw(307, "").Header("Location", elsewhere.URL+"/chat/completions"), []string{"redirects", elsewhere.URL}},
	} {
		server := llmtest.New(t, test.reply)
		holds(t, failure(t, llm.Endpoint{BaseURL: server.URL, Key: key, KeyVariable: "MY_KEY"}), append(test.want, "!"+key)...)
		equal(t, "tries", len(server.Bodies()), 1)
	}
	equal(t, "requests to another address", len(elsewhere.Bodies()), 0)
	holds(t, failure(t, llm.Endpoint{BaseURL: llmtest.New(t, llmtest.Error(401, "who?")).URL}), "wants a key", "Set OPENAI_API_KEY")
}

func TestErrorsOnTheWay(t *testing.T) {
	t.Parallel()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	plain := llmtest.New(t)
	holds(t, failure(t, llm.Endpoint{BaseURL: untrusted.URL}), "cannot trust", "SSL_CERT_FILE")
	holds(t, failure(t, llm.Endpoint{BaseURL: strings.Replace(plain.URL, "http", "https", 1)}), "does not speak https")
	holds(t, failure(t, llm.Endpoint{BaseURL: plain.URL, Headers: map[string]string{"X-Note": "a\nb"}}), "a header cannot be sent")
	// Nothing can listen on port 0.
	holds(t, failure(t, llm.Endpoint{BaseURL: "http://me:" + key + "@127.0.0.1:0/v1?key=" + key}), "cannot reach http://127.0.0.1:0/v1:", "--base-url", "!"+key)
}

func TestTooLong(t *testing.T) {
	t.Parallel()
	for i, test := range []struct {
		reply llmtest.Reply
		limit int
	}{
		{llmtest.TooLong(8192), 8192},
		{llmtest.Raw(413, "<h1>Too large</h1>"), 0},
		{llmtest.Raw(500, "prompt too long; exceeded max context length by 312 tokens"), 0},
		{llmtest.Raw(500, "input exceeds the context window of 32,768 tokens"), 32768},
		{llmtest.Events(`{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`), 200000},
		{llmtest.Error(400, "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it"), 4096},
		{llmtest.Error(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."), 1048576},
		{llmtest.Error(400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context length"), 32768},
		{llmtest.Error(413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 9000"), 6000},
		{llmtest.Raw(400, `{"error":{"message":"No.","code":"context_length_exceeded"}}`), 0},
	} {
		_, err := llmtest.New(t, test.reply).Model().Complete(t.Context(), request(settings()), nil)
		if long, ok := errors.AsType[*llm.TooLongError](err); !ok || long.Limit != test.limit {
			t.Errorf("case %d: got %#v, want the limit %d", i, err, test.limit)
		}
	}
}

func TestAdaptsOnceToAComplaint(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ quirk, complaint, want string }{
		{"", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", `"max_completion_tokens":50`},
		{"max-completion-tokens", "Unrecognized request argument supplied: max_completion_tokens", `"max_tokens":50`},
		{"", `[{"type":"extra_forbidden","loc":["body","stream_options"]}]`, "!stream_options"},
		{"", "'temperature' does not support 0 with this model.", "!temperature"},
		{"", "`temperature` and `top_p` cannot both be specified", "!top_p"},
		{"", "reasoning_effort is not supported with this model", "!effort"},
		{"", "property 'reasoning_content' is unsupported", "!reasoning_content"},
		{"", "thinking is enabled but reasoning_content is missing in assistant tool call message", `"reasoning_content":"(none)"`},
		{"", "The `reasoning_content` in the thinking mode must be passed back to the API.", `"reasoning_content":"(none)"`},
		{"", "Function call is missing a thought_signature", "skip_thought_signature_validator"},
		{"", "Unexpected role 'user' after role 'tool'", `"content":"ok"},{"role":"assistant","content":"(continuing)"},{"role":"user"`},
		{"", "System role not supported", `!"system"`},
		{"", "message content must not be empty", `!"content":""`},
		{"", "gemma does not support tools", "<tool_call>"},
		{"", "Function tools are not supported in /v1/chat/completions. Please use /v1/responses instead.", `"input":[`},
	} {
		s := settings(test.quirk)
		s.MaxTokens, s.Temperature, s.TopP, s.Effort = 50, new(0.0), new(0.5), "low"
		server := llmtest.New(t, llmtest.Error(400, test.complaint).Forever())
		_, err := llm.Sender{Model: server.Model()}.Send(t.Context(), new(request(s, append(append(pwdTurn("hm"), pwdTurn("")...), user("and?"))...)))
		holds(t, fmt.Sprint(err), "refused the request", strings.TrimSuffix(test.complaint, "."))
		bodies := server.Bodies()
		if len(bodies) < 2 || len(bodies) > 4 {
			t.Errorf("%s: %d requests", test.complaint, len(bodies))
		} else {
			holds(t, string(bodies[1]), test.want)
		}
		equal(t, "the caller's quirks", len(s.Quirks), 1)
	}
}

func TestAskIsAloneAndAdapts(t *testing.T) {
	t.Parallel()
	server, s := llmtest.New(t, llmtest.Error(400, "unknown field stream_options"), llmtest.Say("short")), settings()
	s.Reminder = "Mind the policy."
	reply, err := llm.Ask(t.Context(), server.Model(), s, "Summarise.", "long")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "reply", reply.Text, "short")
	equal(t, "body", string(server.Bodies()[1]), `{"model":"m","stream":true,"messages":[{"role":"system","content":"Summarise."},{"role":"user","content":"long"}]}`)
}
