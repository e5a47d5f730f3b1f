package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"retake/internal/llm/catalogue"
	"retake/recordings"
)

const defaultKeyVariable = "OPENAI_API_KEY"

// An Endpoint is where requests go. Unlike settings, it is never logged.
type Endpoint struct {
	Provider    string // a preset's name, or ""
	BaseURL     string
	Key         string
	KeyVariable string // where the key came from, or would have
	Headers     map[string]string
	Patience    time.Duration // how long the server may stay silent; five minutes if zero

	// Price is the user's, for the model PriceFor and for any that the catalogue lacks.
	Price    *catalogue.Price
	PriceFor string
	Capped   bool // there is a cost limit, so every reply must have a cost
}

// Resolve works out the endpoint and the first settings from the user's
// choices, any of which may be empty. With neither a provider nor an address,
// the provider is OpenAI. An error is one of usage. It contacts nobody.
func Resolve(provider, baseURL, model string, getenv func(string) string) (Endpoint, recordings.Settings, error) {
	provider, baseURL = strings.ToLower(strings.TrimSpace(provider)), strings.TrimSpace(baseURL)
	if provider == "" && baseURL == "" {
		provider = "openai"
	}
	p := findPreset(provider)
	var variables []string
	switch {
	case p != nil:
		variables = []string{p.keyVariable}
	case provider != "":
		return Endpoint{}, recordings.Settings{}, fmt.Errorf("unknown provider %q; choose from %s, or give --base-url alone", provider, strings.Join(Providers(), ", "))
	default:
		p = presetAt(baseURL)
		variables = []string{defaultKeyVariable, p.keyVariable}
	}

	endpoint := Endpoint{Provider: p.name, BaseURL: cmp.Or(baseURL, p.baseURL), KeyVariable: variables[0]}
	for _, variable := range variables { // the preset's own comes last, and wins
		key := strings.TrimSpace(getenv(variable))
		if variable != "" && key != "" {
			endpoint.Key, endpoint.KeyVariable = key, variable
		}
	}
	if err := endpoint.check(p); err != nil {
		return Endpoint{}, recordings.Settings{}, err
	}
	settings := p.settings(model)
	if p.name != "" { // at any other address, the server is asked first
		known, listed := endpoint.Describe(model)
		if listed && !known.Images {
			settings.Quirks = append(settings.Quirks, noImages)
		}
		settings.ContextWindow = known.Room()
		if settings.API == Messages { // which needs a limit; a larger one would take room from the conversation
			settings.MaxTokens = min(known.Output, known.Room()/5)
		}
	}
	return endpoint, settings, nil
}

func (p *Endpoint) check(preset *preset) error {
	if p.BaseURL == "" {
		return fmt.Errorf("%s needs --base-url, such as %s", preset.name, preset.example)
	}
	u, err := url.Parse(p.BaseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("the base URL is not an http or https address; it should look like http://localhost:8080/v1")
	}
	if strings.ContainsFunc(p.Key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Errorf("%s holds a character that no key has; copy the key again", p.KeyVariable)
	}
	if p.Key == "" && !preset.local && presetAt(p.BaseURL) == preset && preset.name != "" {
		return fmt.Errorf("%s needs a key; set %s, or choose another --provider or --base-url", preset.name, p.KeyVariable)
	}
	return nil
}

// Address returns the base URL without the parts that may be secret.
func (p *Endpoint) Address() string {
	u, err := url.Parse(p.BaseURL)
	if err != nil {
		return ""
	}
	path := strings.TrimRight(u.Path, "/")
	for _, pasted := range []string{"/chat/completions", "/responses", "/messages"} {
		path = strings.TrimSuffix(path, pasted)
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}).String()
}

// authorize adds the key, the headers, and what Address left out.
func (p *Endpoint) authorize(req *http.Request) {
	if u, err := url.Parse(p.BaseURL); err == nil {
		req.URL.User, req.URL.RawQuery = u.User, strings.Trim(u.RawQuery+"&"+req.URL.RawQuery, "&")
	}
	req.Header.Set("User-Agent", "retake")
	preset := p.preset()
	if p.Key != "" {
		req.Header.Set("Authorization", "Bearer "+p.Key)
		if preset.keyHeader != "" {
			req.Header.Set(preset.keyHeader, p.Key)
		}
	}
	if name, value, ok := strings.Cut(preset.header, ": "); ok {
		req.Header.Set(name, value)
	}
	for name, value := range p.Headers {
		req.Header.Set(name, value)
	}
}

// secrets lists what no error may show. A short one is a placeholder, such as "ollama".
func (p *Endpoint) secrets() []string {
	secrets := []string{p.Key}
	for _, value := range p.Headers {
		secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
	}
	if u, err := url.Parse(p.BaseURL); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, password, u.Query().Get("key"), u.Query().Get("api-key"))
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < 8 })
}
