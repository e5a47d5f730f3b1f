package harness_test

import (
	"encoding/json"
	"strings"
	"testing"

	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func TestResamplingAdaptsToTheServer(t *testing.T) {
	t.Parallel()
	r := auto(t, say("First."), llmtest.Error(400, "unknown field stream_options"), say("Second."))
	r.does("go")
	proposals, err := r.resample(1, 1)
	r.ok(err)
	if text := proposals[0].Event.Proposal.Text; text != "Second." {
		t.Errorf("the sample says %q", text)
	}
}

func TestAnImportIsResampledWithItsOwnPrompt(t *testing.T) {
	t.Parallel()
	theirs := []recordings.Tool{{Name: "TheirTool", Parameters: json.RawMessage(`{"type":"object"}`)}}
	for whose, c := range map[string]struct {
		recorded     recordings.Settings
		prompt, tool string
	}{
		"the recorded prompt and tools":          {recordings.Settings{System: "You are another.", Tools: theirs}, "You are another.", "TheirTool"},
		"the recorded prompt and retake's tools": {recordings.Settings{System: "You are another."}, "You are another.", "shell"},
		"retake's prompt, as none was recorded":  {recordings.Settings{}, "agent in retake", "shell"},
	} {
		r := auto(t, say("Again."))
		r.close()
		var err error
		r.log, err = r.store.Create(recordings.Session{Workspace: r.dir, Imported: "atif"})
		r.ok(err)
		for _, e := range []recordings.Event{
			{Author: recordings.Harness, Settings: &c.recorded},
			{Author: recordings.Human, Message: &recordings.Message{Text: "hi"}},
			{Author: recordings.Model, Step: &recordings.Reply{Text: "Hello."}},
		} {
			_, err := r.log.Append(e)
			r.ok(err)
		}
		r.open()
		proposals, err := r.resample(1, 1)
		r.ok(err)
		body := string(r.server.Bodies()[0])
		if proposals[0].Prompt != whose || !strings.Contains(body, c.prompt) || !strings.Contains(body, `"name":"`+c.tool+`"`) {
			t.Errorf("wanted %s, and asked with %s: %s", whose, proposals[0].Prompt, body)
		}
	}
}
