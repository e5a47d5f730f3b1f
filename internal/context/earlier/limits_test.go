package earlier

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"retake/recordings"
	"retake/tools"
)

func TestOnlyTheNewestSessionsAreSearched(t *testing.T) {
	t.Parallel()
	store, here := recordings.Store{Dir: t.TempDir()}, recordings.Session{Workspace: "/w"}
	record(t, store, here, "needle one")
	record(t, store, here, "needle two")
	for range 199 {
		record(t, store, here, "hay")
	}
	tool := Sessions{Store: store, Workspace: "/w", Before: time.Now()}.Wrap(tools.Recall(nil, nil))
	result, err := tool.Run(t.Context(), json.RawMessage(`{"session":"all","pattern":"needle"}`), nil)
	if err != nil || strings.Contains(result.Text, "needle one") || !strings.Contains(result.Text, "needle two") {
		t.Errorf("got %q, %v", result.Text, err)
	}
}
