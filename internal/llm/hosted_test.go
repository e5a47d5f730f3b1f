package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

// firstWait returns what a client says before its second try, or its error if it makes none.
func firstWait(t *testing.T, s *recordings.Settings, reply llmtest.Reply) string {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var said string
	_, err := llmtest.New(t, reply).Model().Complete(ctx, request(s), func(d llm.Delta) {
		if d.Retry != "" {
			said = d.Retry
			cancel()
		}
	})
	return fmt.Sprint(said, err)
}

func TestAWaitInTheBodyOrTheStream(t *testing.T) {
	t.Parallel()
	const google = `[{"error":{"code":429,"message":"%s","details":[{"violations":[{"quotaId":"%s"}]},{"retryDelay": "37s"}]}}]`
	const inFlight = `{"error":{"code":402,"message":"This would exceed your credits, given your in-flight requests."%s}}`
	for want, reply := range map[string]llmtest.Reply{
		"again in 20s ":    llmtest.Raw(429, `{"error":{"message":"Rate limit reached. Please try again in 20s."}}`),
		"again in 7m12.5s": llmtest.Raw(429, `{"error":{"message":"Please try again in 7m12.48s. Need more?"}}`),
		"again in 900ms":   llmtest.Raw(429, "Try again in 900ms"),
		"again in 45s ":    llmtest.Raw(429, "Please retry after 45 seconds."),
		"again in 2m0s":    llmtest.Raw(503, "try again in 2 minutes"),
		"again in 37s ":    llmtest.Raw(429, fmt.Sprintf(google, "Over quota.", "RequestsPerMinute")),
		"again in 37.8s":   llmtest.Raw(429, fmt.Sprintf(google, "Please retry in 37.8s.", "RequestsPerMinute")),
		"day's quota":      llmtest.Raw(429, fmt.Sprintf(google, "Over quota.", "RequestsPerDayPerProject")),
		"again in 12s ":    llmtest.Raw(429, `{"error":{"message":"Upstream","metadata":{"raw":"{\"retryDelay\": \"12s\"}"}}}`),
		"again in 9s ":     llmtest.Raw(429, `{"error":{"message":"Upstream","metadata":{"retry_after_seconds":9}}}`),
		"again in 5s ":     llmtest.Raw(429, "try again in 20s").Header("Retry-After", "5"),
		"again in 11s ":    llmtest.Events(`{"error":{"message":"Try again in 11s"}}`),
		"wait of 1h2m3s":   llmtest.Raw(429, "Please try again in 1h2m3s."),
		"again in 30s ":    llmtest.Raw(402, fmt.Sprintf(inFlight, "")).Header("Retry-After", "30"),
		"again in 40s ":    llmtest.Events(fmt.Sprintf(inFlight, `,"metadata":{"headers":{"Retry-After":"40"}}`)),
		"Reword the task":  llmtest.Events(`{"error":{"code":"bio_policy","message":"Flagged."}}`),
		"out of credit":    llmtest.Raw(402, `{"error":{"code":402,"message":"Insufficient credits"}}`),
	} {
		holds(t, firstWait(t, settings(), reply), want)
	}
	failed := `{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"Please try again in 11.054s."}}}`
	holds(t, firstWait(t, responses(), llmtest.Events(failed)), "limiting requests", "again in 11.1s")
}

func TestAWaitIsCountedDown(t *testing.T) {
	t.Parallel()
	reply, deltas := answer(t, settings(), llmtest.Raw(429, "try again in 1.1s"), llmtest.Say("fine"))
	equal(t, "reply", reply.Text, "fine")
	equal(t, "countdown", deltas[0].Countdown+"|"+deltas[1].Countdown+"|"+deltas[2].Countdown, "|in 1s|now")
	holds(t, deltas[1].Retry, "Trying again in 1s (2 of 6)")
}

