package llm_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"retake/internal/llm"
)

// drip asks a server that sends an event every 5 ms, and after so many, the last.
func drip(t *testing.T, api string, patience time.Duration, event string, times int, last string) error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tick := time.Tick(5 * time.Millisecond)
		for range times {
			_, _ = fmt.Fprint(w, event+"\n\n")
			if http.NewResponseController(w).Flush() != nil || r.Context().Err() != nil {
				return
			}
			<-tick
		}
		_, _ = fmt.Fprint(w, last+"\n\n")
	}))
	defer server.Close()
	s := settings()
	s.API = api
	_, err := llm.NewClient(llm.Endpoint{BaseURL: server.URL, Patience: patience}).Hasten().Complete(t.Context(), request(s), nil)
	return err
}

func TestOnlyProgressHoldsOffTheStallTimeout(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ api, event string }{
		{"", ": still here"},
		{"", "event: ping\ndata: {}"},
		{"", `data: {"choices":[{"delta":{"role":"assistant","content":""}}],"usage":{"prompt_tokens":1}}`},
		{"", `data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":""}]}}]}`},
		{"", `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"shell","arguments":""}}]}}]}`},
		{llm.Responses, `data: {"type":"response.in_progress"}`},
		{llm.Responses, `data: {"type":"response.function_call_arguments.delta","delta":""}`},
	} {
		holds(t, fmt.Sprint(drip(t, test.api, 30*time.Millisecond, test.event, 2000, "")), "no progress for 30ms")
	}
}

func TestASlowReplyOutlastsTheStallTimeout(t *testing.T) {
	t.Parallel()
	const stop = `data: {"choices":[{"delta":{"content":"."},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]"
	for name, test := range map[string]struct{ api, event, last string }{
		"thought":   {"", `data: {"choices":[{"delta":{"reasoning":"a"}}]}`, stop},
		"call":      {"", `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":" "}}]}}]}`, stop},
		"arguments": {llm.Responses, `data: {"type":"response.function_call_arguments.delta","delta":"a"}`, `data: {"type":"response.completed"}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := drip(t, test.api, time.Second, test.event, 240, test.last); err != nil {
				t.Error(err)
			}
		})
	}
}
