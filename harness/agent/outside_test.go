package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
)

// The program in testdata is built as a module of its own, which may import nothing internal.
func TestAnotherModuleMakesAGuardedSandboxedAgent(t *testing.T) {
	root, _ := filepath.Abs("../..")
	module, workspace, outside := t.TempDir(), t.TempDir(), t.TempDir()
	program := read(t, "testdata/weather/main.go")
	if lines := strings.Count(program, "\n"); lines >= 40 {
		t.Errorf("the program has %d lines", lines)
	}
	requirements := strings.Replace(read(t, root+"/go.mod"), "module retake", "module weather", 1)
	for name, text := range map[string]string{
		"main.go": program, "go.sum": read(t, root+"/go.sum"),
		"go.mod": requirements + "\nrequire retake v0.0.0\nreplace retake => " + root + "\n",
	} {
		if err := os.WriteFile(filepath.Join(module, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run(t, exec.Command("go", "build", "-C", module, "-ldflags=-s"))

	testenv.Need(t, "bwrap")
	server := llmtest.New(t,
		llmtest.Call("weather", "```json\n{\"city\": \"Bergen\"}\n```"), // the repair guard mends this
		llmtest.Shell("touch inside "+outside+"/escaped"),
		llmtest.Say("Take an umbrella."))
	weather := exec.Command(filepath.Join(module, "weather"), "Will I get wet?")
	weather.Dir = workspace
	weather.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "OPENAI_BASE_URL=" + server.URL, "RETAKE_MODEL=" + llmtest.Name}
	if printed := run(t, weather); printed != "done <nil>\n" {
		t.Errorf("it printed %q", printed)
	}
	if !server.Requests()[1].Has("It is raining.") {
		t.Errorf("the tool did not run: %+v", server.Requests()[1].Messages)
	}
	_, inside := os.Stat(filepath.Join(workspace, "inside"))
	_, escaped := os.Stat(filepath.Join(outside, "escaped"))
	if inside != nil || escaped == nil {
		t.Errorf("inside the sandbox: %v; outside: %v", inside, escaped)
	}
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func run(t *testing.T, command *exec.Cmd) string {
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, printed)
	}
	return string(printed)
}
