package llm_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"retake/internal/llm"
	"retake/internal/llm/catalogue"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

const hello = `{"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`

func TestASessionSendsItsEncodingOnOneConnection(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Shell("echo '<hi>'").Thinking("hm").Forever())
	client, req := server.Model().Unhurried(), request(settings())
	for step := range 20 {
		reply, err := client.Complete(t.Context(), req, nil)
		if err != nil {
			t.Fatal(err)
		}
		body := server.Bodies()[step]
		equal(t, "body", string(body), encode(req))
		equal(t, "hash", reply.RequestHash, llm.Hash(body))
		req.Messages = append(req.Messages, turn(reply)...)
	}
	equal(t, "connections", server.Connections(), 1)
}

func TestAConnectionThatTheServerDroppedCostsNoTry(t *testing.T) {
	t.Parallel()
	drop := llmtest.Func(func(llmtest.Request) llmtest.Reply { panic(http.ErrAbortHandler) })
	client := llmtest.New(t, llmtest.Say("a"), drop, llmtest.Say("b")).Model().Unhurried()
	for range 2 {
		if _, err := client.Complete(t.Context(), request(settings()), func(d llm.Delta) { equal(t, "retry", d.Retry, "") }); err != nil {
			t.Fatal(err)
		}
	}
}

func TestParallelAttemptsShareAClient(t *testing.T) {
	t.Parallel()
	client := llmtest.New(t, llmtest.Func(func(r llmtest.Request) llmtest.Reply { return llmtest.Say(llm.Hash(r.Body)) })).Model()
	var attempts sync.WaitGroup
	for attempt := range 4 {
		attempts.Go(func() {
			req := request(settings())
			for step := range 10 {
				req.Messages = append(req.Messages, user(fmt.Sprint(attempt, step)))
				reply, err := client.Complete(t.Context(), req, nil)
				if err != nil || reply.Text != llm.Hash([]byte(encode(req))) || reply.Text != reply.RequestHash {
					t.Errorf("attempt %d, step %d: %+v, %v", attempt, step, reply, err)
				}
			}
		})
	}
	attempts.Wait()
}

func TestOddButWholeStreams(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{
		"many keep-alives":  strings.Repeat(": busy\n\n", 1000) + "data: " + hello + "\n\ndata: [DONE]\n\n",
		"pings":             "event: ping\ndata: 10:00:00\n\nevent: ping\n\ndata: " + hello + "\n\n",
		"no end mark":       "data: " + hello,
		"no finish reason":  `data: {"choices":[{"delta":{"content":"hi"}}]}` + "\n\ndata: [DONE]",
		"BOM and CRLF":      "\uFEFFevent: chunk\r\nid: 1\r\ndata:" + hello + "\r\n\r\ndata:[DONE]\r\n\r\n",
		"no blank lines":    "data: {}\ndata: " + hello + "\ndata: [DONE]\n",
		"data on two lines": "data: " + hello[:11] + "\ndata: " + hello[11:] + "\n\n",
		"a null error":      `data: {"error":null,` + hello[1:] + "\n\n",
		"odd types":         `data: {"usage":{"prompt_tokens":"many"},` + hello[1:] + "\n\n",
		"plain JSON":        "\n{\n  \"choices\": [\n\n{\"message\": {\"content\": \"hi\"}}]\n}\n",
	} {
		reply, _ := answer(t, settings(), llmtest.Raw(200, body))
		equal(t, name, reply.Text, "hi")
	}
	reply, _ := answer(t, settings(), llmtest.Events(hello, "[DONE]").Stall())
	equal(t, "left open after its end", reply.Text, "hi")
}

func TestPassingFailuresAreTriedAgain(t *testing.T) {
	t.Parallel()
	half := `{"choices":[{"delta":` + piece("", "shell", `{"command":"rm -r`) + `}]}`
	for name, failure := range map[string]llmtest.Reply{
		"overloaded":                     llmtest.Raw(529, "busy"),
		"rate limit":                     llmtest.Error(429, "too many tokens per minute"),
		"cut in a call":                  llmtest.Shell("rm -r /tmp/x").Cut(),
		"cut in the text":                llmtest.Say("All d").Cut(),
		"cut in an event":                llmtest.Raw(200, `data: {"choices":[{"del`),
		"cut short of its length":        llmtest.Events(half).Header("Content-Length", "9999"),
		"half a call, then the end mark": llmtest.Events(half, "[DONE]"),
		"empty":                          llmtest.Raw(200, ""),
		"garbage":                        llmtest.Events("{nope", hello, "[DONE]"),
		"error event":                    llmtest.Raw(200, ": hi\n\nevent: error\ndata: {\"message\":\"lost\"}\n\n"),
		"error in the data":              llmtest.Events(half, `{"error":{"message":"lost"}}`, "[DONE]"),
		"error beside a chunk":           llmtest.Events(`{"id":"1","error":{"code":502,"message":"lost"},"choices":[]}`, "[DONE]"),
		"finish reason error":            stream("error"),
		"an unreadable call":             llmtest.Raw(400, `{"error":{"message":"Failed to call a function","code":"tool_use_failed"}}`),
	} {
		reply, deltas := answer(t, settings(), failure, llmtest.Say("fine"))
		equal(t, name, reply.Text+summary(reply.Calls), "fine")
		holds(t, fmt.Sprint(deltas), "Trying again in", "(2 of 6)")
	}
}

func TestTriesAreBounded(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Error(503, "down for a while").Forever())
	_, err := server.Model().Complete(t.Context(), request(settings()), nil)
	holds(t, fmt.Sprint(err), "(503): down for a while")
	equal(t, "tries", len(server.Bodies()), 6)
}

