package cli

import (
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"retake/harness"
	"retake/internal/approve"
	"retake/internal/guard"
	"retake/internal/llm"
	"retake/internal/mcp"
	"retake/internal/redact"
	"retake/internal/sandbox"
	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// equipment is what must be closed after a session.
type equipment []io.Closer

func (e equipment) Close() (err error) {
	for _, part := range e {
		err = errors.Join(err, part.Close())
	}
	return err
}

// equip adds the guards, the sandbox and the MCP servers that the settings
// name. What it returns must be closed even if it fails.
func (a *app) equip(ctx context.Context, o *harness.Options) (io.Closer, error) {
	var parts equipment
	var confine guard.Confine
	if a.config.Sandbox {
		box, err := sandbox.New(sandbox.Options{
			Workspace: o.Workspace, Network: a.config.SandboxNetwork, Env: a.config.SandboxEnv, Hide: []string{a.home.Config, a.home.Data},
		})
		if err != nil {
			return parts, err
		}
		parts, confine = append(parts, box), box.Confine
		o.Confine = func(shell *pty.Options, files *tools.Files) {
			shell.Wrap, shell.Env, files.Confine = box.Wrap, box.Environ(shell.Env), box.Confine
		}
	}
	// The order matters: a call is mended before it is judged, and the gates
	// that cost a process or a request come after those that cost nothing.
	a.addGuards(o, confine)
	if len(a.config.MCP) > 0 {
		client, err := mcp.Connect(ctx, mcp.Options{
			Servers: a.config.MCP, Dir: o.Workspace, Env: redact.WithoutKeys(o.Shell.Env, o.Secrets),
			Pins: filepath.Join(a.home.Data, "mcp"), Version: release(),
		})
		if err != nil {
			return parts, usage(err)
		}
		parts, a.warnings = append(parts, client), append(a.warnings, client.Warnings...)
		o.Tools, o.Gates = append(o.Tools, client.Tools()...), append(o.Gates, client)
	}
	return parts, errors.Join(a.addHooks(o), a.addReviewer(o))
}

const (
	ownTools = "shell, keys, read, write, edit, recall, skill, tab"
	theTools = "the tools are " + ownTools + ", and an MCP server's SERVER_TOOL"
)

// namesTool reports whether a pattern can match a tool. An MCP tool gets the
// benefit of the doubt: its server may belong to another project.
func namesTool(pattern string) bool {
	return strings.ContainsAny(pattern, "_*") && !strings.ContainsAny(pattern, "|, ") || slices.Contains(strings.Split(ownTools, ", "), pattern)
}

// checkRules refuses a rule that is malformed or can match no tool, since a
// misspelt deny rule would forbid nothing.
func checkRules(rules []string) error {
	for _, rule := range rules {
		if _, err := approve.ParseRule(rule); err != nil {
			return usage(err)
		}
		if tool, _, _ := strings.Cut(strings.TrimSpace(rule), "("); !namesTool(tool) {
			return usagef("rule %q names no tool; %s. For a command, write shell(%s *)", rule, theTools, tool)
		}
	}
	return nil
}

func (a *app) addGuards(o *harness.Options, confine guard.Confine) {
	on, tab := a.config.Guards, &guard.TabKeeper{}
	for _, g := range []struct {
		on   bool
		gate harness.Gate
	}{
		{on.Repair, guard.Repair{}},
		{on.Marks, guard.Marks{Confine: confine}},
		{on.StaleWrites, &guard.StaleWrites{Confine: confine}},
		{on.Loops, guard.Loops{}},
		{on.Tab, tab},
	} {
		if g.on {
			o.Gates = append(o.Gates, g.gate)
		}
	}
	if on.Tab {
		o.Tools = append(o.Tools, tab)
	}
}

func (a *app) addHooks(o *harness.Options) error {
	for i, hook := range a.config.Hooks {
		_, badPattern := path.Match(hook.Tool, "")
		switch {
		case hook.When != "before" && hook.When != "after":
			return usagef(`hook %d in your settings needs when = "before" or "after"`, i+1)
		case strings.TrimSpace(hook.Command) == "":
			return usagef("hook %d in your settings needs a command", i+1)
		case badPattern != nil, hook.Tool != "" && !namesTool(hook.Tool):
			return usagef("hook %d in your settings: tool must be one tool's name, with * for any text; %s", i+1, theTools)
		case hook.Timeout < 0:
			return usagef("hook %d in your settings: timeout must be 0 or more", i+1)
		}
		o.Gates = append(o.Gates, guard.Hook{Hook: hook, Env: redact.WithoutKeys(o.Shell.Env, o.Secrets)})
	}
	return nil
}

func (a *app) addReviewer(o *harness.Options) error {
	if a.config.Reviewer == "" || o.Model == nil {
		return nil
	}
	least := a.config.Guards.Confidence
	if least < 0 || least > 1 {
		return usagef("guards.confidence in your settings must be from 0 to 1")
	}
	model, settings, err := a.model(a.config.Reviewer)
	if err != nil {
		return err
	}
	reviewed := &reviewedModel{}
	if client, ok := o.Model.(*llm.Client); ok && o.Unattended {
		reviewed.Client, o.Model = client, reviewed
	}
	o.Gates = append(o.Gates, guard.Reviewer{
		Confidence: least,
		Ask: func(ctx context.Context, system, user string) (*recordings.Reply, error) {
			reply, err := llm.Ask(ctx, model, &settings, system, user)
			if errors.As(err, new(*llm.Error)) || errors.Is(err, context.DeadlineExceeded) {
				reviewed.outage.Store(&llm.Error{Cause: "the reviewer failed: " + err.Error()})
			}
			return reply, err
		},
	})
	return nil
}

// A reviewedModel fails once the provider has failed its reviewer. With nobody
// to ask, the model would go on with its calls refused, and be judged on that.
type reviewedModel struct {
	*llm.Client
	outage atomic.Pointer[llm.Error]
}

func (m *reviewedModel) Complete(ctx context.Context, req llm.Request, watch func(llm.Delta)) (*recordings.Reply, error) {
	if outage := m.outage.Load(); outage != nil {
		return nil, outage
	}
	return m.Client.Complete(ctx, req, watch)
}
