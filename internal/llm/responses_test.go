package llm_test

import (
	"errors"
	"fmt"
	"testing"

	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func responses() *recordings.Settings {
	s := settings()
	s.API = llm.Responses
	return s
}

func item(text string) string { return `{"type":"response.output_item.done","item":` + text + `}` }

const (
	reasoningItem = `{"id":"rs_1","type":"reasoning","summary":[{"type":"summary_text","text":"a plan"}],"encrypted_content":"gAAA"}`
	messageItem   = `{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]}`
	callItem      = `{"id":"fc_1","type":"function_call","call_id":"x","name":"shell","arguments":"{\"command\":\"pwd\"}"}`
	counts        = `"usage":{"input_tokens":90,"output_tokens":9,"input_tokens_details":{"cached_tokens":64}}`
)

func TestResponsesCarryReasoningForward(t *testing.T) {
	t.Parallel()
	streamed := llmtest.Events(
		`{"type":"response.created","response":{"status":"in_progress","error":null}}`, `{}`,
		`{"type":"response.reasoning_summary_text.delta","delta":"a plan"}`, item(reasoningItem),
		`{"type":"response.output_text.delta","delta":"Looking."}`, item(messageItem), item(callItem),
		`{"type":"response.completed","response":{"status":"completed",`+counts+`}}`)
	plain := llmtest.Raw(200, `{"error":null,"status":"completed","output":[`+reasoningItem+`,`+messageItem+`,`+callItem+`],`+counts+`}`)
	for _, served := range []llmtest.Reply{streamed, plain} {
		reply, _ := answer(t, responses(), served)
		equal(t, "reply", fmt.Sprint(reply.Thought, "|", reply.Text, "|", summary(reply.Calls), *reply.Usage), `a plan|Looking.|shell {"command":"pwd"}{90 64 0 9 <nil> false}`)
		messages := turn(reloaded(t, reply))
		holds(t, encode(request(responses(), messages...)), reasoningItem+`,{"type":"message","role":"assistant","phase":"commentary"`, "!fc_1")
		other := responses()
		other.Model = "another"
		holds(t, encode(request(other, messages...)), "!gAAA")
		holds(t, encode(request(settings(), messages...)), "!gAAA")
	}
}

func TestAResponseThatReachesTheLimitIsCut(t *testing.T) {
	t.Parallel()
	s := responses()
	s.MaxTokens = 60
	reply, _ := answer(t, s, llmtest.Say("All d").Usage(100, 60))
	equal(t, "finish", reply.Finish, "length")
}

func TestResponsesThatEndBadly(t *testing.T) {
	t.Parallel()
	incomplete := llmtest.Events(item(`{"type":"function_call","name":"shell","arguments":"{\"comm"}`),
		`{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}}}`)
	reply, _ := answer(t, responses(),
		llmtest.Events(item(callItem)),
		llmtest.Events(item(callItem), "[DONE]"),
		llmtest.Events(`{"type":"error","code":"server_error","message":"lost"}`),
		incomplete)
	equal(t, "calls", reply.Finish+": "+summary(reply.Calls), "length: shell {} broken cut")

	server := llmtest.New(t, llmtest.Events(`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"No."}}}`))
	_, err := server.Model().Complete(t.Context(), request(responses()), nil)
	equal(t, "too long", errors.As(err, new(*llm.TooLongError)), true)
	equal(t, "path", server.Requests()[0].Path, "/v1/responses")
}
