package llm_test

import (
	"testing"

	"retake/internal/llm"
	"retake/internal/llm/catalogue"
	"retake/internal/llm/llmtest"
)

func TestTheCatalogueKnowsWhoCannotSee(t *testing.T) {
	blind := 0
	for _, model := range catalogue.Named("openrouter").Models {
		_, settings, err := llm.Resolve("openrouter", "", model.ID, func(string) string { return "a key" })
		if err != nil || llm.Blind(&settings) == model.Images {
			t.Errorf("%s: it has the quirks %v, %v", model.ID, settings.Quirks, err)
		}
		if !model.Images {
			blind++
		}
	}
	if blind == 0 {
		t.Error("every model sees")
	}
}

func TestAnImagesBytesAreNotTakenForTokens(t *testing.T) {
	large := llm.Image{MediaType: "image/png", Data: make([]byte, 500_000)}
	server := llmtest.New(t, llmtest.Raw(200, `{"choices":[{"message":{"content":"Black."},"finish_reason":"stop"}]}`))
	req := llm.Request{Settings: server.Settings(), Messages: []*llm.Message{{Role: llm.User, Content: "This?", Images: []llm.Image{large}}}}
	reply, err := server.Model().Complete(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !reply.Usage.Estimated || reply.Usage.Input > 2000 {
		t.Errorf("the usage is %+v", reply.Usage)
	}
}
