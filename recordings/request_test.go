package recordings

import (
	"fmt"
	"strings"
	"testing"
)

func TestARequestIsStoredInTheSizeOfWhatIsNew(t *testing.T) {
	body := func(turns int) []string {
		var messages []string
		for i := range turns {
			messages = append(messages, fmt.Sprintf(`{"content":["turn %d, \"quoted\" ]"]}`, i))
		}
		return SplitRequest(fmt.Sprintf(`{"id":%d, "messages": [%s], "tools":[{"name":"a"},{"name":"b"}]}`, turns, strings.Join(messages, ", ")))
	}
	stored, err := Encode(DiffRequest(body(900), body(901)))
	if err != nil || len(stored) > 300 {
		t.Errorf("got %s, %v", stored, err)
	}
}

func TestADamagedRequestIsAnError(t *testing.T) {
	for _, piece := range []Piece{{From: -1, N: 1}, {N: -1}, {From: 1, N: 1}} {
		if _, err := (&Request{Pieces: []Piece{piece}}).Parts([]string{"a"}); err == nil {
			t.Errorf("%+v was taken", piece)
		}
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"a":[1,{"b":"]\""}],"c":{"d":[2]}}`, `{"a":[1,3,{"b":"]\""}]}]"\`)
	f.Fuzz(func(t *testing.T, earlier, body string) {
		base := SplitRequest(earlier)
		parts, err := (&Request{Pieces: DiffRequest(base, SplitRequest(body))}).Parts(base)
		got := strings.Join(parts, "")
		if err != nil || got != body {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
