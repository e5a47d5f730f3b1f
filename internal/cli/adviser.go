package cli

import (
	"cmp"
	"context"

	"retake/harness"
	"retake/internal/context/compress"
	"retake/internal/llm"
	"retake/internal/secrets/redact"
	"retake/recordings"
)

// An adviser is a model that is asked about recordings. Secrets are taken out
// of what it is sent, since its answer is kept and may be shared.
type adviser struct {
	model    llm.Model
	settings recordings.Settings
	redactor *redact.Redactor
}

func (a *app) adviser() (*adviser, error) {
	if a.Settings.Model == "" {
		return nil, usage(harness.ErrNoModel)
	}
	model, settings, err := a.OpenModel(a.Settings.Model)
	if err != nil {
		return nil, err
	}
	redactor, err := redact.New(a.secrets(nil))
	return &adviser{model, settings, redactor}, usage(err)
}

func (v *adviser) ask(ctx context.Context, system, user string) (*recordings.Reply, error) {
	return llm.Ask(ctx, v.model, &v.settings, system, v.redactor.String(user))
}

// room returns how many bytes of recordings to send: about half of the window, and no more than a lesson is worth.
func (v *adviser) room() int {
	return min(2*cmp.Or(v.settings.ContextWindow, compress.DefaultWindow), 200_000)
}
