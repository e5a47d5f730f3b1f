package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"retake/harness"
	"retake/internal/llm"
	"retake/internal/llm/catalogue"
	"retake/recordings"
)

// ReplayPrefix starts the name of a model that plays a recording's replies.
const ReplayPrefix = "replay:"

// OpenModel returns the named model on the settings' server. It contacts nobody yet.
func (s Setup) OpenModel(name string) (harness.Model, recordings.Settings, error) {
	if session, ok := strings.CutPrefix(name, ReplayPrefix); ok {
		session = cmp.Or(session, "demo")
		model, err := s.replay(session)
		return model, recordings.Settings{Encoder: llm.EncoderVersion, Model: ReplayPrefix + session, ContextWindow: s.Settings.ContextWindow}, err
	}
	endpoint, settings, err := s.Endpoint(name)
	if err != nil {
		return nil, settings, err
	}
	if err := endpoint.CheckPrice(name); err != nil {
		return nil, settings, settingsError{err}
	}
	return llm.NewClient(endpoint), settings, nil
}

// checkModels refuses a summariser that a cost limit cannot cover, and says
// once if the session's own model is unknown.
func (b *builder) checkModels() error {
	c := b.Settings
	_, remote := b.options.Model.(*llm.Client)
	if !remote || b.Model != nil {
		return nil
	}
	endpoint, _, err := b.Endpoint(c.Model)
	if err != nil {
		return err
	}
	if c.CompressModel != "" {
		if err := endpoint.CheckPrice(c.CompressModel); err != nil {
			return settingsError{err}
		}
	}
	if caveat := b.Caveat(c.Model); caveat != "" {
		b.warn(caveat)
	}
	return nil
}

// Caveat returns a notice if neither the catalogue nor the settings know a hosted model, or "".
func (s Setup) Caveat(model string) string {
	endpoint, _, err := s.Endpoint(model)
	toldAll := s.Settings.ContextWindow > 0 && s.Settings.Price != nil
	if err != nil || toldAll || strings.HasPrefix(model, ReplayPrefix) {
		return ""
	}
	return endpoint.Unknown(model)
}

func (s Setup) replay(session string) (harness.Model, error) {
	if s.Replay != nil {
		return s.Replay(session)
	}
	rec, err := s.Store().Read(session)
	if err != nil {
		return nil, err
	}
	return llm.Replay(rec.Timeline("")).Of(rec), nil
}

// ListModels returns the models that the settings' server and the catalogue
// list. If the server fails, it returns the catalogue's with the error.
func (s Setup) ListModels(ctx context.Context) ([]string, error) {
	endpoint, _, err := s.Endpoint("any")
	if err != nil {
		return nil, err
	}
	listings, err := llm.NewClient(endpoint).Choices(ctx)
	var names []string
	for _, listing := range listings {
		names = append(names, listing.ID)
	}
	return names, err
}

// Endpoint lays the user's settings over the provider's preset.
func (s Setup) Endpoint(model string) (llm.Endpoint, recordings.Settings, error) {
	c := s.Settings
	endpoint, settings, err := llm.Resolve(c.Provider, c.BaseURL, model, os.Getenv)
	if err != nil {
		return endpoint, settings, settingsError{err}
	}
	if s.misdirected(endpoint) {
		return endpoint, settings, badSettings("OPENAI_BASE_URL would send the key in %s to %s; unset it or, if you mean that, pass the address as --base-url",
			endpoint.KeyVariable, endpoint.Address())
	}
	for name, value := range c.Headers {
		if endpoint.Headers == nil {
			endpoint.Headers = map[string]string{}
		}
		endpoint.Headers[name] = os.ExpandEnv(value)
	}
	endpoint.Patience = time.Duration(c.StallTimeout) * time.Second
	if p := c.Price; p != nil {
		endpoint.Price = &catalogue.Price{Input: p.Input, CacheRead: p.Cached, CacheWrite: p.CacheWrite, Output: p.Output}
	}
	endpoint.PriceFor, endpoint.Capped = c.Model, c.MaxCost > 0
	settings.API, settings.ContextWindow = cmp.Or(c.API, settings.API), cmp.Or(c.ContextWindow, settings.ContextWindow)
	settings.Effort, settings.Temperature, settings.TopP = c.Effort, c.Temperature, c.TopP
	settings.MaxTokens = cmp.Or(c.MaxTokens, settings.MaxTokens)
	if c.TextCalls {
		settings.Quirks = append(slices.Clip(settings.Quirks), llm.TextTools)
	}
	for name, value := range c.Body {
		if settings.Extra == nil {
			settings.Extra = map[string]json.RawMessage{}
		}
		if settings.Extra[name], err = json.Marshal(value); err != nil {
			return endpoint, settings, badSettings("body.%s in your settings: %w", name, err)
		}
	}
	return endpoint, settings, nil
}

// misdirected reports whether OPENAI_BASE_URL, which is often set for other
// programs, takes another hosted provider's key away from that provider.
func (s Setup) misdirected(endpoint llm.Endpoint) bool {
	c := s.Settings
	if !c.InheritsBaseURL() || c.Provider == "" || endpoint.KeyVariable == "OPENAI_API_KEY" {
		return false
	}
	own, _, err := llm.Resolve(c.Provider, "", "any", os.Getenv)
	host := func(e llm.Endpoint) string { return strings.Split(e.Address(), "/")[2] }
	return err == nil && strings.HasPrefix(own.BaseURL, "https:") && host(own) != host(endpoint)
}
