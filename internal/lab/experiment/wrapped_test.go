package experiment

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatIsNoiseInARequest(t *testing.T) {
	differ := Differ(nil, "/srv/copy", "/srv/app")
	for _, c := range []struct {
		recorded, now string
		alike         bool
	}{
		{"Today's date is 2026-03-01.", "Today's date is 2027-01-02.", true},
		{"Chunk ID: 3fa9c1\nWall time: 0.0512 seconds", "Chunk ID: b07e22\nWall time: 1.2 seconds", true},
		{`{"chunk_id":"0a1b2c","wall_time_seconds":7.1e-6,"exit_code":0}`, `{"chunk_id":"ffe301","wall_time_seconds":0.002,"exit_code":0}`, true},
		{`{"wall_time_seconds":0.1,"exit_code":0}`, `{"wall_time_seconds":0.1,"exit_code":1}`, false},
		{"write to: 'a0123456789abcdef'", "write to: 'afedcba9876543210'", true},
		{"started with ID: b1x9, see /var/tasks/b1x9.output", "started with ID: bq77, see /var/tasks/bq77.output", true},
		{"in /srv/app, notes in projects/-srv-app", "in /srv/copy, notes in projects/-srv-copy", true},
		{"token [REDACTED:API_TOKEN] is set", "token hunter2hunter2 is set", true},
		{"token [REDACTED:API_TOKEN] is set", "token hunter2hunter2 is gone", false},
		{"due on 2100-03-17", "due on 2100-03-16", false},
		{"3 passed", "2 passed", false},
		{"a", "a\nb", false},
	} {
		if diff := differ("", c.recorded, c.now); (diff == "") != c.alike {
			t.Errorf("%q and %q: got %q", c.recorded, c.now, diff)
		}
	}
}

func TestOnlyTheAgentItselfIsTakenFromOutsideTheCopy(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"agent.py", "task.py"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for given, want := range map[string]string{
		"./agent.py task.py":              "DIR/agent.py task.py",
		"python3 -u agent.py task.py":     "python3 -u DIR/agent.py task.py",
		"uv run python agent.py":          "uv run python DIR/agent.py",
		"python -m aider task.py":         "python -m aider task.py",
		"python DIR/agent.py DIR/task.py": "python DIR/agent.py COPY/task.py",
		"aider --root=DIR":                "aider --root=COPY",
		"aider task.py":                   "aider task.py",
		"python /opt/agent.py task.py":    "python /opt/agent.py task.py",
		"npx some-agent --file task.py":   "npx some-agent --file task.py",
	} {
		inCopy := func(arg string) string { return strings.ReplaceAll(arg, dir, "COPY") }
		got := strings.Join(todaysProgram(strings.Fields(strings.ReplaceAll(given, "DIR", dir)), inCopy, dir), " ")
		if got != strings.ReplaceAll(want, "DIR", dir) {
			t.Errorf("%s: got %s", given, got)
		}
	}
}
