package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/harness"
)

func TestASubfoldersInstructionsArriveOnceAndOutlastASummary(t *testing.T) {
	t.Parallel()
	r := auto(t, shell("ls"), say("One."), call("read", `{"path": "api/v1/a"}`), shell("cat web/a node_modules/x/a api/v1/a"),
		shell("cd db; printf 'word%.0s ' {1..900}"), shell("true"), say("Two."), say("Notes."), say("Three."))
	for _, name := range []string{"api/AGENTS.md", "api/v1/CLAUDE.md", "web/AGENTS.md", "db/AGENTS.md", "node_modules/x/AGENTS.md"} {
		r.ok(os.MkdirAll(filepath.Join(r.dir, filepath.Dir(name)), 0o700))
		r.write(name, "Rule of "+filepath.Dir(name)+".")
	}
	heard := func(want int) {
		t.Helper()
		bodies := r.server.Bodies()
		if got := strings.Count(string(bodies[len(bodies)-1]), "Rule of "); got != want {
			t.Errorf("the model has %d files of instructions, want %d", got, want)
		}
	}
	r.does("look")
	heard(0)
	r.does("work")
	heard(4)
	r.do(harness.Compact{Focus: "keep the schema"})
	r.modelHeard("keep the schema")
	r.reopen()
	r.does("go on")
	heard(4)
	r.modelHeard("Summary of steps", "Rule of api.", "Rule of api/v1.", "Rule of web.", "Rule of db.")
}
