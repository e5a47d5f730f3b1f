package llm

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// ollamaFingerprint is in each chunk from Ollama, which users often name by its address alone.
const ollamaFingerprint = "fp_ollama"

// LoadedWindow returns the window that a local server had for a model at its
// last reply, or 0. It contacts nobody.
func (c *Client) LoadedWindow(model string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loaded[model]
}

// checkWhole returns a [*TooLongError] if the server answered only part of the
// prompt. Ollama drops the oldest messages, the task first, and does not say so.
func (c *Client) checkWhole(ctx context.Context, req Request, d *draft) error {
	server := c.endpoint.preset()
	if d.fingerprint == ollamaFingerprint {
		server = findPreset("ollama")
	}
	if server.name != "" && !server.local {
		return nil // a hosted provider refuses instead
	}
	sent, counts := req.tokens(), account(d.usage, 0, 0)
	window := c.askLoaded(ctx, server, req.Settings.Model)
	if window == 0 {
		// The estimate can be wrong by half, and no server's window is under
		// 2,000 tokens. A gateway may leave cached tokens out of its count,
		// and some models take a tenth of the estimate for an image.
		if counts.Input < 2000 || sent < counts.Input*5/2 || counts.Cached > 0 || req.showsImages() {
			return nil
		}
		window = counts.Input
	} else if !overflows(window, sent, counts.Input) {
		return nil
	}
	return &TooLongError{Limit: window, Said: fmt.Sprintf("the server cut the prompt to fit %d tokens. Raise %s",
		window, cmp.Or(server.windowSetting, "its context length"))}
}

// overflows judges by our estimate, and by the counts that are left when one
// message alone is too long: the whole window or, in newer versions, half.
func overflows(window, sent, counted int) bool {
	const kept = 4 // tokens at the prompt's start
	halved := counted == window-(window-kept)/2 && (counted < sent*9/10 || counted > sent*11/10)
	return sent > window || counted >= window-1 || halved
}

// askLoaded returns the window of a server that tells it only once the model is loaded, or 0.
func (c *Client) askLoaded(ctx context.Context, server *preset, model string) int {
	if !server.loadsLate {
		return 0
	}
	page, _ := c.fetch(ctx, c.windowPage(server)) // without it, the last answer stands
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loaded[model] = cmp.Or(page.window(model), c.loaded[model])
	return c.loaded[model]
}

func (c *Client) windowPage(server *preset) string {
	return strings.TrimSuffix(c.endpoint.Address(), "/v1") + server.windowPath
}

// tokens returns the best estimate of the request's size.
func (r Request) tokens() int {
	if r.Tokens > 0 {
		return r.Tokens
	}
	tokens := Tokens(len(r.Settings.System) + len(r.Settings.Reminder) + len(marshal(r.Settings.Tools)))
	for _, m := range r.Messages {
		tokens += m.Tokens()
	}
	return tokens
}
