package agent_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"retake/harness/agent"
	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
)

// It measures them as they are sent, in a repository with more changes than the prompt lists.
func TestThePromptAndTheToolsStaySmall(t *testing.T) {
	testenv.Need(t, "git")
	workspace, server := t.TempDir(), llmtest.New(t, llmtest.Say("Hi."))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("RETAKE_HOME", t.TempDir())
	run(t, exec.Command("git", "init", workspace))
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for n := range 50 {
		must(os.WriteFile(filepath.Join(workspace, fmt.Sprint("a-new-file-", n)), nil, 0o600))
	}
	setup, err := agent.Load(workspace)
	must(err)
	setup.Settings.Provider, setup.Settings.BaseURL, setup.Settings.Model = "", server.URL, llmtest.Name
	a, err := setup.Start(t.Context())
	must(err)
	defer a.Close()
	must(a.Send("hi"))
	_, err = a.Await(t.Context())
	must(err)
	var sent struct {
		Tools    json.RawMessage
		Messages []json.RawMessage
	}
	must(json.Unmarshal(server.Bodies()[0], &sent))
	size := len(sent.Messages[0]) + len(sent.Tools)
	t.Logf("the prompt and the tools take %d bytes", size)
	if size >= 5500 || !server.Requests()[0].Has("more]") {
		t.Errorf("that is too many, or git's state is missing:\n%s", server.Bodies()[0])
	}
}
