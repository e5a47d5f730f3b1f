package analysis

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"retake/recordings"
)

func TestTwoAgentsAlignByWhatTheirCallsDo(t *testing.T) {
	t.Parallel()
	run := func(steps ...string) *recordings.Timeline { // each is TOOL|ARGUMENTS|OUTPUT
		s := tell("")
		for _, step := range steps {
			parts := strings.Split(step, "|")
			s.step(recordings.Model, recordings.NewCall(parts[0], json.RawMessage(parts[1])), nil, recordings.Result{State: recordings.Finished, Sent: parts[2]})
		}
		return s.timeline()
	}
	ours := run(`read|{"path":"a.go"}|1 x`, `edit|{"path":"a.go","old":"x","new":"y"}|edited`, `write|{"path":"b.go","content":"1"}|wrote`,
		`shell|{"command":"ls"}|a.go`, `shell|{"command":"make"}|ok`, `read|{"path":"c.go","offset":1}|x`)
	theirs := run(`TodoWrite|{}|noted`, `Read|{"file_path":"/w/a.go"}|1→x`, `Edit|{"file_path":"/w/a.go","old_string":"x","new_string":"y"}|Updated.`,
		`Write|{"file_path":"/w/b.go","content":"2"}|Created.`, `Write|{"file_path":"/w/other.go","content":"1"}|Created.`,
		`Bash|{"command":"ls","description":"List"}|a.go`, `Bash|{"command":"make"}|broken`, `read|{"path":"c.go","offset":9}|x`)
	var got []Relation
	for _, p := range Align(ours, theirs) {
		got = append(got, p.Relation)
	}
	if want := []Relation{OnlyB, Same, Same, Changed, OnlyB, Same, OtherResult, Changed}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
