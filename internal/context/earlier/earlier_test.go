package earlier

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"retake/recordings"
	"retake/tools"
)

// record stores a session whose one call printed output, of which the model got nothing.
func record(t *testing.T, store recordings.Store, origin recordings.Session, output string) string {
	log, err := store.Create(origin)
	if err != nil {
		t.Fatal(err)
	}
	call := recordings.NewCall("shell", map[string]string{"command": "make"})
	_, stepErr := log.Append(recordings.Event{Author: recordings.Model, Step: &recordings.Reply{Calls: []recordings.Call{call}}})
	_, resultErr := log.Append(recordings.Event{Result: &recordings.Result{Call: call.ID, Sent: "[omitted]", Raw: &recordings.Output{Text: output}}})
	if err := errors.Join(stepErr, resultErr, log.Close()); err != nil {
		t.Fatal(err)
	}
	return log.ID()
}

func TestRecallReachesOnlyThisWorkspacesEarlierSessions(t *testing.T) {
	t.Parallel()
	store := recordings.Store{Dir: t.TempDir()}
	own := record(t, store, recordings.Session{Workspace: "/w"}, strings.Repeat("x", 900)+" port 8123\n"+strings.Repeat("noise\n", 100))
	others := []string{
		record(t, store, recordings.Session{Workspace: "/other"}, "port hidden"),
		record(t, store, recordings.Session{Workspace: "/w", Imported: "atif"}, "port hidden"),
	}
	sessions := Sessions{Store: store, Workspace: "/w", Before: time.Now()}
	others = append(others, record(t, store, recordings.Session{Workspace: "/w"}, "port hidden"))

	tool := sessions.Wrap(tools.Recall(func(int) *recordings.Step { return nil }, nil))
	call := func(args, want string) {
		t.Helper()
		result, err := tool.Run(t.Context(), json.RawMessage(args), nil)
		got := fmt.Sprint(result.Text, result.Remark, err)
		if !strings.Contains(got, want) || strings.Contains(got, "hidden") {
			t.Errorf("%s gave %q, want %q", args, got, want)
		}
	}
	call(`{"session":"all","pattern":"port"}`, "x port 8123")
	call(`{"session":"all","pattern":"noise"}`, "[more in session "+own+"]")
	call(`{"session":"all","pattern":"absent"}`, "nothing found")
	call(`{"session":"all","pattern":"("}`, "bad pattern")
	call(`{"session":"all"}`, "give a pattern")
	call(`{"session":"`+own+`:b1","step":1,"offset":101}`, "noise")
	call(`{"session":"`+own+`","step":2}`, "no step 2")
	call(`{"step":1}`, "no step 1")
	for _, id := range append(others, own+":b9") {
		call(`{"session":"`+id+`","step":1}`, "no earlier session")
	}
}
