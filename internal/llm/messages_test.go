package llm_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

// A talk is a conversation with the scripted Claude.
type talk struct {
	*testing.T
	server *llmtest.Server
	req    llm.Request
}

func newTalk(t *testing.T, replies ...llmtest.Reply) *talk {
	t.Parallel()
	return &talk{t, llmtest.New(t, replies...), request(by(llm.Messages))}
}

// step takes the next reply into the conversation, by way of a log. No request may be refused.
func (t *talk) step() *recordings.Reply {
	t.Helper()
	reply, err := t.server.Model().Complete(t.Context(), t.req, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.req.Messages = append(t.req.Messages, turn(reloaded(t.T, reply))...)
	return reply
}

func (t *talk) lastBody() string { return string(t.server.Bodies()[len(t.server.Bodies())-1]) }

func thinking(thoughts ...string) (replies []llmtest.Reply) {
	for _, thought := range thoughts {
		replies = append(replies, llmtest.Shell("pwd").Thinking(thought))
	}
	return replies
}

// Logged hashes rest on these bytes. To change them takes a new EncoderVersion.
func TestAMessagesBody(t *testing.T) {
	t.Parallel()
	s, step := by(llm.Messages), pwdTurn("unsigned")
	s.Effort, s.Reminder, step[1].Failed = "low", "Mind.", true
	const mark = `,"cache_control":{"type":"ephemeral"}}`
	equal(t, "body", encode(request(s, step...)), `{"max_tokens":32000,"model":"m","output_config":{"effort":"low"},"stream":true,`+
		`"system":[{"type":"text","text":"Be brief."`+mark+`],"thinking":{"type":"adaptive","display":"summarized"},`+
		`"tools":[{"name":"shell","description":"Run a command.","input_schema":{"type":"object","properties":{"command":{"type":"string"},"timeout":{"type":"integer"}}}}],`+
		`"messages":[{"role":"user","content":[{"type":"text","text":"go"}]},{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"shell","input":{"command":"pwd"}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","is_error":true,"content":[{"type":"text","text":"ok"}]`+mark+`,{"type":"text","text":"Mind."}]}]}`)

	reply, _ := answer(t, s, llmtest.Say("hi").Thinking("so"))
	holds(t, string(reply.Opaque), `"prefix":"cc05e73addf619101c6a684c"`)
}

func TestSignedAndRedactedThinkingGoBack(t *testing.T) {
	c := newTalk(t, llmtest.Shell("pwd").Thinking(" one <é>\n").Redacted().Saying("Looking."), llmtest.Say("Done.").Thinking("two"), llmtest.Say("Yes."))
	c.req.Settings.Reminder = "Mind."
	equal(t, "thought", c.step().Thought, "one <é>")
	c.step()
	c.step()
	holds(t, c.lastBody(), `"thinking":" one <é>\n"`, `"type":"redacted_thinking"},{"type":"text","text":"Looking."},{"type":"tool_use","id":"call_1_0"`, `"thinking":"two"`)
	c.req.Settings.Model = "another"
	holds(t, encode(c.req), "!signature", "!redacted")
}

func TestThinkingBetweenCallsKeepsItsPlace(t *testing.T) {
	c := newTalk(t, llmtest.Raw(200, `{"type":"message","stop_reason":"tool_use","content":[{"type":"tool_use","id":"t1","name":"a","input":{}},`+
		`{"type":"thinking","thinking":"","signature":"S"},{"type":"tool_use","id":"t2","name":"b","input":{}}]}`))
	c.step()
	holds(t, encode(c.req), `"id":"t1","name":"a","input":{}},{"signature":"S","thinking":"","type":"thinking"},{"type":"tool_use","id":"t2"`, `"tool_use_id":"t2"`)
}

func TestThinkingBehindAChangeStaysOut(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*llm.Request)
		kept   string
	}{
		"an edited result": {func(r *llm.Request) {
			r.Messages[2] = &llm.Message{Role: llm.Tool, CallID: r.Messages[2].CallID, Content: "edited"}
		}, "one four"},
		"a dropped thought": {func(r *llm.Request) { r.Messages[3] = &llm.Message{Role: llm.Assistant, Calls: r.Messages[3].Calls} }, "one four"},
		"a summary":         {func(r *llm.Request) { r.Messages = slices.Replace(r.Messages, 1, 3, user("[Summary]")) }, "four"},
		"another prompt":    {func(r *llm.Request) { r.Settings.System = "Be kind." }, "four"},
		"a reminder":        {func(r *llm.Request) { r.Settings.Reminder = "Mind." }, "four"},
		"another effort":    {func(r *llm.Request) { r.Settings.Effort = "max" }, "one two three four"},
	} {
		t.Run(name, func(t *testing.T) {
			talk := newTalk(t, thinking("one", "two", "three", "four", "five")...)
			for step := range 5 {
				if step == 3 {
					c.change(&talk.req)
				}
				talk.step()
			}
			sent, _, _ := llm.WireAt("/v1/messages").ReadRequest([]byte(talk.lastBody()))
			var thoughts []string
			for _, m := range sent.Messages {
				thoughts = append(thoughts, strings.Fields(m.Thought)...)
			}
			equal(t, "thoughts", strings.Join(thoughts, " "), c.kept)
		})
	}
}

func TestThinkingThatTheServerRefusesIsGivenUp(t *testing.T) {
	c := newTalk(t, thinking("a secret", "two", "three")...)
	c.step()
	masked := *c.req.Messages[1]
	masked.Opaque = []byte(strings.Replace(string(masked.Opaque), "a secret", "[REDACTED]", 1))
	c.req.Messages[1] = &masked
	reply, err := llm.Sender{Model: c.server.Model()}.Send(t.Context(), &c.req)
	if err != nil {
		t.Fatal(err)
	}
	c.req.Messages = append(c.req.Messages, turn(reply)...)
	c.step()
	holds(t, c.lastBody(), "!REDACTED", `"thinking":"two"`)
}

