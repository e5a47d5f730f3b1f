package recordings_test

import (
	"encoding/json"
	"strings"
	"testing"

	"retake/recordings"
)

func TestWhateverIsLoggedCanBeRead(t *testing.T) {
	store := recordings.Store{Dir: t.TempDir()}
	log, err := store.Create(recordings.Session{})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	deep := json.RawMessage(`{"a":` + strings.Repeat("[", 9998) + strings.Repeat("]", 9998) + "}")
	if _, err := log.Append(recordings.Event{Step: &recordings.Reply{Opaque: deep}}); err == nil {
		t.Error("an event that no reader takes was logged")
	}
	calls := []recordings.Call{recordings.NewCall("shell", deep), recordings.NewCall("shell", map[string]string{"command": `"` + string(deep)})}
	if _, err := log.Append(recordings.Event{Step: &recordings.Reply{Calls: calls}}); err != nil {
		t.Fatal(err)
	}
	rec, err := store.Read(log.ID())
	if err != nil || len(rec.Warnings) > 0 {
		t.Fatal(err, rec)
	}
	calls = rec.Timeline("").Last().Reply.Calls
	if calls[0].Broken == "" || calls[1].Broken != "" {
		t.Errorf("broken are %.40q and %.40q", calls[0].Broken, calls[1].Broken)
	}
}

func FuzzOnlyNestingBreaksACall(f *testing.F) {
	f.Add(`\"[{`, uint8(100))
	f.Add(`]}\`, uint8(101))
	f.Fuzz(func(t *testing.T, text string, depth uint8) {
		var args any = text
		for range int(depth) - 1 {
			args = []any{text, args, text}
		}
		call := recordings.NewCall("shell", map[string]any{text: args})
		if (call.Broken != "") != (depth > 100) {
			t.Errorf("at depth %d, broken is %.60q", depth, call.Broken)
		}
	})
}