func TestAnErrorInTheStreamIsTriedOnlyIfItMayPass(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		api, event string
		tries      int
	}{
		{llm.Chat, `{"error":{"message":"No.","type":"invalid_request_error"}}`, 1},
		{llm.Chat, `{"error":{"message":"No.","type":"insufficient_quota","code":"insufficient_quota"}}`, 1},
		{llm.Chat, `{"error":"Invalid API key"}`, 1},
		{llm.Chat, `{"choices":[{"error":{"code":403,"message":"Flagged."}}]}`, 1},
		{llm.Chat, `{"error":{"message":"No.","type":"invalid_request_error","code":"rate_limit_exceeded"}}`, 6},
		{llm.Chat, `{"error":{"message":"No.","type":"never_heard_of"}}`, 6},
		{llm.Responses, `{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":"No."}}}`, 1},
		{llm.Responses, `{"type":"response.failed","response":{"error":{"code":"bio_policy","message":"No."}}}`, 1},
		{llm.Responses, `{"type":"error","code":"image_too_large","message":"No."}`, 1},
		{llm.Responses, `{"type":"error","error":{"code":"insufficient_quota","message":"No."}}`, 1},
		{llm.Responses, `{"type":"error","code":"server_error","message":"No."}`, 6},
		{llm.Messages, `{"type":"error","error":{"type":"invalid_request_error","message":"No."}}`, 1},
		{llm.Messages, `{"type":"error","error":{"type":"billing_error","message":"No."}}`, 1},
		{llm.Messages, `{"type":"error","error":{"type":"permission_error","message":"No."}}`, 1},
		{llm.Messages, `{"type":"error","error":{"type":"overloaded_error","message":"No."}}`, 6},
		{llm.Messages, `{"type":"error","error":{"type":"api_error","message":"No."}}`, 6},
	} {
		server, s := llmtest.New(t, llmtest.Events(test.event).Forever()), settings()
		s.API = test.api
		_, err := server.Model().Hasten().Complete(t.Context(), request(s), nil)
		equal(t, fmt.Sprint(test.event, err), len(server.Bodies()), test.tries)
	}
}

func TestOnlyAKnownEndIsAReply(t *testing.T) {
	t.Parallel()
	const retried, filtered = "second stop", "content filter"
	for reason, want := range map[string]string{
		"STOP": "first stop", "eos": "first stop", "MAX_TOKENS": "first length",
		"MALFORMED_FUNCTION_CALL": retried, "function_call_filter: MALFORMED_FUNCTION_CALL": retried,
		"RECITATION": retried, "content_filter: RECITATION": retried, "OTHER": retried, "abort": retried, "never_heard_of": retried,
		"tool_calls": retried, // with no call
		"SAFETY":     filtered, "content_filter: PROHIBITED_CONTENT": filtered,
		"model_length": "too long",
	} {
		for _, s := range []*recordings.Settings{settings(), responses()} {
			if s.API == llm.Responses && reason == "tool_calls" {
				continue // it has no such reason
			}
			server := llmtest.New(t, llmtest.Say("first").Finish(reason), llmtest.Say("second"))
			reply, err := server.Model().Hasten().Complete(t.Context(), request(s), nil)
			if err != nil {
				reply = &recordings.Reply{Text: err.Error()}
			}
			holds(t, reason+": "+reply.Text+" "+reply.Finish, want)
		}
	}
	for _, bad := range []llmtest.Reply{
		llmtest.Events(`{"choices":[{"delta":{"content":"first"},"finish_reason":"stop","native_finish_reason":"MALFORMED_FUNCTION_CALL"}]}`),
		llmtest.Events(`{"choices":[{"finish_reason":"RECITATION"}]}`, hello),
	} {
		reply, _ := answer(t, settings(), bad, llmtest.Say("second"))
		equal(t, "reply", reply.Text, "second")
	}
	reply, _ := answer(t, responses(), llmtest.Raw(200, `{"status":"cancelled","output":[`+messageItem+`]}`), llmtest.Say("second"))
	equal(t, "after a cancelled response", reply.Text, "second")
	reply, _ = answer(t, settings(), llmtest.Say("and on").Finish("model_length").Usage(1000, 31000))
	equal(t, "a reply that ran away", reply.Finish, "length")
}