func TestASideRequestIsTriedTwice(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Error(500, "down").Times(2))
	_, err := llm.Ask(t.Context(), server.Model().Hasten(), settings(), "Be brief.", "Sum up.")
	holds(t, fmt.Sprint(err), "down")
	equal(t, "tries", len(server.Bodies()), 2)
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	for header, want := range map[[2]string]string{
		{"Retry-After", "90"}:       "Trying again in 1m30s",
		{"Retry-After-Ms", "61500"}: "Trying again in 1m1.5s",
		{"Retry-After", "3600"}:     "asks for a wait of 1h0m0s",
		{"Retry-After", time.Now().Add(48*time.Hour + 30*time.Minute).UTC().Format(http.TimeFormat)}: "asks for a wait of 48h",
	} {
		server := llmtest.New(t, llmtest.Raw(429, "slow down").Header(header[0], header[1]))
		ctx, cancel := context.WithCancel(t.Context())
		var said string
		_, err := server.Model().Complete(ctx, request(settings()), func(d llm.Delta) { said = d.Retry; cancel() })
		cancel()
		holds(t, said+err.Error(), want)
		equal(t, "requests", len(server.Bodies()), 1)
	}
}

func TestAStalledStreamIsGivenUp(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Shell("rm -r x").Stall().Forever())
	client := llm.NewClient(llm.Endpoint{BaseURL: server.URL, Patience: 20 * time.Millisecond}).Hasten()
	retries := 0
	_, err := client.Complete(t.Context(), request(settings()), func(d llm.Delta) { retries += min(1, len(d.Retry)) })
	holds(t, fmt.Sprint(err), "no progress for 20ms")
	equal(t, "retries", retries, 1)
}

func TestInterruptKeepsWordsButNoCalls(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Shell("ls").Shell("pwd").Thinking("so").Saying("Looking.").Stall())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reply, err := server.Model().Complete(ctx, request(settings()), func(d llm.Delta) {
		if d.Tool != "" {
			cancel()
		}
	})
	equal(t, "cancelled", errors.Is(err, context.Canceled) && !llm.IsProviderError(err), true)
	equal(t, "reply", fmt.Sprint(reply.Thought, "|", reply.Text, "|", reply.Finish, reply.Calls), "so|Looking.|interrupted[]")
}

func TestRepliesHaveLimits(t *testing.T) {
	t.Parallel()
	many := llmtest.Reply{}
	for range 257 {
		many = many.Shell("ls")
	}
	for want, reply := range map[string]llmtest.Reply{
		"256 calls":        many,
		"limit of 8 MiB":   llmtest.Say(strings.Repeat("a", 8<<20+1)),
		"more than 16 MiB": llmtest.Raw(200, strings.Repeat("a", 16<<20+1)),
	} {
		_, err := llmtest.New(t, reply).Model().Complete(t.Context(), request(settings()), nil)
		holds(t, fmt.Sprint(err), want)
	}
}

func TestUsageAndCost(t *testing.T) {
	t.Parallel()
	for usage, want := range map[string]string{
		`"usage":{"prompt_tokens":1000,"completion_tokens":100}`:                                               "1000 0 100 false $0.0030",
		`"usage":{"prompt_tokens":1000,"completion_tokens":100,"prompt_tokens_details":{"cached_tokens":800}}`: "1000 800 100 false $0.0018",
		`"usage":{"prompt_tokens":1000,"completion_tokens":100,"prompt_cache_hit_tokens":800,"cost":0.5}`:      "1000 800 100 false $0.5000",
		`"usage":{"prompt_tokens":1000,"completion_tokens":10,"total_tokens":1100}`:                            "1000 0 100 false $0.0030",
		`"x_groq":{"usage":{"prompt_tokens":1000,"completion_tokens":100}}`:                                    "1000 0 100 false $0.0030",
		`"usage":null`: fmt.Sprint(llm.Tokens(len(encode(request(settings())))), " 0 1 true $0.0002"),
	} {
		server := llmtest.New(t, llmtest.Events(hello, "{"+usage+"}", "[DONE]"))
		client := llm.NewClient(llm.Endpoint{BaseURL: server.URL, Price: &catalogue.Price{Input: 2, CacheRead: 0.5, Output: 10}})
		reply, err := client.Complete(t.Context(), request(settings()), nil)
		if err != nil {
			t.Fatal(err)
		}
		u := reply.Usage
		equal(t, usage, fmt.Sprintf("%d %d %d %t $%.4f", u.Input, u.Cached, u.Output, u.Estimated, *u.Cost), want)
	}
}

func TestReplay(t *testing.T) {
	t.Parallel()
	timeline := &recordings.Timeline{}
	timeline.Apply(&recordings.Event{ID: 1, On: "main", Step: &recordings.Reply{Thought: "let me see", Calls: pwdTurn("")[0].Calls}})
	model, req := llm.Replay(timeline), request(settings())
	model.Pace = time.Microsecond
	var words []string
	reply, err := model.Complete(t.Context(), req, func(d llm.Delta) { words = append(words, d.Thought+d.Tool) })
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "deltas", strings.Join(words, "|"), "let |me |see|shell")
	equal(t, "calls", summary(reply.Calls), `shell {"command":"pwd"}`)
	equal(t, "hash", reply.RequestHash, llm.Hash([]byte(encode(req))))
	for _, req.Step = range []int{0, 2} {
		_, err = model.Complete(t.Context(), req, nil)
		equal(t, "ended", errors.Is(err, llm.ErrReplayEnded), true)
	}
}