func TestEachClaudeIsAskedAsItWants(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		model, effort string
		maxTokens     int
		want          []string
	}{
		{"claude-opus-5-6", "xhigh", 0, []string{`"effort":"xhigh"`, `"adaptive"`, "!temperature"}},
		{"claude-opus-5-6", "minimal", 200_000, []string{`"effort":"low"`, `"max_tokens":128000`}},
		{"claude-opus-5-6", "none", 0, []string{"!thinking", "!effort"}},
		{"claude-haiku-4-5", "", 0, []string{"!thinking", `"temperature":0`}},
		{"claude-haiku-4-5", "high", 0, []string{`"budget_tokens":20000`, "!effort", "!temperature"}},
		{"claude-haiku-4-5", "max", 8000, []string{`"budget_tokens":6000`}},
		{"claude-haiku-4-5", "low", 100, []string{"!thinking"}},
	} {
		server, s := llmtest.New(t, llmtest.Say("hi")), by(llm.Messages)
		s.Model, s.Effort, s.MaxTokens, s.Temperature = c.model, c.effort, c.maxTokens, new(0.0)
		req := request(s)
		if _, err := (llm.Sender{Model: server.Model()}).Send(t.Context(), &req); err != nil {
			t.Error(c.model, c.effort, err)
		}
		holds(t, encode(req), c.want...)
	}
}

func TestOddConversationsAreStillTaken(t *testing.T) {
	c := newTalk(t, llmtest.Say("hi"))
	said := &llm.Message{Role: llm.Assistant, Content: "Hello."}
	foreign := turn(&recordings.Reply{Text: " \n", Calls: []recordings.Call{{ID: "functions.ls:0", Tool: "a.b", Args: []byte("[]")}}})
	c.req.Messages = slices.Concat([]*llm.Message{said, user(" ")}, foreign, []*llm.Message{said, said})
	equal(t, "reply", c.step().Text, "hi")
}

func TestEveryStopReason(t *testing.T) {
	t.Parallel()
	for reason, want := range map[string]string{
		"end_turn":                      `stop shell {"command":"ls"}`,
		"stop_sequence":                 `stop shell {"command":"ls"}`,
		"tool_use":                      `tool_calls shell {"command":"ls"}`,
		"max_tokens":                    "length shell {} broken cut",
		"pause_turn":                    `pause_turn shell {"command":"ls"}`,
		"schema_enforcement_failed":     "again",
		"refusal":                       "content filter stopped the reply",
		"model_context_window_exceeded": "too long",
	} {
		model := llmtest.New(t, llmtest.Shell("ls").Finish(reason), llmtest.Say("again")).Model().Hasten()
		reply, err := model.Complete(t.Context(), request(by(llm.Messages)), nil)
		if err != nil {
			holds(t, err.Error(), want)
			equal(t, reason+" shrinks", errors.As(err, new(*llm.TooLongError)), want == "too long")
			continue
		}
		holds(t, reply.Finish+" "+reply.Text+summary(reply.Calls), want)
	}
	refusal := llmtest.Raw(200, `{"type":"message","content":[],"stop_reason":"refusal","stop_details":{"explanation":"It could do harm."}}`)
	_, err := llmtest.New(t, refusal).Model().Complete(t.Context(), request(by(llm.Messages)), nil)
	holds(t, fmt.Sprint(err), "It could do harm")
}

func TestAnOverloadInMidReplyIsTriedAgain(t *testing.T) {
	t.Parallel()
	overloaded := llmtest.Raw(200, "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\"message\":\"Overloaded\"}}\n\n")
	unended := llmtest.Events(`{"type":"content_block_start","content_block":{"type":"text","text":"All d"}}`, `{"type":"message_stop"}`)
	reply, _ := answer(t, by(llm.Messages), overloaded, unended, llmtest.Say("fine"))
	equal(t, "reply", reply.Text, "fine")
}

func TestTheCacheHoldsOverManyCallsButNotALongWait(t *testing.T) {
	many := llmtest.Reply{}
	for range 15 {
		many = many.Shell("ls")
	}
	c := newTalk(t, many, llmtest.Shell("ls"), llmtest.Say("Done.").After(6*time.Minute))
	c.req.Messages[0] = user(strings.Repeat("word ", 2000))
	first := c.step().Usage
	equal(t, "written", first.CacheWrites, first.Input)
	second := c.step().Usage
	equal(t, "read, then written", [2]int{second.Cached, second.CacheWrites}, [2]int{first.Input, second.Input - first.Input})
	equal(t, "read after the wait", c.step().Usage.Cached, 0)
}

func TestASideRequestPaysForNoCache(t *testing.T) {
	c := newTalk(t, llmtest.Say("Short."))
	reply, err := llm.Ask(t.Context(), c.server.Model(), c.req.Settings, "Sum up.", strings.Repeat("word ", 2000))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "written", reply.Usage.CacheWrites, 0)
}

func TestMessagesFindTheirAddress(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Say("hi").Forever())
	for i, base := range []string{server.URL, strings.TrimSuffix(server.URL, "/v1"), server.URL + "/messages"} {
		if _, err := llm.NewClient(llm.Endpoint{BaseURL: base, Key: "k"}).Complete(t.Context(), request(by(llm.Messages)), nil); err != nil {
			t.Fatal(base, err)
		}
		equal(t, "key", server.Requests()[i].Header.Get("x-api-key"), "k")
	}
}
