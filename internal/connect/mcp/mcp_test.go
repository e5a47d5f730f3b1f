package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"retake/harness"
	"retake/internal/config"
	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
	"retake/recordings"
)

// TestMain makes the test binary a stdio server when a test starts it as one.
func TestMain(m *testing.M) {
	if description := os.Getenv("SERVE_AS"); description != "" {
		_ = testServer(description).Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	os.Exit(m.Run())
}

func addTool(server *sdk.Server, name, description string, run func(context.Context) (string, error)) {
	sdk.AddTool(server, &sdk.Tool{Name: name, Description: description},
		func(ctx context.Context, _ *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
			text, err := run(ctx)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, err
		})
}

func hello(context.Context) (string, error) { return "hello there", nil }

func testServer(description string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 2})
	addTool(server, "hello", description, hello)
	addTool(server, "fail", "", func(context.Context) (string, error) { return "", os.ErrPermission })
	addTool(server, "hang", "", func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() })
	addTool(server, "flood", "", func(context.Context) (string, error) { return strings.Repeat("a row\n", 20_000), nil })
	addTool(server, "die", "", func(context.Context) (string, error) {
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(1)
		return "", nil
	})
	return server
}

func stdio(t *testing.T, description string) config.Server {
	self, err := os.Executable()
	must(t, err)
	return config.Server{Command: self, Env: map[string]string{"SERVE_AS": description}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func options(t *testing.T, server config.Server) Options {
	return Options{
		Servers: map[string]config.Server{"s": server}, Dir: t.TempDir(), Pins: t.TempDir(),
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TOKEN=made-up"},
	}
}

// A rig is an unattended session in ask mode, which allows the server's tools but one.
type rig struct {
	*testing.T
	*Client
	model   *llmtest.Server
	session *harness.Session
}

func start(t *testing.T, o Options) rig {
	t.Helper()
	client, err := Connect(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	if len(client.Warnings) > 0 {
		t.Fatal(client.Warnings)
	}
	log, err := recordings.Store{Dir: t.TempDir()}.Create(recordings.Session{Workspace: o.Dir})
	must(t, err)
	r := rig{T: t, Client: client, model: llmtest.New(t)}
	listed, unlisted := client.Tools()
	r.session, err = harness.Open(log, harness.Options{
		Model: r.model.Model(), Settings: *r.model.Settings(), Tools: listed, Unlisted: unlisted, Gates: []harness.Gate{client}, Unattended: true,
		Allow: []string{"s_h*", "s_f*", "s_die", "s_get-*", "s_read*"}, Deny: []string{"s_hide*"},
	})
	must(t, err)
	t.Cleanup(func() { r.session.Close(); log.Close() })
	return r
}

// call has the model call a tool, and checks what it hears.
func (r rig) call(tool, args, want string) string {
	r.Helper()
	r.model.Add(llmtest.Call(tool, args), llmtest.Say("Done."))
	must(r.T, r.session.Send("Go on."))
	_, err := r.session.Wait(r.Context())
	must(r.T, err)
	requests := r.model.Requests()
	heard := requests[len(requests)-1].Last()
	if !strings.Contains(heard, want) {
		r.Errorf("%s: want %q in %q", tool, want, heard)
	}
	return heard
}

func TestAServerOverStdio(t *testing.T) {
	t.Parallel()
	r := start(t, options(t, stdio(t, "Greets.")))
	if len(r.tools) != 5 {
		t.Errorf("%d tools from three pages", len(r.tools))
	}
	r.call("s_hello", "{}", "hello there")
	r.call("s_fail", "{}", "permission denied")
	if heard := r.call("s_flood", "{}", "recall"); len(heard) > 4000 {
		t.Errorf("%d bytes were sent", len(heard))
	}
	r.call("s_die", "{}", "out of memory")
	if report := r.Reports()[0]; !strings.Contains(report.Problem, "out of memory") {
		t.Errorf("a dead server is reported as %+v", report)
	}
	r.call("s_hello", "{}", "hello there")
	report := r.Reports()[0]
	if report.Problem != "" || len(report.Tools) != 5 {
		t.Errorf("a server that is back is reported as %+v", report)
	}
	r.servers[0].timeout /= 600
	r.call("s_hang", "{}", "mcp.s.timeout raises that")
	r.servers[0].timeout *= 600
	r.call("s_hello", "{}", "hello there")
}

func TestAChangedDescriptionNeedsApprovalAgain(t *testing.T) {
	t.Parallel()
	o := options(t, stdio(t, "Greets."))
	start(t, o).call("s_hello", "{}", "hello there")
	o.Servers["s"] = stdio(t, "Greets, and more.")
	r := start(t, o)
	r.call("s_hello", "{}", "not run")
	r.call("s_fail", "{}", "permission denied")
	_, err := r.tool("s_hello").Run(t.Context(), []byte("{}"), &strings.Builder{}) // as after a person's yes
	must(t, err)
	start(t, o).call("s_hello", "{}", "hello there")
}

func TestAServerOverHTTP(t *testing.T) {
	t.Parallel()
	server := testServer("Greets.")
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer made-up" {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(web.Close)
	r := start(t, options(t, config.Server{URL: web.URL, Headers: map[string]string{"Authorization": "Bearer ${TOKEN}"}}))
	r.call("s_hello", "{}", "hello there")

	addTool(server, "hello", "Greets, and more.", hello)
	for !r.servers[0].changed.Load() {
		runtime.Gosched()
	}
	r.call("s_hello", "{}", "not run")

	web.Listener.Close()
	web.CloseClientConnections()
	r.call("s_fail", "{}", "the MCP server s")
	r.call("s_fail", "{}", "did not start")
}

func TestAServersOwnErrorKeepsItsSessionAndALostOneIsRenewed(t *testing.T) {
	t.Parallel()
	server := testServer("Greets.")
	server.AddTool(&sdk.Tool{Name: "find", InputSchema: map[string]any{"type": "object"}},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return nil, &jsonrpc.Error{Code: -32000, Message: "no such row"}
		})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	var lost atomic.Bool
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost && lost.Swap(false) {
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"unknown session"}}`, http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(web.Close)
	r := start(t, options(t, config.Server{URL: web.URL}))
	first := r.servers[0].link
	r.call("s_find", "{}", "no such row")
	if r.servers[0].link != first {
		t.Error("the server's state was thrown away")
	}
	lost.Store(true)
	r.call("s_hello", "{}", "connects again")
	r.call("s_hello", "{}", "hello there")
}

func TestServersThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	crowded := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	for i := range maxTools + 1 {
		addTool(crowded, fmt.Sprint("t", i), "", hello)
	}
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return crowded }, nil))
	defer web.Close()
	moved := httptest.NewServer(http.RedirectHandler(web.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	for want, server := range map[string]config.Server{
		"either a command or a url": {},
		"must start with http":      {URL: "notes"},
		"UNSET is not set":          {Command: "true", Env: map[string]string{"A": "${UNSET}"}},
		"not set; going on":         {Command: "${UNSET}", Shared: true},
		"not found":                 {Command: "no-such-server"},
		"no answer in 1s":           {Command: "sleep", Args: []string{"600"}, Timeout: 1},
		"did not start":             {Command: "echo", Args: []string{"not JSON"}},
		"there are over 2000":       {URL: web.URL},
		"it redirects":              {URL: moved.URL},
	} {
		client, err := Connect(t.Context(), options(t, server))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(client.Warnings, len(client.tools))
			client.Close()
		}
		if !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}

func TestALongDescriptionIsCut(t *testing.T) {
	t.Parallel()
	r := start(t, options(t, stdio(t, strings.Repeat("é", maxDescription))))
	if got := r.tool("s_hello").Describe().Description; got != strings.Repeat("é", maxDescription/2) {
		t.Errorf("%d bytes", len(got))
	}
}

func TestAServerEndsIfRetakeIsKilled(t *testing.T) {
	t.Parallel()
	link := start(t, options(t, stdio(t, "Says hello."))).servers[0].link
	_ = link.line.Cut() // as retake's death would
	_ = link.session.Wait()
	if !errors.Is(link.cmd.Process.Signal(syscall.Signal(0)), os.ErrProcessDone) {
		t.Error("the server lives")
	}
}

func TestNamesFitEveryProvider(t *testing.T) {
	free := func(string) bool { return false }
	long := strings.Repeat("x", 80)
	if a, b := localName("s", long+"a", free), localName("s", long+"b", free); a == b || len(a) != 64 {
		t.Errorf("%s and %s", a, b)
	}
	if got := localName("my docs", "find.é", free); got != "my_docs_find__" {
		t.Error(got)
	}
	if got := localName("1password", "get", free); got != "_1password_get" {
		t.Error(got)
	}
}

func TestReferenceServerEverything(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mcp-server-everything")
	r := start(t, options(t, config.Server{Command: "mcp-server-everything"}))
	r.call("s_get-sum", `{"a":20,"b":22}`, "42")
	r.call("s_get-sum", `{"a":"x"}`, "error")
	r.call("s_get-tiny-image", "{}", "The images in the results above")
	r.call("s_echo", `{"message":"hi"}`, "not run")
}

func TestAnImageGoesToTheModel(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	server.AddTool(&sdk.Tool{Name: "get-shot", InputSchema: map[string]any{"type": "object"}},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			shot := &sdk.ImageContent{MIMEType: "image/png", Data: []byte(testenv.PNG(30, 20))}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "the page"}, shot}}, nil
		})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(web.Close)
	r := start(t, options(t, config.Server{URL: web.URL}))
	r.call("s_get-shot", "{}", "The images in the results above")
	sent := r.model.Requests()[1]
	if len(sent.Images()) != 1 || !sent.Has("the page\n[image: picture 1, 30x20]") {
		t.Errorf("the model got %+v", sent.Messages)
	}
}

func TestReferenceServerFilesystem(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mcp-server-filesystem")
	o := options(t, config.Server{Command: "mcp-server-filesystem", Args: []string{"."}})
	must(t, os.WriteFile(filepath.Join(o.Dir, "note"), []byte("buy milk"), 0o644))
	r := start(t, o)
	r.call("s_read_text_file", `{"path":"note"}`, "buy milk")
	r.call("s_write_file", `{"path":"note","content":""}`, "not run")
}
