package wrap

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// prepareClaude gives the proxy's address as a setting, since Claude Code's own settings outrank the variable.
func prepareClaude(c *Command, at Address, to *Upstreams) error {
	home := cmp.Or(c.getenv("CLAUDE_CONFIG_DIR"), filepath.Join(c.getenv("HOME"), ".claude"))
	users := filepath.Join(home, "settings.json")
	own := c.takeFlag("--settings")
	settings, env, err := readClaudeSettings(c.Dir, cmp.Or(own, "{}"))
	if err != nil {
		return fmt.Errorf("cannot read claude's --settings: %w", err)
	}
	base, _ := env[anthropicVariable].(string)
	for _, file := range []string{filepath.Join(c.Dir, ".claude/settings.local.json"), filepath.Join(c.Dir, ".claude/settings.json"), users} {
		_, env, _ := readClaudeSettings(c.Dir, file) // Claude Code reports a broken one
		named, _ := env[anthropicVariable].(string)
		if base == "" && named != "" && file != users && !to.given {
			return unconfirmed(file, anthropicVariable)
		}
		base = cmp.Or(base, named)
	}
	if err := to.follow(anthropicVariable, base); err != nil {
		return err
	}

	ours := map[string]any{
		anthropicVariable:                  at.Anthropic(),
		"CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",
		// Otherwise it gives up on a held reply after five minutes, pings or not.
		"CLAUDE_ENABLE_STREAM_WATCHDOG": "0", "CLAUDE_ENABLE_BYTE_WATCHDOG": "0", "API_FORCE_IDLE_TIMEOUT": "0", "API_TIMEOUT_MS": patience,
	}
	maps.Copy(env, ours)
	settings["env"] = env
	text, _ := json.Marshal(settings) // it came from JSON
	file, err := c.writeFile("settings.json", text)
	c.Args = slices.Insert(c.Args, 1, "--settings", file)
	return err
}

// readClaudeSettings reads JSON, or a file of it. It returns the settings, and the variables among them.
func readClaudeSettings(dir, source string) (settings, env map[string]any, err error) {
	text := []byte(source)
	if !strings.HasPrefix(strings.TrimSpace(source), "{") {
		if !filepath.IsAbs(source) {
			source = filepath.Join(dir, source)
		}
		if text, err = os.ReadFile(source); err != nil {
			return nil, nil, err
		}
	}
	var read map[string]any
	err = json.Unmarshal(text, &read)
	variables, _ := read["env"].(map[string]any)
	settings, env = map[string]any{}, map[string]any{}
	maps.Copy(settings, read)
	maps.Copy(env, variables)
	return settings, env, err
}

// sortClaude reads the hints that Claude Code sends to a gateway.
func sortClaude(r *Request) (Line, string) {
	sub := r.HTTP.Header.Get("X-Claude-Code-Agent-Id")
	switch r.HTTP.Header.Get("X-Claude-Code-Request-Class") {
	case "":
		return "", sub
	case "compaction":
		return Compaction, sub
	case "auxiliary":
		return Side, sub
	}
	return Main, sub
}
