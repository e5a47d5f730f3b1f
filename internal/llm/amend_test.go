package llm

import (
	"encoding/json"
	"testing"
)

func FuzzBody(f *testing.F) {
	f.Add(`{"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"x"},null]}],"input":"hi"}`)
	f.Add(`{"messages":[{"role":"tool","tool_call_id":"a"},3],"input":[{"type":"function_call_output","call_id":"a"}]}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, data string) {
		for _, wire := range wires {
			body, err := OpenBody(wire, []byte(data))
			if err != nil {
				continue
			}
			for i, item := range body.Items {
				for _, m := range body.Read(item) {
					body.Items[i] = body.WithResult(item, m.CallID, Substitute{Text: "new"})
				}
			}
			body.SetModel("other")
			if got := body.Bytes(); !json.Valid(got) {
				t.Errorf("got %s", got)
			}
		}
	})
}
