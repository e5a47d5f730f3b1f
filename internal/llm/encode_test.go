package llm_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"retake/internal/llm"
	"retake/recordings"
)

// Logged hashes rest on these bytes. To change them takes a new EncoderVersion.
func TestVersionOneBodies(t *testing.T) {
	t.Parallel()
	s := settings()
	s.Encoder = 1
	s.Temperature, s.MaxTokens, s.Effort, s.Reminder = new(0.0), 9, "low", "é<\"\x01\t"
	req := request(s, pwdTurn("hm")...)
	const tool = `"name":"shell","description":"Run a command.","parameters":{"type":"object","properties":{"command":{"type":"string"},"timeout":{"type":"integer"}}}`
	const reminder = `{"role":"user","content":"é<\"\u0001\t"}]}`
	equal(t, "chat", encode(req), `{"max_tokens":9,"model":"m","reasoning_effort":"low","stream":true,"stream_options":{"include_usage":true},"temperature":0,`+
		`"tools":[{"type":"function","function":{`+tool+`}}],"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"go"},`+
		`{"role":"assistant","reasoning_content":"hm","content":"","tool_calls":[{"id":"c1","type":"function","function":{"name":"shell","arguments":"{\"command\":\"pwd\"}"}}]},`+
		`{"role":"tool","tool_call_id":"c1","content":"ok"},`+reminder)
	s.API = llm.Responses
	equal(t, "responses", encode(req), `{"include":["reasoning.encrypted_content"],"instructions":"Be brief.","max_output_tokens":9,"model":"m",`+
		`"reasoning":{"effort":"low","summary":"auto"},"store":false,"stream":true,"temperature":0,"tools":[{"type":"function","strict":false,`+tool+`}],`+
		`"input":[{"role":"user","content":"go"},{"type":"function_call","call_id":"c1","name":"shell","arguments":"{\"command\":\"pwd\"}"},`+
		`{"type":"function_call_output","call_id":"c1","output":"ok"},`+reminder)
}

func TestOnlyWhatWasAskedForIsSent(t *testing.T) {
	t.Parallel()
	s := settings()
	holds(t, encode(request(s)), "!temperature", "!top_p", "!_tokens", "!effort", "!cache_control")
	s.Extra = map[string]json.RawMessage{"seed": []byte("7"), "stream_options": []byte("null"), "model": []byte(`"other"`), "messages": []byte("[]")}
	holds(t, encode(request(s)), `{"model":"other","seed":7,"stream":true,"tools"`, `!"messages":[]`)
}

func TestAMalformedCallIsSentBackWellFormed(t *testing.T) {
	t.Parallel()
	reply := &recordings.Reply{Calls: []recordings.Call{{Tool: "shell<|x|>", Args: []byte(`{"a":`)}, {Args: []byte("[1]")}}}
	holds(t, encode(request(settings(), turn(reply)...)), `{"name":"shell__x__","arguments":"{}"}`, `{"name":"unnamed","arguments":"{}"}`)
}

func TestCacheMarksFollowTheConversation(t *testing.T) {
	t.Parallel()
	s := settings("cache-marks")
	s.Reminder = "Mind."
	const mark = `,"cache_control":{"type":"ephemeral"}}]}`
	var encoder llm.Encoder
	req := request(s)
	holds(t, string(encoder.Encode(req)), `"Be brief."`+mark, `"go"`+mark)
	req.Messages = append(req.Messages, pwdTurn("")...)
	holds(t, string(encoder.Encode(req)), `"Be brief."`+mark, `"content":"go"}`, `"ok"`+mark+`,{"role":"user","content":"Mind."}`)
}

func init() { testing.Init(); _ = flag.Set("rapid.seed", "1") }

func TestABodyDependsOnItsRequestAlone(t *testing.T) {
	t.Parallel()
	text := rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 8), func(b []byte) string { return string(b) })
	quirks := rapid.SampledFrom([]string{"cache-marks", "alternate-roles", "no-system", "always-reasoning", "signed-calls", llm.TextTools})
	rapid.Check(t, func(t *rapid.T) {
		var encoder llm.Encoder
		req := request(settings())
		t.Repeat(map[string]func(*rapid.T){
			"say": func(t *rapid.T) { req.Messages = append(req.Messages, user(text.Draw(t, "text"))) },
			"step": func(t *rapid.T) {
				odd := text.Draw(t, "odd")
				call := recordings.Call{ID: odd, Tool: odd, Args: []byte(odd), Opaque: []byte(odd)}
				req.Messages = append(req.Messages, turn(&recordings.Reply{Model: "m", Thought: odd, Opaque: []byte(odd), Calls: []recordings.Call{call}})...)
			},
			"anchor": func(t *rapid.T) { req.Anchors = rapid.SliceOfN(rapid.IntRange(0, 9), 0, 2).Draw(t, "anchors") },
			"look": func(*rapid.T) {
				req.Messages = append(req.Messages, &llm.Message{Role: llm.Tool, Images: []llm.Image{picture}})
			},
			"rewind": func(t *rapid.T) { req.Messages = req.Messages[:rapid.IntRange(0, len(req.Messages)).Draw(t, "to")] },
			"set": func(t *rapid.T) {
				req.Settings.Quirks, req.Settings.Reminder = rapid.SliceOf(quirks).Draw(t, "quirks"), text.Draw(t, "reminder")
				req.Settings.API, req.Settings.System = rapid.SampledFrom([]string{llm.Chat, llm.Responses, llm.Messages}).Draw(t, "api"), text.Draw(t, "system")
			},
			"": func(t *rapid.T) {
				body, digest := encoder.EncodeAndHash(req)
				if string(body) != encode(req) || digest != llm.Hash(body) || !json.Valid(body) {
					t.Fatalf("got  %s\nwant %s", body, encode(req))
				}
			},
		})
	})
}

// BenchmarkNextRequest encodes and hashes a request that has one new step.
func BenchmarkNextRequest(b *testing.B) {
	for _, steps := range []int{1, 500} {
		b.Run(fmt.Sprint("step", steps), func(b *testing.B) {
			var encoder llm.Encoder
			req := request(settings())
			for range steps - 1 {
				req.Messages = append(req.Messages, pwdTurn(strings.Repeat("so ", 10))...)
			}
			before := len(req.Messages)
			for b.Loop() {
				req.Messages = append(req.Messages[:before], pwdTurn("")...)
				encoder.Encode(req)
			}
		})
	}
}
