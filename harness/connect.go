package harness

import (
	"cmp"
	"os"

	"retake/internal/llm"
)

// Connect points the options at a model on a server: a
// provider's preset, an address, or both. The key comes from the provider's
// usual variable, and is kept secret. It contacts nobody yet.
func (o *Options) Connect(provider, baseURL, model string) error {
	endpoint, preset, err := llm.Resolve(provider, baseURL, model, os.Getenv)
	if err != nil {
		return err
	}
	o.Model, o.Secrets = llm.NewClient(endpoint), append(o.Secrets, endpoint.Key)
	s := &o.Settings
	s.Provider, s.Model, s.API, s.Quirks = preset.Provider, preset.Model, preset.API, preset.Quirks
	s.ContextWindow, s.MaxTokens = cmp.Or(s.ContextWindow, preset.ContextWindow), cmp.Or(s.MaxTokens, preset.MaxTokens)
	return nil
}
