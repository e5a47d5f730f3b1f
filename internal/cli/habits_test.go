package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/llm/llmtest"
)

func TestContinueKeepsTheEffortAndClearStartsAfresh(t *testing.T) {
	d := newDesk(t, func(r llmtest.Request) llmtest.Reply { return llmtest.Say("Heard " + r.Last() + ".") })
	d.write(filepath.Join(d.dir, ".claude/commands/greet.md"), "hello to $ARGUMENTS")
	d.open().sees("Give a task").enters("first").sees("Heard first.", " ready ").
		enters("/effort high").sees("the effort is high").types("\x03\x03").ends(0)
	d.open("-c", "--effort", "low").sees("Heard first.", llmtest.Name+" low").types("\x03\x03").ends(0)

	s := d.open("-c").sees("Heard first.", llmtest.Name+" high")
	s.enters("/clear").sees("Give a task").enters("second").sees("Heard second.", " ready ").types("\x03\x03").ends(0)
	bodies := d.server.Bodies()
	last := string(bodies[len(bodies)-1])
	if strings.Contains(last, "Heard first.") {
		t.Errorf("/clear kept the conversation: %s", last)
	}
	d.sees(last, `"reasoning_effort":"high"`)
	d.sees(d.exits(0, "-p", "/greet you"), "Heard hello to you.")
	d.sees(d.exits(0, "ls"), "first", "second", "/greet you")
}
