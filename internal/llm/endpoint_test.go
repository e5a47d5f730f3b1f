package llm_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"retake/internal/llm"
	"retake/internal/llm/llmtest"
)

func TestResolve(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ provider, baseURL, model, set, want string }{
		{"", "", "gpt-5", "OPENAI_API_KEY", "https://api.openai.com/v1 key responses 272000"},
		{"", "", "gpt-5", "", "openai needs a key; set OPENAI_API_KEY"},
		{"", "http://localhost:9/v1/chat/completions/", "m", "", "http://localhost:9/v1   0 []"},
		{"", "https://openrouter.ai/api/v1", "anthropic/claude", "OPENAI_API_KEY", "key  0 [reasoning-field cache-key cache-marks]"},
		{"", "https://api.groq.com.example/v1", "m", "GROQ_API_KEY", "example/v1   0 []"},
		{"Groq", "", "m", "OPENAI_API_KEY", "set GROQ_API_KEY"},
		{"llama-cpp", "", "m", "OPENAI_API_KEY", "http://localhost:8080/v1   0"},
		{"azure", "", "m", "", "azure needs --base-url"},
		{"olama", "", "m", "", "choose from openai, azure"},
		{"", "localhost:8080", "m", "", "should look like http://"},
	} {
		endpoint, s, err := llm.Resolve(test.provider, test.baseURL, test.model, func(name string) string {
			return map[string]string{test.set: " key\r\n"}[name]
		})
		holds(t, fmt.Sprintln(endpoint.Address(), endpoint.Key, s.API, s.ContextWindow, s.Quirks, err), test.want)
	}
	_, _, err := llm.Resolve("", "", "m", func(string) string { return "one\ntwo" })
	holds(t, fmt.Sprint(err), "OPENAI_API_KEY holds a character", "!two")
}

func TestEveryPresetSendsItsKey(t *testing.T) {
	t.Parallel()
	for _, provider := range llm.Providers() {
		server := llmtest.New(t, llmtest.Error(401, "no"))
		endpoint, s, err := llm.Resolve(provider, server.URL+"?api-version=1", "m", func(name string) string { return "key-of-" + name })
		if err != nil {
			t.Fatal(provider, err)
		}
		endpoint.Headers = map[string]string{"X-Team": "red"}
		holds(t, failure(t, endpoint), endpoint.KeyVariable)
		got := server.Requests()[0]
		equal(t, provider, fmt.Sprintln(s.Provider, got.Path, got.Header.Get("Authorization"), got.Header.Get("X-Team")),
			fmt.Sprintln(provider, "/v1/chat/completions?api-version=1", "Bearer key-of-"+endpoint.KeyVariable, "red"))
	}
}

func TestContextWindow(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		provider, path, page string
		want                 int
	}{
		{"openrouter", "/v1/models", `{"data":[{"id":"z","context_length":1},{"id":"m","context_length":4000}]}`, 4000},
		{"groq", "/v1/models", `{"data":[{"id":"m","context_window":4000}]}`, 4000},
		{"mistral", "/v1/models", `{"data":[{"id":"m","max_context_length":4000}]}`, 4000},
		{"", "/v1/models", `{"data":[{"id":"m","max_model_len":4000}]}`, 4000},
		{"ollama", "/api/ps", `{"models":[{"name":"m:latest","context_length":4000}]}`, 4000},
		{"llama.cpp", "/props", `{"default_generation_settings":{"n_ctx":4000}}`, 4000},
		{"lmstudio", "/api/v0/models", `{"data":[{"id":"m","state":"loaded","max_context_length":9000,"loaded_context_length":4000}]}`, 4000},
		{"lmstudio", "/api/v0/models", `{"data":[{"id":"m","state":"not-loaded","max_context_length":9000}]}`, 0},
		{"", "/props", `{"default_generation_settings":{"n_ctx":4000}}`, 0}, // no probing outside the base URL
	} {
		mux := http.NewServeMux()
		mux.HandleFunc("GET "+test.path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, test.page) })
		server := httptest.NewServer(mux)
		window, _ := llm.NewClient(llm.Endpoint{Provider: test.provider, BaseURL: server.URL + "/v1"}).ContextWindow(t.Context(), "m")
		server.Close()
		equal(t, test.page, window, test.want)
	}
}
