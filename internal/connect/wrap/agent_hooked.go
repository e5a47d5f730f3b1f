package wrap

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// pi and opencode know dozens of providers and read no variable for most. A hook
// within them sends each request to the proxy, along with its own address.
//
//go:embed agent_hooked.js
var hook []byte

func preparePi(c *Command, _ Address, to *Upstreams) error {
	file, err := c.writeFile("retake.js", hook)
	c.Args, to.relays = slices.Insert(c.Args, 1, "--extension", file), true
	return err
}

func prepareOpencode(c *Command, _ Address, to *Upstreams) error {
	const variable = "OPENCODE_CONFIG_CONTENT"
	config := map[string]any{}
	if err := json.Unmarshal([]byte(cmp.Or(c.getenv(variable), "{}")), &config); err != nil || config == nil {
		return fmt.Errorf("%s must be a JSON object without comments, so that a plugin can be added to it", variable)
	}
	file, err := c.writeFile("retake.js", hook)
	plugins, _ := config["plugin"].([]any)
	config["plugin"] = append(plugins, (&url.URL{Scheme: "file", Path: file}).String())
	text, _ := json.Marshal(config) // it came from JSON
	c.Env, to.relays = append(c.Env, variable+"="+string(text)), true
	return err
}

// sortByPrompt knows the requests without tools that only their system prompt tells apart.
func sortByPrompt(r *Request) (Line, string) {
	read, _ := r.Read() // it has been read
	first, _, _ := strings.Cut(read.Settings.System, ".")
	switch {
	case len(read.Settings.Tools) > 0:
	case strings.Contains(first, "summarization"):
		return Compaction, ""
	case strings.Contains(first, "title generator"): // it comes before the task's own request
		return Side, ""
	}
	return "", ""
}

func sortOpencode(r *Request) (line Line, sub string) {
	if r.HTTP.Header.Get("X-Parent-Session-Id") != "" {
		sub = r.HTTP.Header.Get("X-Opencode-Session-Id")
	}
	line, _ = sortByPrompt(r)
	return line, sub
}
