package guard

import (
	"os"
	"testing"

	"retake/harness"
	"retake/internal/config"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func hook(h config.Hook) func() harness.Gate {
	return func() harness.Gate { return Hook{Hook: h, Env: []string{"PATH=" + os.Getenv("PATH")}} }
}

func TestHooks(t *testing.T) {
	for name, test := range map[string]struct {
		hook        config.Hook
		heard, made string
	}{
		"passes":      {config.Hook{When: "before", Command: "echo chatter"}, "", "x\n"},
		"other tool":  {config.Hook{When: "before", Tool: "ed*", Command: "false"}, "", "x\n"},
		"fails":       {config.Hook{When: "before", Command: `printf '%s day' Fri >&2; exit 2`}, "Fri day", ""},
		"is missing":  {config.Hook{When: "before", Command: "./no-such-hook"}, "status 127", ""},
		"hangs":       {config.Hook{When: "before", Command: "sleep 600 | cat", Timeout: 1}, "did not finish in 1s", ""},
		"refuses":     {config.Hook{When: "before", Command: `echo '{"decision":"refuse","reason":"frozen"}'`}, "frozen", ""},
		"asks":        {config.Hook{When: "before", Command: `echo '{"decision":"ask"}'`}, "not run", ""},
		"misspells":   {config.Hook{When: "before", Command: `echo '{"decision":"block"}'`}, "not pass, refuse or ask", ""},
		"bad JSON":    {config.Hook{When: "before", Command: `echo '{"decision"'`}, "bad JSON", ""},
		"rewrites":    {config.Hook{When: "before", Command: `echo '{"args":{"command":"echo y >made"}}'`}, "", "y\n"},
		"sees result": {config.Hook{When: "after", Command: "cat; false"}, `"exit_code":0`, "x\n"},
		"remarks":     {config.Hook{When: "after", Command: `echo '{"reason":"now lint"}'`}, "now lint", "x\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, hook(test.hook))
			r.has(r.try(llmtest.Shell("echo x >made")), test.heard)
			if r.file("made") != test.made {
				t.Errorf("made %q", r.file("made"))
			}
		})
	}
}

func TestAHookCanEndTheTurn(t *testing.T) {
	r := start(t, hook(config.Hook{When: "after", Command: `echo '{"decision":"refuse","reason":"enough"}'`}))
	outcome := r.turn(llmtest.Shell("true"))
	if outcome.Status != recordings.Limited || outcome.Reason != "hook: enough" {
		t.Errorf("%+v", outcome)
	}
}
