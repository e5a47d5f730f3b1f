package wrap

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// codexConfig is what says where Codex sends its requests.
type codexConfig struct {
	Provider  string                   `toml:"model_provider"`
	OpenAI    string                   `toml:"openai_base_url"`
	Providers map[string]codexProvider `toml:"model_providers"`
}

type codexProvider struct {
	BaseURL string `toml:"base_url"`
}

// read lays a file's text, or an option, over the config. Codex reports one that is broken.
func (c *codexConfig) read(text string) {
	var over codexConfig
	_, _ = toml.Decode(text, &over)
	c.Provider, c.OpenAI = cmp.Or(over.Provider, c.Provider), cmp.Or(over.OpenAI, c.OpenAI)
	for name, provider := range over.Providers {
		c.Providers[name] = cmp.Or(provider, c.Providers[name])
	}
}

// prepareCodex changes the address of the user's provider. The built-in one
// cannot be changed and tries a WebSocket, so another takes its place.
func prepareCodex(c *Command, at Address, to *Upstreams) error {
	home := cmp.Or(c.getenv("CODEX_HOME"), filepath.Join(c.getenv("HOME"), ".codex"))
	files := []string{"config.toml"}
	if profile := c.flags("-p", "--profile"); len(profile) > 0 {
		files = append(files, profile[0].value+".config.toml")
	}
	config := codexConfig{Providers: map[string]codexProvider{}}
	for _, file := range files {
		text, _ := os.ReadFile(filepath.Join(home, file)) // there may be none
		config.read(string(text))
	}
	end := 1 // options after a subcommand replace all those before it, so ours go with the user's last
	for _, option := range c.flags("-c", "--config") {
		key, value, _ := strings.Cut(option.value, "=")
		line := key + "=" + strconv.Quote(strings.Trim(value, ` "'`))
		if strings.HasPrefix(strings.TrimSpace(value), "{") {
			line = option.value
		}
		config.read(line)
		end = option.end
	}

	name := cmp.Or(config.Provider, "openai")
	provider, defined := config.Providers[name]
	settings := []string{"base_url=" + strconv.Quote(at.OpenAI()), "supports_websockets=false", "stream_idle_timeout_ms=" + patience}
	switch {
	case name == "openai":
		name, provider.BaseURL = "retake", config.OpenAI
		settings = append(settings, `name="OpenAI, through retake"`, "requires_openai_auth=true")
	case !defined:
		return fmt.Errorf("codex's provider %s cannot be pointed at a proxy; define it under another name in model_providers", name)
	}
	options := []string{"-c", "model_provider=" + strconv.Quote(name)}
	for _, setting := range settings {
		options = append(options, "-c", "model_providers."+name+"."+setting)
	}
	c.Args = slices.Insert(c.Args, end, options...)
	return to.follow(openAIVariable, provider.BaseURL)
}

// sortCodex reads what Codex says of each request in its headers.
func sortCodex(r *Request) (line Line, sub string) {
	var turn struct {
		Kind   string `json:"request_kind"`
		Thread string `json:"thread_id"`
		Source string `json:"thread_source"`
	}
	_ = json.Unmarshal([]byte(r.HTTP.Header.Get("X-Codex-Turn-Metadata")), &turn) // without it, the shape decides
	if r.HTTP.Header.Get("X-Openai-Subagent") != "" {
		sub = turn.Thread
	}
	switch {
	case turn.Kind == "":
		return "", sub
	case turn.Kind == "compaction":
		return Compaction, sub
	case turn.Kind != "turn", turn.Source == "thread_title":
		return Side, sub
	case turn.Source != "user" && sub == "":
		return "", ""
	}
	return Main, sub
}