func TestCostsThatTheServerReports(t *testing.T) {
	t.Parallel()
	for usage, want := range map[string]float64{
		`"cost":0,"is_byok":true,"cost_details":{"upstream_inference_cost":2}`:     2,
		`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`:  5.25,
		`"cost":0.25,"cost_details":{"upstream_inference_cost":5}`:                 5.25,
		`"cost":2,"is_byok":false,"cost_details":{"upstream_inference_cost":2}`:    2,
		`"cost":2,"is_byok":false,"cost_details":{"upstream_inference_cost":null}`: 2,
	} {
		reply, _ := answer(t, settings(), llmtest.Events(hello, `{"usage":{"prompt_tokens":9,`+usage+`}}`, "[DONE]"))
		equal(t, usage, *reply.Usage.Cost, want)
	}
	reply, _ := answer(t, settings(), llmtest.Say("a").Finish("RECITATION").Cost(1).Times(2), llmtest.Say("b").Cost(0.5))
	equal(t, "with the tries that were thrown away", *reply.Usage.Cost, 2.5)
}

// preset returns a session's settings for a provider's model.
func preset(t *testing.T, provider, model string) *recordings.Settings {
	t.Helper()
	_, s, err := llm.Resolve(provider, "http://127.0.0.1:0/v1", model, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	s.System, s.Tools = settings().System, settings().Tools
	return &s
}

// cachedShare runs 30 steps under a policy, and returns how much of the input was read from the cache.
func cachedShare(t *testing.T, s *recordings.Settings) (share float64, writes int, last string) {
	t.Helper()
	s.Reminder = "Never touch vendor/."
	server := llmtest.New(t, llmtest.Shell("ls").Shell("pwd").Forever())
	sender, req := llm.Sender{Model: server.Model()}, request(s, user(strings.Repeat("task ", 2000)))
	var input, cached int
	for range 30 {
		reply, err := sender.Send(t.Context(), &req)
		if err != nil {
			t.Fatal(err)
		}
		input, cached, writes = input+reply.Usage.Input, cached+reply.Usage.Cached, writes+reply.Usage.CacheWrites
		req.Messages = append(req.Messages, turn(reply)...)
	}
	bodies := server.Bodies()
	key := func(body []byte) string { return string(body[len(body)-50:]) }
	equal(t, "the last key", key(bodies[len(bodies)-1]), key(bodies[1]))
	return float64(cached) / float64(input), writes, string(bodies[len(bodies)-1])
}

func TestOpenAIsCacheHoldsUnderAPolicy(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		provider, model string
		writes          bool
	}{{"openai", "gpt-5.6-luna", true}, {"azure", "gpt-6", true}, {"openrouter", "openai/gpt-5.6-sol", true}, {"openai", "gpt-5.5", false}} {
		share, writes, body := cachedShare(t, preset(t, test.provider, test.model))
		if share < 0.9 || writes > 0 != test.writes {
			t.Errorf("%s: %.2f of the input was cached, and %d tokens were written", test.model, share, writes)
		}
		holds(t, body, `"content":"Never touch vendor/."}],"prompt_cache_key":"`)
	}
	s := preset(t, "openai", "gpt-5.6-luna")
	s.Quirks = append(s.Quirks, "no-cache-breakpoints")
	share, _, _ := cachedShare(t, s)
	equal(t, "the share without breakpoints", share, 0)

	s = preset(t, "azure", "my-deployment")
	s.Model = "gpt-5.1" // what it turns out to be
	_, _, body := cachedShare(t, s)
	holds(t, encode(request(s)), "prompt_cache_breakpoint")
	holds(t, body, "!prompt_cache_breakpoint")
}

func TestWhichModelsGetWhichCacheFields(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"openrouter ~anthropic/claude-sonnet-latest": "cache_control",
		"openrouter anthropic/claude-opus-5":         "cache_control",
		"openrouter ~openai/gpt-latest":              "prompt_cache_breakpoint",
		"openrouter openai/gpt-oss-120b":             "!prompt_cache_breakpoint",
		"openai gpt-5.10":                            "prompt_cache_breakpoint",
		"openai gpt-5-2025-08-07":                    "!prompt_cache_breakpoint",
		"azure gpt-35-turbo":                         "!prompt_cache_breakpoint",
		"mistral mistral-large":                      "!cache",
	} {
		provider, model, _ := strings.Cut(name, " ")
		holds(t, encode(request(preset(t, provider, model))), want)
	}
	s := preset(t, "openai", "gpt-5")
	key := func(req llm.Request) string { return strings.Split(encode(req), "prompt_cache_key")[1] }
	if key(request(s)) == key(llm.Request{Settings: s, Messages: []*llm.Message{user("another task")}}) {
		t.Error("two conversations share a key")
	}
	s.Extra = map[string]json.RawMessage{"prompt_cache_key": []byte(`"mine"`)}
	equal(t, "keys", strings.Count(encode(request(s)), "prompt_cache_key"), 1)
}

