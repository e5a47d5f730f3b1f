package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"retake/harness/agent"
	"retake/internal/llm"
	"retake/tui"
)

// A setupChoice is what a person chose in the interface's set-up.
type setupChoice struct {
	server, model, task string
	demo                bool
}

// offer returns the set-up that fills in the choice. It contacts no server until the person picks one.
func (chosen *setupChoice) offer(setup agent.Setup) *tui.Setup {
	return &tui.Setup{
		Servers: servers(setup.Settings.BaseURL),
		Models: func(ctx context.Context, server string) ([]string, error) {
			return atServer(setup, server).ListModels(ctx)
		},
		Demo: func() { chosen.demo = true },
		Save: func(server, model, task string) error {
			there := atServer(setup, server)
			if _, _, err := there.Endpoint(model); err != nil {
				return err
			}
			if len(there.Settings.Headers) < len(setup.Settings.Headers) {
				return fmt.Errorf("the [headers] in your settings would go to this server too; take them out of %s first", setup.Home.File())
			}
			err := setup.Home.Save(map[string]string{"provider": there.Settings.Provider, "base-url": there.Settings.BaseURL, "model": model})
			if err == nil {
				*chosen = setupChoice{server: server, model: model, task: task}
			}
			return err
		},
	}
}

// servers lists the presets, and first those that the person is ready to use.
func servers(baseURL string) [][2]string {
	var ready, others [][2]string
	if baseURL != "" {
		ready = append(ready, [2]string{baseURL, "from your settings"})
	}
	for _, name := range llm.Providers() {
		keyed, _, unaddressed := llm.Resolve(name, "", "any", func(string) string { return "key" })
		endpoint, _, err := llm.Resolve(name, "", "any", os.Getenv)
		switch {
		case unaddressed != nil: // each user has their own address, and types it
		case err != nil:
			others = append(others, [2]string{name, "needs " + keyed.KeyVariable})
		case endpoint.Key != "":
			ready = append(ready, [2]string{name, endpoint.KeyVariable + " is set"})
		default:
			others = append(others, [2]string{name, endpoint.Address()})
		}
	}
	return slices.Concat(ready, others)
}

// atServer returns a setup that uses a preset, or an address.
func atServer(setup agent.Setup, server string) agent.Setup {
	if strings.ContainsAny(server, ":/") {
		setup.Settings.Use("", server)
	} else {
		setup.Settings.Use(server, "")
	}
	return setup
}
