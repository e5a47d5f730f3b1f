package todo

import (
	"strings"
	"testing"

	"retake/recordings"
)

func branch(words string) *recordings.Timeline {
	t := &recordings.Timeline{}
	for i, reply := range []*recordings.Reply{
		{Thought: words, Calls: []recordings.Call{Command("ls"), Command("ls")}},
		{Text: words, Calls: []recordings.Call{Command(words), recordings.NewCall("mcp_get", map[string]string{"q": words})}},
		{Text: words},
	} {
		t.Apply(&recordings.Event{ID: recordings.ID(i + 1), On: "b1", Step: reply})
	}
	return t
}

func FuzzAListThatIsNotEditedChangesNothing(f *testing.F) {
	for _, words := range []string{"", "one", "# two\r\n\n  three \n", "+ $ rm x\n2 > y", "\ta\u0085b\x00"} {
		f.Add(words)
	}
	f.Fuzz(func(t *testing.T, words string) {
		old := branch(words)
		_, _ = Parse(words, old) // it must not panic
		list, err := Parse(Of(old).String()+Help, old)
		if err != nil || list.Edits(old) {
			t.Fatalf("got %v and\n%s", err, list)
		}
	})
}

func TestAnEditedList(t *testing.T) {
	const text = "+   # First.\n+   $ pwd\n+   read {\"path\":\"f\"}\n3   > Bye.\n1!  $ ls\n1!  $ ls -l\n"
	old := branch("hi")
	list, err := Parse(text, old)
	if err != nil || len(list) != 4 || list.String() != text {
		t.Fatalf("got %v and\n%s", err, list)
	}
	if list[3].Calls[0].ID != old.Steps[1].Actions[0].Call.ID {
		t.Error("a call that was left alone is taken for a new one")
	}
	for text, want := range map[string]string{
		"4 $ ls": `line 1: "4" is no step`, "1 $ a\n2 $ b\n1 $ c": "line 3: step 1 is in two places", "+ ls -l": "no built-in tool",
		"1 read f": "one JSON object", "1 $": "command is missing", "1 # Only a thought.": "neither a call nor words",
	} {
		if _, err := Parse(text, old); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzParseSteps(f *testing.F) {
	for _, text := range []string{"2,5-7", "7-5", "0", "1-99999999999", "", "-1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		steps, _ := ParseSteps(text, 9)
		for _, n := range steps {
			if n < 1 || n > 9 {
				t.Fatalf("%q gives step %d", text, n)
			}
		}
	})
}
