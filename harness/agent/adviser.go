package agent

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"retake/harness"
	"retake/internal/context/compress"
	"retake/internal/llm"
	"retake/internal/secrets/redact"
	"retake/recordings"
)

// An Adviser is a model that is asked about recordings. Secrets are taken out
// of what it is sent, since its answer is kept and may be shared.
type Adviser struct {
	Redactor *redact.Redactor
	model    llm.Model
	settings recordings.Settings
}

// Adviser returns the settings' model as an adviser.
func (s Setup) Adviser() (*Adviser, error) {
	if s.Settings.Model == "" {
		return nil, harness.ErrNoModel
	}
	model, settings, err := s.OpenModel(s.Settings.Model)
	if err != nil {
		return nil, err
	}
	redactor, err := redact.New(s.Secrets())
	if err != nil {
		return nil, settingsError{err}
	}
	return &Adviser{redactor, model, settings}, nil
}

// Ask sends one message.
func (a *Adviser) Ask(ctx context.Context, system, user string) (*recordings.Reply, error) {
	return llm.Ask(ctx, a.model, &a.settings, system, a.Redactor.String(user))
}

// Room returns how many bytes of recordings to send: about half of the window, and no more than a lesson is worth.
func (a *Adviser) Room() int {
	return min(2*cmp.Or(a.settings.ContextWindow, compress.DefaultWindow), 200_000)
}

// Secrets returns what the environment, the settings and these patterns make secret.
func (s Setup) Secrets(patterns ...string) redact.Options {
	o := redact.Options{Environ: os.Environ(), Patterns: slices.Concat(s.Settings.Redact, patterns)}
	// A secret may come from a variable of any name, and in a header it stands after a scheme.
	add := func(table map[string]string, secret func(value string) string) {
		for name, value := range table {
			o.Environ = append(o.Environ, name+"="+secret(value), name+"="+secret(os.ExpandEnv(value)))
		}
	}
	whole := func(value string) string { return value }
	lastWord := func(value string) string { return value[strings.LastIndexByte(value, ' ')+1:] }
	add(s.Settings.Headers, lastWord)
	for _, server := range s.Settings.MCP {
		expanded, _ := server.Expand(os.Environ()) // a variable that is not set holds no secret
		add(expanded.Headers, lastWord)
		add(expanded.Env, whole)
	}
	return o
}
