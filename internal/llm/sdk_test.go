package llm_test

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
)

// TestTheOfficialSDKsAgree has testdata/sdks.py check both ends of each wire.
func TestTheOfficialSDKsAgree(t *testing.T) {
	python := os.Getenv("RETAKE_SDK_PYTHON")
	if python == "" {
		testenv.Missing(t, "RETAKE_SDK_PYTHON names no Python with openai and anthropic")
	}
	onEachWire(t, func(t *testing.T, api string) {
		server := llmtest.New(t, llmtest.Shell("pwd").Shell("ls").Thinking("A plan.").Redacted().Saying("Looking.").Forever())
		req := request(by(api))
		req.Settings.Effort, req.Settings.MaxTokens, req.Settings.Reminder = "high", 2000, "Mind."
		if api == llm.Chat {
			req.Settings.Quirks = []string{"max-completion-tokens", "no-reasoning"} // as for OpenAI's own server
		}
		if api != llm.Messages {
			req.Settings.Quirks = append(req.Settings.Quirks, "cache-key", "cache-breakpoints")
		}
		for range 3 {
			reply, err := server.Model().Complete(t.Context(), req, nil)
			if err != nil {
				t.Fatal(err)
			}
			step := turn(reply)
			step[1].Failed, step[2].Images = true, []llm.Image{picture}
			req.Messages = append(append(req.Messages, step...), &llm.Message{Role: llm.User, Content: "And this?", Images: []llm.Image{picture}})
		}
		check := exec.CommandContext(t.Context(), python, "testdata/sdks.py", api, server.URL)
		check.Env, check.Stdin = []string{"HOME=" + t.TempDir()}, bytes.NewReader(bytes.Join(server.Bodies(), []byte("\n")))
		if out, err := check.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})
}
