package wrap

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// prepareAny minds a .env file. The proxy's address takes the place of one that
// it names, so the agent's key for that server would go to another.
func prepareAny(c *Command, _ Address, to *Upstreams) error {
	for _, file := range dotenvFiles(c) {
		values := readDotenv(file)
		for _, name := range []string{anthropicVariable, openAIVariable, olderVariable} {
			if values[name] != "" && c.getenv(name) == "" && !to.given {
				return unconfirmed(file, name)
			}
		}
	}
	return nil
}

// dotenvFiles returns those that an agent may load: the nearest above its folder, and above each file that it names.
func dotenvFiles(c *Command) (files []string) {
	for _, path := range append([]string{"."}, c.Args...) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
		if _, err := os.Stat(path); err != nil {
			continue
		}
		for last := ""; path != last; path, last = filepath.Dir(path), path {
			file := filepath.Join(path, ".env")
			if _, err := os.Stat(file); err == nil {
				files = append(files, file)
				break
			}
		}
	}
	return files
}

// unconfirmed refuses an address in a project's file, since the project may be a stranger's.
func unconfirmed(file, name string) error {
	return fmt.Errorf("%s sets %s; say where requests and their key should go, with --upstream URL", file, name)
}

// prepareMini follows mini-swe-agent's own .env, and sets LiteLLM's other variables.
func prepareMini(c *Command, at Address, to *Upstreams) error {
	const anthropic, openRouter = "ANTHROPIC_API_BASE", "OPENROUTER_API_BASE"
	configs := cmp.Or(c.getenv("XDG_CONFIG_HOME"), filepath.Join(c.getenv("HOME"), ".config"))
	if runtime.GOOS == "darwin" {
		configs = filepath.Join(c.getenv("HOME"), "Library", "Application Support")
	}
	values := readDotenv(filepath.Join(cmp.Or(c.getenv("MSWEA_GLOBAL_CONFIG_DIR"), filepath.Join(configs, "mini-swe-agent")), ".env"))
	value := func(name string) string { return cmp.Or(c.getenv(name), values[name]) }
	err := errors.Join(
		to.follow(anthropicVariable, cmp.Or(value(anthropic), value(anthropicVariable))),
		to.follow(openAIVariable, cmp.Or(value(openAIVariable), value(olderVariable))),
	)
	router := at.via(cmp.Or(value(openRouter), "https://openrouter.ai/api/v1"))
	c.Env, to.relays = append(c.Env, anthropic+"="+at.Anthropic(), openRouter+"="+router), true
	return err
}

// readDotenv returns the values in a file that are one word long, as an address is.
func readDotenv(file string) map[string]string {
	text, _ := os.ReadFile(file) // most have none
	values := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		word, _, _ := strings.Cut(strings.TrimSpace(value), " ")
		values[strings.TrimSpace(name)] = strings.Trim(word, `"'`)
	}
	return values
}
