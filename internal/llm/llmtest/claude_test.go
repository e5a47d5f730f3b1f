package llmtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"retake/recordings"
)

const marked = `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`

func claude(more, content string) (*claudeRequest, error) {
	body := `{"model":"m","max_tokens":9,` + more + `"messages":[{"role":"user","content":[` + content + `]}]}`
	return readClaude(Request{Body: []byte(body), Header: http.Header{"Anthropic-Version": {"2023-06-01"}}})
}

func TestTheScriptedClaudeRefuses(t *testing.T) {
	t.Parallel()
	const call = `{"type":"tool_use","id":"a","input":{}}`
	for want, c := range map[string][2]string{
		"Extra inputs":        {`"stream_options":{},`, marked},
		"top level":           {`"tools":[{"input_schema":{"type":"object","anyOf":[]}}],`, marked},
		"non-empty":           {"", ""},
		"non-whitespace":      {"", `{"type":"tool_result","content":[{"type":"text","text":" "}]}`},
		"must be unique":      {"", call + "," + call},
		"Invalid `signature`": {"", `{"type":"thinking","thinking":"a","signature":"forged"}`},
		"maximum of 4":        {"", strings.Repeat(marked+",", 4) + marked},
		"media_type":          {"", `{"type":"image","source":{"type":"base64","media_type":"image/bmp"}}`},
	} {
		if _, err := claude(c[0], c[1]); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAMarkLooksBackTwentyBlocks(t *testing.T) {
	t.Parallel()
	long := `{"type":"text","text":"` + strings.Repeat("word ", 1000) + `"},`
	for added, found := range map[int]bool{19: true, 20: false} {
		server := New(t)
		var usage recordings.Usage
		for _, n := range []int{0, added} {
			req, err := claude("", long+strings.Repeat(`{"type":"text","text":"a"},`, n)+marked)
			if err != nil {
				t.Fatal(err)
			}
			server.cache.bill(req, Reply{}, &usage)
		}
		if usage.Cached > 0 != found {
			t.Errorf("after %d more blocks: %+v", added, usage)
		}
	}
}
