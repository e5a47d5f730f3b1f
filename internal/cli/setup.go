package cli

import (
	"context"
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

// setup contacts no server until the person picks one.
func (a *app) setup(chosen *setupChoice) *tui.Setup {
	at := func(server string) agent.Setup {
		there := a.Setup
		there.Settings.Provider, there.Settings.BaseURL = splitServer(server)
		return there
	}
	return &tui.Setup{
		Servers: a.servers(),
		Models:  func(ctx context.Context, server string) ([]string, error) { return at(server).ListModels(ctx) },
		Demo:    func() { chosen.demo = true },
		Save: func(server, model, task string) error {
			there := at(server)
			if _, _, err := there.Endpoint(model); err != nil {
				return err
			}
			err := a.Home.Save(map[string]string{"provider": there.Settings.Provider, "base-url": there.Settings.BaseURL, "model": model})
			if err == nil {
				*chosen = setupChoice{server: server, model: model, task: task}
			}
			return err
		},
	}
}

// servers lists the presets, and first those that the person is ready to use.
func (a *app) servers() [][2]string {
	var ready, others [][2]string
	if a.Settings.BaseURL != "" {
		ready = append(ready, [2]string{a.Settings.BaseURL, "from your settings"})
	}
	for _, name := range llm.Providers() {
		keyed, _, unaddressed := llm.Resolve(name, "", "any", func(string) string { return "key" })
		switch endpoint, _, err := llm.Resolve(name, "", "any", os.Getenv); {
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

func splitServer(server string) (provider, baseURL string) {
	if strings.ContainsAny(server, ":/") {
		return "", server
	}
	return server, ""
}
