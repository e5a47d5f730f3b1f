package tui

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"retake/harness"
	"retake/internal/paint"
)

// Setup lets a person choose a model. A server is a preset's name or a URL.
type Setup struct {
	// Servers lists each preset's name, and a remark on it.
	Servers [][2]string
	// Models lists a server's models.
	Models func(ctx context.Context, server string) ([]string, error)
	// Save keeps the choice, and Demo asks for the demo. The session is then
	// opened anew, to be sent any task that has waited for a model.
	Save func(server, model, task string) error
	Demo func()
}

func (m *model) needsSetup() bool {
	return m.live.status.Model == "" && m.options.Setup != nil && !m.options.Record
}

func (m *model) setUp(string) tea.Cmd {
	setup := m.options.Setup
	p := &picker{title: "Choose where the model runs, or type a server's URL", other: m.pickServerModel}
	p.choices = []choice{{m.Accent.Render("Watch the demo"), "a real bug, fixed in a real shell; needs no key", func() tea.Cmd {
		setup.Demo()
		return m.switchTo("")
	}}}
	for _, server := range setup.Servers {
		p.choices = append(p.choices, choice{server[0], server[1], func() tea.Cmd { return m.pickServerModel(server[0]) }})
	}
	m.sheet = p
	return nil
}

func (m *model) pickServerModel(server string) tea.Cmd {
	ctx, setup, id, task := m.ctx, m.options.Setup, "", ""
	if m.needsSetup() {
		task = m.input.text()
	}
	if len(m.timeline.entries) > 0 {
		id = m.recording.ID
	}
	list := func() ([]string, error) { return setup.Models(ctx, server) }
	return m.offerModels("A model of "+paint.OneLine(server), list, func(name string) tea.Cmd {
		return func() tea.Msg {
			if err := setup.Save(server, name, task); err != nil {
				return failure(err)
			}
			return then(func(m *model) tea.Cmd { return m.switchTo(id) })
		}
	})
}

// offerModels opens at once, and fills in when the server has listed its models.
func (m *model) offerModels(title string, list func() ([]string, error), use func(string) tea.Cmd) tea.Cmd {
	p := &picker{title: title + m.Muted.Render(" · pick one, or type its name"), other: use}
	m.sheet = p
	current := m.live.status.Model
	return func() tea.Msg {
		names, err := list()
		return then(func(m *model) tea.Cmd {
			for i, name := range names {
				p.choices = append(p.choices, choice{label: paint.OneLine(name), run: func() tea.Cmd { return use(name) }})
				if name == current && strings.TrimSpace(p.filter) == "" {
					p.cursor = i
				}
			}
			if err != nil && m.sheet == p {
				if m.options.Setup != nil {
					p.choices = append(p.choices, choice{label: "Choose another server", run: func() tea.Cmd { return m.setUp("") }})
				}
				return m.fail(fmt.Errorf("cannot list the models: %w", err))
			}
			return nil
		})
	}
}

func (m *model) pickModel(name string) tea.Cmd {
	l, o := m.live, m.options
	use := func(name string) tea.Cmd {
		return m.call(harness.UseModel{Name: name}, func(_ harness.Result, err error) tea.Cmd {
			if err != nil {
				return m.fail(err)
			}
			return m.tell("the next step goes to " + name)
		})
	}
	switch {
	case name != "":
		return use(name)
	case m.live.status.Model == "" && o.Setup != nil:
		return m.setUp("")
	}
	return m.offerModels("Model", func() ([]string, error) {
		r, err := l.client.Do(l.ctx, harness.ListModels{})
		return r.Models, err
	}, use)
}
