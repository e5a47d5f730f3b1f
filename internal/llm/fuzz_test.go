package llm

import (
	"encoding/json"
	"strings"
	"testing"

	"retake/recordings"
)

var fuzzTools = []recordings.Tool{{Name: "shell", Parameters: []byte(`{"properties":{"n":{"type":"integer"}}}`)}}

// sendable wants a reply to be one that can be logged and sent back.
func sendable(t *testing.T, s *recordings.Settings, reply *recordings.Reply) {
	for _, call := range reply.Calls {
		if !json.Valid(call.Args) || call.Args[0] != '{' || call.Cut && call.Broken == "" {
			t.Fatalf("unsound call: %+v", call)
		}
	}
	message := &Message{Role: Assistant, Content: reply.Text, Thought: reply.Thought, Calls: reply.Calls, Opaque: reply.Opaque}
	body := new(Encoder).Encode(Request{Settings: s, Messages: []*Message{message}})
	_, err := json.Marshal(reply)
	if err != nil || !json.Valid(body) {
		t.Fatalf("%v: %s", err, body)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"<think>","reasoning_details":[{"type":"reasoning.text","text":"a"},{"type":"reasoning.text"}],"tool_calls":[{"index":0,"function":{"name":"s","arguments":"{"}}]}}]}`, Chat)
	f.Add(`{"status":"completed","output":[{"type":"reasoning","encrypted_content":"x"},{"type":"function_call","arguments":{}}]}`, Responses)
	f.Add("event: error\ndata: {\"error\":[{\"message\":\"context length of 1,024\",\"code\":400}]}\n\n", Chat)
	f.Add(`{"type":"message","content":[{"type":"thinking","signature":"s"},{"type":"text"},{"type":"tool_use","input":[]}],"stop_reason":"max_tokens"}`, Messages)
	f.Fuzz(func(t *testing.T, body, api string) {
		d := &draft{settings: &recordings.Settings{API: api, Tools: fuzzTools}, watch: func(Delta) {}}
		_ = tooLong(streamError([]byte(body)))
		_ = d.receive(strings.NewReader(body), func() {})
		sendable(t, d.settings, d.reply(false))
	})
}

func FuzzWait(f *testing.F) {
	f.Add(`try again in 1h2m3.5s, "retryDelay": "9s", retry_after: 1`)
	f.Fuzz(func(t *testing.T, body string) {
		wait := waitInBody([]byte(body))
		if wait != nil && *wait < 0 {
			t.Fatal(*wait)
		}
	})
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"messages":[{"role":"developer","content":[{"type":"image_url","image_url":{"url":"data:;base64,AA=="}}]},{"role":"assistant","tool_calls":[{}]}],"tools":[{}]}`)
	f.Add(`{"input":[{"type":"reasoning","summary":[{}]},{"type":"custom_tool_call"},{"type":"function_call_output","output":"a"}]}`)
	f.Add(`{"system":"a","messages":[{"role":"user","content":[{"type":"image"},{"type":"tool_result","content":[{"type":"text"}]}]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for api, wire := range wires {
			req, _, err := wire.ReadRequest([]byte(body))
			if err != nil {
				continue
			}
			if again := new(Encoder).Encode(req); !json.Valid(again) {
				t.Fatalf("%s: %s", api, again)
			}
		}
	})
}

func FuzzText(f *testing.F) {
	f.Add("<think>a</think>```\n```\n<tool_call>{\"name\":\"shell\",\"arguments\":{}}</tool_call>", 3)
	f.Add("<function=shell><parameter=n>1</parameter></function>", 9)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		d := &draft{settings: &recordings.Settings{Tools: fuzzTools}, watch: func(Delta) {}}
		cut = min(max(cut, 0), len(text))
		d.addText(text[:cut])
		d.addText(text[cut:])
		sendable(t, d.settings, d.reply(false))
	})
}
