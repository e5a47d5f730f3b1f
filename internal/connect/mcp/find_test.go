package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"retake/internal/config"
)

func TestManyToolsAreFoundOnDemand(t *testing.T) {
	t.Parallel()
	crowded := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	for i := range 300 {
		addTool(crowded, fmt.Sprint("list_", i), "Lists the rows of a table.", hello)
	}
	addTool(crowded, "hide_invoice", "Hides a row.", hello)
	sdk.AddTool(crowded, &sdk.Tool{Name: "fetch_bill", Description: "Gets an invoice by its number."},
		func(_ context.Context, _ *sdk.CallToolRequest, in struct{ N int64 }) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint("bill ", in.N)}}}, nil, nil
		})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return crowded }, nil))
	t.Cleanup(web.Close)
	o := options(t, config.Server{URL: web.URL})
	o.Servers["small"] = stdio(t, "Greets.")
	r := start(t, o)

	if heard := r.call(findName, `{"query":"get the invoices by number"}`, `"N"`); !strings.HasPrefix(heard, "s_fetch_bill") {
		t.Errorf("the best match is not first: %.80s", heard)
	}
	if heard := r.call(findName, `{"query":"rows"}`, "more"); len(heard) > 4000 {
		t.Errorf("%d bytes were sent", len(heard))
	}
	r.call(findName, `{"query":"zebra"}`, "No tool matches")
	r.call(callName, `{"tool":"s_fetch_bill","arguments":"{\"N\":7}"}`, "bill 7")
	r.call(callName, `{"tool":"s_fetch_bill","arguments":{"N":8}}`, "bill 8")
	r.call(callName, `{"tool":"s_hide_invoice","arguments":"{}"}`, `rule "s_hide*" forbids`)
	r.call(callName, `{"tool":"s_list_1"}`, "not run") // no rule allows it
	r.call(callName, `{"tool":"shell","arguments":"{}"}`, "no MCP tool")
	r.call(callName, `{"tool":"s_fetch_bill","arguments":"[7]"}`, "one JSON object")

	var last struct{ Tools, Messages json.RawMessage }
	for _, body := range r.model.Bodies() {
		var sent struct{ Tools, Messages json.RawMessage }
		must(t, json.Unmarshal(body, &sent))
		if last.Tools != nil && (!bytes.Equal(sent.Tools, last.Tools) || !bytes.HasPrefix(sent.Messages, last.Messages[:len(last.Messages)-1])) {
			t.Fatal("a request does not start with the one before")
		}
		last = sent
	}
	if !bytes.Contains(last.Tools, []byte("small_hello")) || bytes.Contains(last.Tools, []byte("s_list")) {
		t.Errorf("the tools are %s", last.Tools)
	}
	if bytes.Contains(last.Messages, []byte(`"name":"s_`)) {
		t.Error("the conversation shows a call of a tool that is not listed")
	}
	r.call("s_fetch_bill", `{"N":9}`, "bill 9")
}
