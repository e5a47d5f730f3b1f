package doctor

import (
	"cmp"
	"slices"
	"strings"

	"retake/harness/agent"
	"retake/internal/context/compress"
	"retake/internal/llm"
	"retake/internal/view/paint"
	"retake/recordings"
)

func (d *doctor) checkModel() {
	name := d.Settings.Model
	if strings.HasPrefix(name, agent.ReplayPrefix) {
		d.report(Note, "model", "%s plays a recording, so there is no server to check", name)
		return
	}
	if name+d.Settings.Provider+d.Settings.BaseURL == "" {
		d.report(Note, "model", "none is chosen; pass --model with --provider (%s) or --base-url", strings.Join(llm.Providers(), ", "))
		return
	}
	endpoint, settings, err := d.Endpoint(name)
	if err != nil {
		d.report(Fail, "model", "%v", err)
		return
	}
	client := llm.NewClient(endpoint)
	if name == "" {
		d.report(Note, "model", "none is chosen; pass --model")
		if err := d.listModels(client); err != nil {
			d.report(Fail, "server", "%v", err)
		}
		return
	}
	d.report(OK, "model", "%s at %s, by the %s API", name, endpoint.Address(), cmp.Or(settings.API, llm.Chat))
	if !d.checkStreaming(client, &settings) {
		_ = d.listModels(client) // whatever keeps the list from coming has been reported
		return
	}
	d.checkCalls(client, &settings)
	d.checkWindow(client, &settings)
}

func (d *doctor) listModels(client *llm.Client) error {
	const most = 40
	models, err := client.Models(d.ctx)
	var names []string
	for _, model := range models[:min(most, len(models))] {
		names = append(names, model.ID)
	}
	if len(models) > most {
		names = append(names, "and more")
	}
	if len(names) > 0 {
		d.report(Note, "server", "it offers %s", strings.Join(names, ", "))
	}
	return err
}

// ask sends one message, and keeps in settings whatever the server demanded.
func (d *doctor) ask(client *llm.Client, settings *recordings.Settings, text string) (reply *recordings.Reply, pieces int, err error) {
	req := llm.Request{Settings: settings, Messages: []*llm.Message{{Role: llm.User, Content: text}}}
	reply, err = llm.Sender{Model: client, Watch: func(delta llm.Delta) {
		pieces++
		if delta.Retry != "" {
			pieces = 0
		}
		if delta.Retry != "" && delta.Countdown == "" {
			d.report(Note, "server", "%s", delta.Retry)
		}
	}}.Send(d.ctx, &req)
	learned := req.Settings.Quirks[len(settings.Quirks):]
	if len(learned) > 0 {
		d.report(Note, "server", "it needs %s; each session finds that out by itself", strings.Join(learned, ", "))
	}
	*settings = *req.Settings
	return reply, pieces, err
}

func (d *doctor) checkStreaming(client *llm.Client, settings *recordings.Settings) (answered bool) {
	reply, pieces, err := d.ask(client, settings, "Count from one to ten in words, and say nothing else.")
	switch {
	case err != nil:
		d.report(Fail, "streaming", "%v", err)
	case reply.Text+reply.Thought == "":
		d.report(Fail, "streaming", "the reply was empty (finish reason %q); raise max-tokens, or choose a chat model", paint.Cut(paint.OneLine(reply.Finish), 40))
	case pieces < 2:
		d.report(Note, "streaming", "the reply came in one piece, so text will show only when it is whole; turn off buffering in any proxy")
	default:
		d.report(OK, "streaming", "%d pieces in %d ms", pieces, reply.Millis)
	}
	return err == nil
}

func (d *doctor) checkCalls(client *llm.Client, settings *recordings.Settings) {
	settings.Tools = []recordings.Tool{{
		Name: "shell", Description: "Run a command in bash.",
		Parameters: []byte(`{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`),
	}}
	advice := "try --text-calls, or a model that was trained to use tools"
	if slices.Contains(settings.Quirks, llm.TextTools) {
		advice = "choose a stronger model"
	}
	reply, _, err := d.ask(client, settings, "Call the shell tool with the command pwd.")
	switch {
	case err != nil:
		d.report(Fail, "tool call", "%v", err)
	case len(reply.Calls) == 0:
		d.report(Fail, "tool call", "the model answered in words; %s", advice)
	case reply.Calls[0].Tool != "shell" || reply.Calls[0].Arg("command") == "":
		d.report(Fail, "tool call", "the model's call was malformed; %s", advice)
	case reply.Calls[0].Recovered:
		d.report(Note, "tool call", "it came as text, which works; turn on the server's tool parser to be sure of every call")
	default:
		d.report(OK, "tool call", "the model called shell")
	}
}

func (d *doctor) checkWindow(client *llm.Client, settings *recordings.Settings) {
	const small = 16_000
	told, _ := client.ContextWindow(d.ctx, settings.Model) // many servers have no such page
	window := cmp.Or(settings.ContextWindow, told)
	switch {
	case window == 0:
		d.report(Note, "window", "the server does not tell, so %d tokens are assumed; set --context-window", compress.DefaultWindow)
	case told > 0 && window > told:
		d.report(Fail, "window", "set to %d tokens, but the server takes %d; pass --context-window %d", window, told, told)
	case window < small:
		d.report(Note, "window", "%d tokens is little; raise it on the server, or use --compress lean", window)
	default:
		d.report(OK, "window", "%d tokens", window)
	}
}
