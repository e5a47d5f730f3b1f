package examples

import (
	_ "embed"

	"retake/recordings"
)

// Agent is a small agent in bash, for retake wrap to record.
//
//go:embed agent.sh
var Agent []byte

// AgentReplies returns the model-written replies with which [Agent] fixes the demo's bug.
func AgentReplies() []recordings.Reply {
	runs := func(text, command string) recordings.Reply {
		return recordings.Reply{Text: text, Calls: []recordings.Call{recordings.NewCall("bash", map[string]string{"command": command})}}
	}
	const test = "./test.sh | grep -v PASS"
	return []recordings.Reply{
		runs("I'll run the tests first.", test),
		runs("The failure crosses February 2100.", "grep -A 3 '^is_leap' lib/dates.sh"),
		runs("The rule for centuries is missing.", "sed -i.old 's/year % 4 ==/year % (year % 100 ? 4 : 400) ==/' lib/dates.sh; rm lib/dates.sh.old"),
		runs("Now the tests again.", test),
		{Text: "Fixed: a century is a leap year only if it divides by 400."},
	}
}
