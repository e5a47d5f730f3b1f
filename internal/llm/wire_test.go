package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

var (
	paths   = map[string]string{llm.Chat: "/v1/chat/completions", llm.Responses: "/v1/responses", llm.Messages: "/v1/messages"}
	picture = llm.Image{MediaType: "image/png", Data: []byte("\x89PNG")}
)

func by(api string) *recordings.Settings {
	s := settings()
	s.API = api
	return s
}

func onEachWire(t *testing.T, test func(t *testing.T, api string)) {
	t.Parallel()
	for api := range paths {
		t.Run(api, func(t *testing.T) { test(t, api) })
	}
}

func TestAWireReadsTheRequestThatItWrote(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		s := by(api)
		s.Temperature, s.MaxTokens, s.Effort = new(0.0), 50, "low"
		req := request(s, append(pwdTurn(""), &llm.Message{Role: llm.User, Content: "and <this>?", Images: []llm.Image{picture}})...)
		read, streamed, err := llm.WireAt(paths[api]).ReadRequest([]byte(encode(req)))
		if err != nil || !streamed {
			t.Fatal(streamed, err)
		}
		holds(t, string(read.Settings.Tools[0].Parameters), `"timeout":{"type":"integer"}`)
		read.Settings.Tools[0].Parameters = s.Tools[0].Parameters // whose keys may be in another order
		read.Step = req.Step
		equal(t, "written again", encode(read), encode(req))
	})
}

func TestAWireReadsTheReplyThatItWrote(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		wire := llm.WireAt(paths[api])
		a := llm.Answer{ID: "r1", Reply: &recordings.Reply{
			Thought: "so", Text: "Two\nlines.", Usage: &recordings.Usage{Input: 90, Cached: 64, Output: 9},
			Calls: []recordings.Call{recordings.NewCall("shell", map[string]string{"command": "pwd"}), recordings.NewCall("wait", struct{}{})},
		}}
		var stream strings.Builder
		for _, e := range wire.StreamedReply(a) {
			_, _ = e.WriteTo(&stream)
		}
		for _, body := range []string{stream.String(), string(wire.WholeReply(a))} {
			got, _ := answer(t, by(api), llmtest.Raw(200, body))
			equal(t, "reply", fmt.Sprint(got.Thought, got.Text, summary(got.Calls), *got.Usage), fmt.Sprint(a.Thought, a.Text, summary(a.Calls), *a.Usage))
			equal(t, "finish", got.Finish, "tool_calls")
		}
	})
}

func TestTheScriptedServerEndsBadlyOnEachWire(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		reply, _ := answer(t, by(api), llmtest.Shell("rm -r x").Cut(), llmtest.Say("All d").Cut(), llmtest.Call("shell", `{"comm`).Finish("length"))
		equal(t, "reply", reply.Finish+": "+summary(reply.Calls), "length: shell {} broken cut")
	})
}

func TestTheScriptedServerWantsAResultForEachCall(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		step, model := pwdTurn(""), llmtest.New(t, llmtest.Say("hi")).Model()
		for want, messages := range map[string][]*llm.Message{"before the results": {step[0], user("and?")}, "follows no such call": step[1:]} {
			_, err := model.Complete(t.Context(), request(by(api), messages...), nil)
			holds(t, fmt.Sprint(err), want)
		}
	})
}

func TestAResultsImageIsSent(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		messages := turn(&recordings.Reply{Calls: []recordings.Call{{ID: "a", Tool: "read"}, {ID: "b", Tool: "read"}}})
		messages[1].Images, messages[1].Failed = []llm.Image{picture}, true
		server := llmtest.New(t, llmtest.Say("A cat."))
		if _, err := server.Model().Complete(t.Context(), request(by(api), messages...), nil); err != nil {
			t.Fatal(err)
		}
		holds(t, string(server.Bodies()[0]), "iVBORw==", "image/png")
	})
}
