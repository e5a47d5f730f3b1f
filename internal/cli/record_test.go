package cli

import (
	"path/filepath"
	"testing"

	"retake/internal/llm/llmtest"
)

func TestRecordingASetGoesOnWhereItStopped(t *testing.T) {
	d := newDesk(t, func(llmtest.Request) llmtest.Reply { return llmtest.Say("unused") })
	for _, name := range []string{"a", "b"} {
		d.write(filepath.Join(d.dir, name, "task.toml"), "")
		d.write(filepath.Join(d.dir, name, "instruction.md"), "Make the file "+name+".\nThat is all.")
		d.write(filepath.Join(d.dir, name, "tests", "test.sh"), "[ -e /app/"+name+" ] && echo 1 >/logs/verifier/reward.txt")
	}
	ui := d.open("record", "--tasks", ".", "--author", "Ann").sees("Make the file a.", "That is all.", "recording")
	ui.enters("touch a").sees("1 step").enters("exit").sees("check passed", "the verifier of a", "Your final answer")
	ui.enters("Made.").sees("The outcome").enters("").sees("Go on to b, task 2 of 2?").enters("n").ends(0)
	d.sees(d.exits(0, "ls", "--json"), `"authors":["Ann"]`, `"task:a"`, `"outcome":"passed"`)
	d.open("record", "--tasks", ".", "--author", "Ann").sees("Make the file b.")
}
