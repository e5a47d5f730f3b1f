package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/config"
	"retake/internal/llm"
	"retake/recordings"
	"retake/recordings/examples"
)

const demoModelName = agent.ReplayPrefix + "demo"

const demoNotice = "demo: the replies are a model-written recording; the shell, the tools and the files are real"

func init() { register(groupWork, (*app).demoCommand) }

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch an agent fix a bug; needs no key",
		Long: `Demo unpacks a small project with a bug into a temporary folder, and fixes it.
The loop, the shell and the tools are real. Only the model's replies come from
a recording, so it needs no key and no network.`,
		Example: "  retake demo",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			task, err := a.enterDemo()
			if err != nil {
				return err
			}
			if isTerminal(a.stdout) && isTerminal(a.stdin) {
				return a.runRoot(command, []string{task})
			}
			a.Settings.Mode = "auto"
			if err := a.runHeadless(command.Context(), headless{task: task}); err != nil {
				return err
			}
			a.warn("the project is in %s; to go back from here: retake -C %[1]s rewind last --to 2", a.Workspace)
			return nil
		},
	}
}

// enterDemo unpacks the demo's project, makes it the workspace, and returns its task.
func (a *app) enterDemo() (task string, err error) {
	t, err := demoTimeline()
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "retake-demo-")
	if err == nil {
		err = unpackDemo(dir)
	}
	if err == nil {
		a.Workspace, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("cannot unpack the demo: %w; set TMPDIR to a folder that you can write", err)
	}
	// None of the user's servers, hooks or rules belong in it.
	look := a.Settings
	a.Settings = config.Default()
	a.Settings.Theme, a.Settings.Bell, a.Settings.Mouse = look.Theme, look.Bell, look.Mouse
	a.Settings.Model, a.Settings.Check, a.Settings.Allow = demoModelName, "./test.sh", []string{"shell(=./test.sh)", "shell(=./due.sh)", "keys"}
	a.Warnings = []string{demoNotice}
	return t.Task, nil
}

func unpackDemo(dir string) error {
	project, err := fs.Sub(examples.Files, "demo")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, project); err != nil {
		return err
	}
	scripts, _ := filepath.Glob(filepath.Join(dir, "*.sh"))
	for _, script := range scripts {
		if err := os.Chmod(script, 0o755); err != nil {
			return err
		}
	}
	return nil
}

func demoTimeline() (*recordings.Timeline, error) {
	data, err := examples.Files.ReadFile("demo.jsonl")
	if err != nil {
		return nil, err
	}
	rec, err := recordings.Parse(data)
	if err != nil {
		return nil, err
	}
	return rec.Timeline(""), nil
}

// demoModel plays the demo's replies, at a reader's pace if someone watches.
func demoModel(watched bool) (llm.Model, error) {
	t, err := demoTimeline()
	if err != nil {
		return nil, err
	}
	model := llm.Replay(t)
	if watched {
		model.Pace = 70 * time.Millisecond
	}
	return model, nil
}

// replayModel plays the replies of the demo, or of any SESSION.
func (a *app) replayModel(session string) (harness.Model, error) {
	if agent.ReplayPrefix+session == demoModelName {
		return demoModel(isTerminal(a.stdout))
	}
	rec, err := a.read(session)
	if err != nil {
		return nil, err
	}
	return llm.Replay(rec.Timeline("")), nil
}
