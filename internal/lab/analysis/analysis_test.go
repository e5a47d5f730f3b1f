package analysis

import (
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"retake/recordings"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still name another
	m.Run()
}

// A story writes a session, one second to an event.
type story struct {
	*recordings.Log
	now time.Time
}

// tell makes a session of words: COMMAND, COMMAND=OUTPUT, COMMAND& for one that
// is still running, & for a wait on it, >MESSAGE from the user, and !NUDGE from the harness.
func tell(words string) *story {
	s := &story{recordings.NewLog("s", recordings.Session{Workspace: "/w"}), time.Now()}
	for word := range strings.FieldsSeq(words) {
		command, output, _ := strings.Cut(word, "=")
		switch word[0] {
		case '>':
			s.add(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: word[1:]}})
		case '!':
			s.add(recordings.Event{Author: recordings.Harness, Message: &recordings.Message{Text: word[1:]}})
		default:
			result := recordings.Result{State: recordings.Finished, Sent: output}
			if strings.HasSuffix(command, "&") {
				result.State = recordings.Running
			}
			call := recordings.NewCall("shell", map[string]string{"command": command})
			if command == "&" {
				call = recordings.NewCall("keys", struct{}{})
			}
			s.step(recordings.Model, call, nil, result)
		}
	}
	return s
}

func (s *story) add(e recordings.Event) *recordings.Event {
	s.now = s.now.Add(time.Second)
	e.Time = s.now
	added, err := s.Append(e)
	if err != nil {
		panic(err)
	}
	return added
}

func (s *story) step(by recordings.Author, call recordings.Call, usage *recordings.Usage, result recordings.Result) *recordings.Event {
	step := s.add(recordings.Event{Author: by, Step: &recordings.Reply{Calls: []recordings.Call{call}, Usage: usage}})
	result.Call = call.ID
	s.add(recordings.Event{Author: recordings.Harness, Result: &result})
	return step
}

func (s *story) timeline() *recordings.Timeline { return s.Snapshot().Timeline("") }

func TestLoops(t *testing.T) {
	t.Parallel()
	for words, want := range map[string][]Loop{
		"":                                {},
		"a a":                             {},
		"x a a a a a a y":                 {{2, 7, 1, 6}},
		"a b c a b c a b c a":             {{1, 10, 3, 3}},
		"a a a b a a a b a a a b":         {{1, 12, 4, 3}},
		"a a a x b c b c b c":             {{1, 3, 1, 3}, {5, 10, 2, 3}},
		"a=1 a=2 a=3":                     {},
		"a=FAIL,0.1s a=FAIL,2s a=FAIL,9s": {{1, 3, 1, 3}},
		"a& & & & &":                      {},
		"a& & b & b & b & b":              {},
		"a& & kill a& & kill a& & kill":   {{1, 9, 3, 3}},
		"a a >again a a":                  {},
		"a a !stop a a":                   {{1, 4, 1, 4}},
	} {
		timeline := tell(words).timeline()
		if got := Loops(timeline); !slices.Equal(got, want) {
			t.Errorf("%q has the loops %v, want %v", words, got, want)
		}
		wantNow := len(want) > 0 && want[len(want)-1].Last == timeline.Last().N
		if _, now := Looping(timeline); now != wantNow {
			t.Errorf("%q: Looping = %v", words, now)
		}
	}
}

func relations(pairs []Pair) string {
	var signs []byte
	for _, p := range pairs {
		signs = append(signs, map[Relation]byte{Same: '=', OtherResult: '~', Changed: 'x', OnlyA: '-', OnlyB: '+'}[p.Relation])
	}
	return string(signs)
}

func TestAlign(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"a b c", "a b c", "==="},
		{"a b c", "x a b c", "+==="},
		{"a b c", "a c", "=-="},
		{"a b c", "a x c", "=x="},
		{"a b=1 c", "a b=2 c", "=~="},
		{"a x y b", "a b p q", "=--=++"},
		{">task a b", ">task x a b", "+=="},
		{">one a", ">two a", "x"},
		{"", "a", "+"},
	} {
		if got := relations(Align(tell(c[0]).timeline(), tell(c[1]).timeline())); got != c[2] {
			t.Errorf("%q and %q align as %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAnInsertionShiftsNothing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom([]string{"a", "b", "c"})
		words := rapid.SliceOfN(word, 0, 20).Draw(t, "words")
		longer := slices.Insert(slices.Clone(words), rapid.IntRange(0, len(words)).Draw(t, "at"), word.Draw(t, "new"))
		got := relations(Align(tell(strings.Join(words, " ")).timeline(), tell(strings.Join(longer, " ")).timeline()))
		if strings.Count(got, "=") != len(words) || strings.ReplaceAll(got, "=", "") != "+" {
			t.Fatalf("aligned as %s", got)
		}
	})
}

