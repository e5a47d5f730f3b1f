package llm_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"retake/internal/llm"
	"retake/internal/llm/catalogue"
	"retake/internal/llm/llmtest"
)

func TestEachModelHasItsOwnPrice(t *testing.T) {
	t.Parallel()
	mine := &catalogue.Price{Input: 77}
	for _, test := range []struct {
		endpoint    llm.Endpoint
		model, want string
	}{
		{llm.Endpoint{Provider: "openai"}, "gpt-5", "1.25"},
		{llm.Endpoint{BaseURL: "http://gateway/v1"}, "openai/gpt-5", "1.25"},
		{llm.Endpoint{Provider: "llama.cpp"}, "gpt-5", "unknown"},
		{llm.Endpoint{Provider: "llama.cpp", Capped: true}, "gpt-5", "0"},
		{llm.Endpoint{Provider: "openai", Price: mine, PriceFor: "gpt-5"}, "gpt-5", "77"},
		{llm.Endpoint{Provider: "openai", Price: mine, PriceFor: "gpt-5"}, "gpt-5-mini", "0.25"}, // as a summariser
		{llm.Endpoint{Provider: "openai", Price: mine, PriceFor: "gpt-5"}, "tuned", "77"},
	} {
		got := "unknown"
		if price := llm.NewClient(test.endpoint).Price(test.model); price != nil {
			got = fmt.Sprint(price.Input)
		}
		equal(t, fmt.Sprint(test), got, test.want)
	}
}

func TestAReplyWithNoCostStopsACappedClient(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Say("Priced.").Cost(0.5), llmtest.Say("Not priced."))
	client := llm.NewClient(llm.Endpoint{BaseURL: server.URL, Capped: true})
	for _, want := range []error{nil, llm.ErrNoPrice, llm.ErrNoPrice} {
		if _, err := client.Complete(t.Context(), request(settings()), nil); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	equal(t, "requests", len(server.Requests()), 2)
}

func TestEveryPageOfModelsIsRead(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		last, _ := strconv.Atoi(r.FormValue("after_id"))
		if r.FormValue("team") == "stuck" {
			last = 0
		}
		fmt.Fprintf(w, `{"data":[{"id":"%d"},{"id":"%d","max_input_tokens":4000}],"has_more":%t}`, last+1, last+2, last < 4)
	}))
	defer server.Close()
	client := llm.NewClient(llm.Endpoint{Provider: "anthropic", BaseURL: server.URL + "?team=red"})
	models, err := client.Choices(t.Context())
	equal(t, "models", fmt.Sprint(len(models), err), fmt.Sprint(6+len(catalogue.Named("anthropic").Models), nil))
	window, _ := client.ContextWindow(t.Context(), "6")
	equal(t, "the last page's window", window, 4000)
	models, _ = llm.NewClient(llm.Endpoint{BaseURL: server.URL + "?team=stuck"}).Models(t.Context())
	equal(t, "models of a server that repeats its page", len(models), 2)
}

func TestOnlyAHostedModelIsExpectedInTheCatalogue(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]bool{"https://gateway.example/v1": true, "http://localhost:1/v1": false, "http://[::1]/v1": false} {
		endpoint := llm.Endpoint{BaseURL: address}
		equal(t, address, endpoint.Unknown("mine") != "", want)
		equal(t, address, endpoint.Unknown("gpt-5"), "")
	}
}
