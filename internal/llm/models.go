package llm

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"retake/internal/llm/catalogue"
)

// A modelPage is a server's list of models, or another page that tells their windows.
type modelPage struct {
	Data     []modelEntry `json:"data"`
	Models   []modelEntry `json:"models"`   // Ollama
	More     bool         `json:"has_more"` // Anthropic, which sends 20 at a time
	Defaults struct {
		Window int `json:"n_ctx"`
	} `json:"default_generation_settings"` // llama.cpp
}

type modelEntry struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Owner   string `json:"owned_by"`
	State   string `json:"state"`
	Loaded  int    `json:"loaded_context_length"` // LM Studio
	Length  int    `json:"context_length"`        // OpenRouter, Ollama
	Window  int    `json:"context_window"`        // Groq
	Longest int    `json:"max_context_length"`    // Mistral
	Len     int    `json:"max_model_len"`         // vLLM
	Input   int    `json:"max_input_tokens"`      // Anthropic
	Meta    struct {
		Window int `json:"n_ctx"`
	} `json:"meta"` // llama.cpp
}

func (m modelEntry) window() int {
	if m.State != "" { // LM Studio, which rarely loads a model at its longest
		return max(0, m.Loaded)
	}
	return max(0, cmp.Or(m.Length, m.Window, m.Longest, m.Len, m.Input, m.Meta.Window))
}

// Models lists the server's models by name, with what it and the catalogue know of each.
func (c *Client) Models(ctx context.Context) (models []catalogue.Model, _ error) {
	page, err := c.fetchAll(ctx, c.endpoint.Address()+"/models")
	provider := cmp.Or(c.endpoint.Provider, c.endpoint.seller().Name, "server")
	for _, listed := range page.Data {
		m, _ := c.endpoint.Describe(listed.ID)
		m.ID, m.Provider, m.Window = c.endpoint.printable(listed.ID), provider, cmp.Or(listed.window(), m.Window)
		if c.endpoint.Provider == "gemini" {
			m.ID = strings.TrimPrefix(m.ID, "models/")
		}
		models = append(models, m)
	}
	return byName(models), err
}

// Choices is [Client.Models] with the rest of the provider's catalogue, which
// it returns even if the server fails.
func (c *Client) Choices(ctx context.Context) ([]catalogue.Model, error) {
	models, err := c.Models(ctx)
	return byName(append(models, c.endpoint.seller().Models...)), err
}

// byName sorts models, and keeps the first of each name.
func byName(models []catalogue.Model) []catalogue.Model {
	slices.SortStableFunc(models, func(a, b catalogue.Model) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(models, func(a, b catalogue.Model) bool { return a.ID == b.ID })
}

// ContextWindow asks the server how many tokens a model takes, and then the
// catalogue. It returns 0 if neither tells.
func (c *Client) ContextWindow(ctx context.Context, model string) (int, error) {
	pages := []string{c.endpoint.Address() + "/models"}
	if server := c.endpoint.preset(); server.windowPath != "" {
		pages = slices.Insert(pages, 0, c.windowPage(server))
	}
	var err error
	for _, location := range pages {
		var page modelPage
		if page, err = c.fetchAll(ctx, location); page.window(model) > 0 {
			return page.window(model), nil
		}
	}
	if m, known := c.endpoint.Describe(model); known {
		return m.Room(), nil
	}
	return 0, err
}

func (p modelPage) window(model string) int {
	for _, m := range slices.Concat(p.Data, p.Models) {
		name := cmp.Or(m.ID, m.Name)
		// llama.cpp with one model answers to any name.
		if (strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest") || m.Owner == "llamacpp" && len(p.Data) == 1) && m.window() > 0 {
			return m.window()
		}
	}
	return p.Defaults.Window
}

// fetchAll joins a list's pages. It makes each address itself, so the key goes nowhere else.
func (c *Client) fetchAll(ctx context.Context, location string) (modelPage, error) {
	const mostPages = 100
	all, err := c.fetch(ctx, location)
	for pages := 1; err == nil && all.More && len(all.Data) > 0 && pages < mostPages; pages++ {
		last := all.Data[len(all.Data)-1].ID
		var page modelPage
		page, err = c.fetch(ctx, location+"?after_id="+url.QueryEscape(last))
		all.Data = append(all.Data, page.Data...)
		all.More = page.More && all.Data[len(all.Data)-1].ID != last // a server may ignore the question
	}
	return all, err
}

func (c *Client) fetch(ctx context.Context, location string) (page modelPage, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return page, c.describe(err, "")
	}
	resp, err := c.do(req)
	if err != nil {
		return page, c.describe(err, "")
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxEvent))
	if err == nil {
		err = decode(body, &page)
	}
	if err != nil {
		return page, c.describe(err, "")
	}
	return page, nil
}