func TestBranchesTooLongForOneTableStillAlign(t *testing.T) {
	t.Parallel()
	var words strings.Builder
	for n := range 2500 {
		fmt.Fprintf(&words, "c%d ", n)
	}
	if got := relations(Align(tell(words.String()+"end").timeline(), tell("x y "+words.String()).timeline())); got != "++"+strings.Repeat("=", 2500)+"-" {
		t.Errorf("aligned as %s", got)
	}
}

func TestMeasure(t *testing.T) {
	t.Parallel()
	s := tell(">task")
	usage := &recordings.Usage{Input: 100, Cached: 40, Output: 10, Cost: new(0.25)}
	s.step(recordings.Model, recordings.NewCall("Read", map[string]string{"file_path": "/w/a.go"}), usage,
		recordings.Result{State: recordings.Finished, Sent: strings.Repeat("x", 36), RawTokens: 50})
	s.step(recordings.Model, recordings.NewCall("edit", map[string]string{"path": "missed.go"}), usage, recordings.Result{State: recordings.Faulted})
	s.now = s.now.Add(time.Hour)
	s.add(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: "let me"}})
	step := s.step(recordings.Human, recordings.NewCall("shell", map[string]string{"command": "touch b.go"}), nil, recordings.Result{State: recordings.Finished})
	s.add(recordings.Event{Parent: step.ID, Checkpoint: &recordings.Checkpoint{Files: []recordings.FileChange{{Path: "b.go"}}}})
	s.add(recordings.Event{Compaction: &recordings.Compaction{Before: 90, After: 30, Usage: usage}})
	s.add(recordings.Event{Outcome: &recordings.Outcome{Status: recordings.Passed}})

	got := Measure(s.Snapshot(), "")
	want := Sums{
		Steps: 3, Calls: 3, FailedCalls: 1, Tools: map[string]int{"Read": 1, "edit": 1, "shell": 1}, Millis: 7000,
		Input: 300, Cached: 120, Output: 30, Cost: new(0.75), Raw: 50, Sent: 10, Compactions: 1, Compacted: 60,
		Interventions: Interventions{Messages: 1, Steps: 1},
	}
	if !reflect.DeepEqual(got.Sums, want) {
		t.Errorf("sums\n%+v, want\n%+v", got.Sums, want)
	}
	if rest := fmt.Sprintln(got.FilesRead, got.FilesChanged, got.Context[:2], got.Outcome); rest != "[a.go] [b.go] [100 100] passed\n" {
		t.Error(rest)
	}
	total := Total([]Stats{got, got})
	if total.Steps != 6 || *total.Cost != 1.5 || total.Outcomes[recordings.Passed] != 2 || *got.Cost != 0.75 {
		t.Errorf("total %+v", total)
	}
	unmetered := Measure(tell(">task a b").Snapshot(), "")
	if !unmetered.Estimated || unmetered.Cost != nil || unmetered.Context[1] <= unmetered.Context[0] {
		t.Errorf("without usage: %+v", unmetered)
	}
}

func TestGrepSearchesEveryBranchOnce(t *testing.T) {
	t.Parallel()
	s := tell(">find-tea ls=tea cat=none")
	branch, err := s.Branch(s.timeline().Steps[1].End, recordings.Human, "rewind")
	if err != nil {
		t.Fatal(err)
	}
	s.add(recordings.Event{Head: &recordings.Head{Branch: branch.On}})
	s.step(recordings.Model, recordings.NewCall("shell", map[string]string{"command": "true\nbrew \"tea\""}), nil, recordings.Result{})
	var got []string
	for m := range Grep(t.Context(), s.Snapshot(), Query{Pattern: regexp.MustCompile(`tea|none`)}) {
		got = append(got, fmt.Sprintf("%s %d %s %s", m.Branch, m.Step, m.Part, m.Line))
	}
	if want := []string{"b2 1 message find-tea", "b2 1 result tea", `b2 2 call brew "tea"`, "b1 2 result none"}; !slices.Equal(got, want) {
		t.Errorf("matches %q, want %q", got, want)
	}
}
