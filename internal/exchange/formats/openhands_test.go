package formats

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/recordings"
)

// conversationFolder spreads the sample over files as OpenHands does, with
// numbers that outgrow five digits.
func conversationFolder(t *testing.T) (dir string, events []string) {
	dir = t.TempDir()
	lines := bytes.Split(bytes.TrimSpace(sample(t, "openhands-sdk.jsonl")), []byte("\n"))
	write(t, filepath.Join(dir, "base_state.json"), lines[0])
	write(t, filepath.Join(dir, "events", ".eventlog.lock"), nil)
	for i, line := range lines[1:] {
		events = append(events, write(t, filepath.Join(dir, "events", fmt.Sprintf("event-%05d-e%d.json", 99_995+i, i)), line))
	}
	return dir, events
}

func TestAConversationFolderReadsAsItsFilesInOrder(t *testing.T) {
	t.Parallel()
	dir, events := conversationFolder(t)
	write(t, events[2], zipped(must(os.ReadFile(events[2]))))
	want := outline(must(readBytes(sample(t, "openhands-sdk.jsonl"))))
	store := recordings.Store{Dir: t.TempDir()}
	for _, path := range []string{dir, filepath.Join(dir, "events")} {
		ids, _, err := Import(store, path)
		if err != nil || outline(must(store.Read(ids[0]))) != want || outline(must(Read(path))) != want {
			t.Errorf("%s: %v\n%s", path, err, outline(must(Read(path))))
		}
	}
	if _, err := Read(filepath.Join(dir, "base_state.json")); !errors.Is(err, ErrBadInput) || !strings.Contains(err.Error(), "name the folder") {
		t.Errorf("the state alone: %v", err)
	}
}

func TestALostEventFileIsReported(t *testing.T) {
	t.Parallel()
	for _, left := range []string{"", `{"id":"e6","kind":"Obs`, `{"id":"e6",`} {
		dir, events := conversationFolder(t)
		write(t, events[6], []byte(left))
		rec := must(Read(dir))
		if rec.Info().Steps != 3 || !mentions(rec.Warnings, "events are missing") {
			t.Errorf("%q: %q\n%s", left, rec.Warnings, outline(rec))
		}
	}
}

func TestAConversationOpensWhereItWasLeft(t *testing.T) {
	t.Parallel()
	for leaf, steps := range map[string]int{"e13": 3, "e16": 2, "e7": 1} {
		data := bytes.Replace(sample(t, "openhands-sdk.jsonl"), []byte(`"leaf_event_id":"e13"`), []byte(`"leaf_event_id":"`+leaf+`"`), 1)
		if rec := must(readBytes(data)); rec.Timeline("").Last().N != steps {
			t.Errorf("left at %s, it reads as\n%s", leaf, outline(rec))
		}
	}
}

func TestABenchmarksLineHasItsOwnUsageAndError(t *testing.T) {
	t.Parallel()
	const history = `{"kind":"ActionEvent","source":"agent","id":"a","timestamp":"","tool_name":"scales","tool_call_id":"c","llm_response_id":"r"},
		{"kind":"ObservationEvent","source":"environment","id":"b","timestamp":"","tool_call_id":"c","observation":{"grams":12}}`
	rec := must(readBytes([]byte(`{"history":[` + history + `],"error":"Conversation is stuck",
		"metrics":{"token_usages":[{"model":"m1","prompt_tokens":100,"response_id":"r"}]}}`)))
	step := rec.Timeline("").Last()
	if step.Reply.Usage.Input != 100 || step.Reply.Model != "m1" || step.Actions[0].Result.Sent != `{"grams":12}` || rec.Info().Outcome != recordings.Limited {
		t.Errorf("read\n%s", outline(rec))
	}
}
