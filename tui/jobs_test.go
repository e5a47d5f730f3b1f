package tui

import (
	"testing"

	"retake/internal/llm/llmtest"
)

func TestACommandGoesToTheBackgroundAndIsStopped(t *testing.T) {
	ui := start(t, replies(shell("echo up-$((1+1)); sleep 600"), shell("echo free-$((2+2))"), say("Serving."), say("Noted.")), auto)
	ui.Enter("go").Sees("│ up-2").Press("ctrl+b").Sees("│ [moved to job1]", "│ free-4", "in the background, as job1", "Serving.", "1 job echo up").Idle()
	ui.Resize(60, 24).Sees("1 job").Resize(120, 32)
	ui.Enter("/jobs").Sees("watch job1").Enter("stop").Sees("job1 stopped")
	ui.Enter("and now?").Sees("■ job1 was stopped: echo up", "Noted.").ModelWasTold("was stopped by the user").SeesNo("job1 stopped")
}

func TestAJobsEndWakesTheAgent(t *testing.T) {
	build := llmtest.Call("shell", `{"command":"until [ -e go ]; do sleep 0.02; done; false","background":true,"timeout":0.05}`)
	ui := start(t, replies(build, say("Building."), say("It failed.")), auto)
	ui.Enter("go").Sees("Building.", "1 job").Idle().Write("go", "")
	ui.Sees("✗ job1 ended with exit 1: until", "It failed.").Idle().ModelWasTold("keys gets its output")
}

func TestAFailedRunShowsItsFailureAndItsRulesFitThePane(t *testing.T) {
	run := `printf 'XFAIL t.py::old - an error\n%.0s' 1 2 3; r=$(printf '=%.0s' {1..55}); echo $r FAILURES $r; echo 'E   assert' $((1+2)); false`
	ui := start(t, replies(shell(run), say("Done.")), auto)
	ui.Enter("go").Sees("Done.", "= FAILURES =======").Resize(80, 24).Sees("E   assert 3").SeesNo("XFAIL t.py::old - an error\n")
}

func TestTighten(t *testing.T) {
	for line, want := range map[string]string{
		"============= a =============":        "====== a =======",
		"ok                      [100%]":       "ok        [100%]",
		"a line that is too long ------------": "a line that is too long ------------",
	} {
		if got := tighten(line, 16); got != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
	}
}
