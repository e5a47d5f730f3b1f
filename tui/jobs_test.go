package tui

import "testing"

func TestACommandGoesToTheBackgroundAndIsStopped(t *testing.T) {
	ui := start(t, replies(shell("echo up-$((1+1)); sleep 600"), shell("echo free-$((2+2))"), say("Serving."), say("Noted.")), auto)
	ui.Enter("go").Sees("│ up-2").Press("ctrl+b").Sees("│ [moved to job1]", "│ free-4", "Serving.", "1 job echo up").Idle()
	ui.Enter("/jobs").Sees("watch job1").Enter("stop").Sees("job1 stopped")
	ui.Enter("and now?").Sees("Noted.").ModelWasTold("was stopped by the user").SeesNo("job1 stopped")
}