func TestCommentaryAndTheAnswerStayApart(t *testing.T) {
	t.Parallel()
	const final = `{"type":"message","phase":"final_answer","content":[{"type":"output_text","text":"One.\n\nTwo."}]}`
	added := func(item string) string { return `{"type":"response.output_item.added","item":` + item + `}` }
	reply, deltas := answer(t, responses(), llmtest.Events(
		added(messageItem), `{"type":"response.output_text.delta","delta":"Looking."}`, item(messageItem), item(reasoningItem), item(callItem),
		added(final), `{"type":"response.output_text.delta","delta":"One.\n\nTwo."}`, item(final),
		`{"type":"response.completed","response":{"status":"completed"}}`))
	var shown string
	for _, delta := range deltas {
		shown += delta.Text
	}
	equal(t, "text", reply.Text, "Looking.\n\nOne.\n\nTwo.")
	equal(t, "text as it arrived", shown, reply.Text)
	holds(t, string(reply.Opaque), "!Looking")

	reply = reloaded(t, reply)
	reply.Text = strings.Replace(reply.Text, "Looking", "[REDACTED:NAME]", 1)
	holds(t, encode(request(responses(), turn(reply)...)),
		`"phase":"commentary","content":"[REDACTED:NAME]."},`+reasoningItem+`,{"type":"function_call"`,
		`"},{"type":"message","role":"assistant","phase":"final_answer","content":"One.\n\nTwo."},{"type":"function_call_output"`)

	served := llm.WireAt("/responses").WholeReply(llm.Answer{Reply: reply})
	again, _ := answer(t, responses(), llmtest.Raw(200, string(served)))
	holds(t, string(again.Opaque), string(reply.Opaque[strings.Index(string(reply.Opaque), `"places"`):]))

	reply.Text = "Shortened."
	holds(t, encode(request(responses(), turn(reply)...)), reasoningItem+`,{"type":"message","role":"assistant","phase":"final_answer","content":"Shortened."}`)
}

func TestACutPromptIsNotAnswered(t *testing.T) {
	t.Parallel()
	long := user(strings.Repeat("word ", 1700))
	fromOllama := llmtest.Events(`{"system_fingerprint":"fp_ollama",` + hello[1:])
	for name, test := range map[string]struct {
		provider string
		reply    llmtest.Reply
		messages []*llm.Message
		limit    int
	}{
		"it fits":                    {"ollama", llmtest.Say("hi"), []*llm.Message{long}, 0},
		"old messages dropped":       {"ollama", llmtest.Say("hi"), []*llm.Message{long, long}, 4096},
		"denser than it looks":       {"ollama", llmtest.Say("hi").Usage(2050, 1), []*llm.Message{long}, 4096},
		"by its address alone":       {"", fromOllama, []*llm.Message{long, long}, 4096},
		"behind a gateway":           {"", llmtest.Say("hi").Usage(2048, 1), []*llm.Message{long, long, long}, 2048},
		"a hosted provider's counts": {"groq", llmtest.Say("hi").Usage(2048, 1), []*llm.Message{long, long, long}, 0},
	} {
		server := llmtest.New(t, test.reply).Ollama(4096)
		client := llm.NewClient(llm.Endpoint{Provider: test.provider, BaseURL: server.URL})
		_, err := client.Complete(t.Context(), request(server.Settings(), test.messages...), nil)
		cut, ok := errors.AsType[*llm.TooLongError](err)
		if test.limit == 0 && err != nil || test.limit > 0 && (!ok || cut.Limit != test.limit) {
			t.Errorf("%s: got %#v, want the limit %d", name, err, test.limit)
		}
	}
}
