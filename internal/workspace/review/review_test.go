package review

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// A bench is a real workspace, and the log of a session in it.
type bench struct {
	*testing.T
	root      string
	store     checkpoint.Store
	workspace *checkpoint.Workspace
	rec       *recordings.Recording
	latest    *recordings.Checkpoint
	clock     time.Time
}

// files are contents by name. An empty one is deleted.
type files map[string]string

func newBench(t *testing.T, start files) *bench {
	t.Parallel()
	b := &bench{T: t, root: t.TempDir(), store: checkpoint.Store{Dir: t.TempDir()}}
	b.workspace = b.store.Workspace(b.root)
	t.Cleanup(func() { b.must(b.workspace.Close()) })
	b.open("first", start)
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) open(id string, changed files) {
	b.rec = &recordings.Recording{ID: id}
	start := b.log(recordings.Event{On: "b1", Session: &recordings.Session{}})
	b.log(recordings.Event{Parent: start, Checkpoint: b.write(changed)})
	b.say("task")
}

func (b *bench) log(e recordings.Event) recordings.ID {
	b.clock = b.clock.Add(time.Second)
	e.ID, e.Time = recordings.ID(len(b.rec.Events)+1), b.clock
	b.rec.Add(&e)
	return e.ID
}

func (b *bench) write(changed files) *recordings.Checkpoint {
	for name, text := range changed {
		path := filepath.Join(b.root, name)
		b.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(path)))
		if text != "" {
			b.must(os.WriteFile(path, []byte(text), 0o644))
		}
	}
	now, err := b.workspace.Take(b.Context(), b.latest)
	b.must(err)
	b.latest = now
	return now
}

func (b *bench) say(text string) {
	b.log(recordings.Event{On: "b1", Author: recordings.Human, Message: &recordings.Message{Text: text}})
}

func (b *bench) step(changed files) {
	step := b.log(recordings.Event{On: "b1", Step: &recordings.Reply{Calls: []recordings.Call{{ID: "c"}}}})
	b.log(recordings.Event{Parent: step, Checkpoint: b.write(changed)})
}

func (b *bench) outside(changed files) {
	b.log(recordings.Event{On: "b1", Author: recordings.Human, Change: b.write(changed)})
}

func (b *bench) files() []*File {
	all, err := Files(b.store, Turns(b.rec.Timeline("")))
	b.must(err)
	return all
}

func (b *bench) shows(want string) {
	b.Helper()
	var got []string
	for _, f := range b.files() {
		for _, h := range f.Hunks {
			got = append(got, fmt.Sprintf("%s:%d%v", strings.Join(slices.Compact([]string{f.Was, f.Path}), ">"), h.Line(), h.Steps))
		}
	}
	if text := strings.Join(got, " "); text != want {
		b.Fatalf("got %s, want %s", text, want)
	}
}

func (b *bench) revert(p Part, undo bool) error {
	to, logged, err := Revert(b.store, b.latest, p)
	if err != nil {
		return err
	}
	plan, err := b.workspace.Plan(b.latest, to)
	b.must(err)
	_, err = b.workspace.Restore(plan)
	b.must(err)
	change := *b.write(nil)
	change.Revert, logged.Undo = logged, undo
	b.log(recordings.Event{On: "b1", Author: recordings.Human, Change: &change})
	return nil
}

// numbered returns thirty lines, some of them replaced.
func numbered(replaced map[int]string) string {
	var text strings.Builder
	for n := 1; n <= 30; n++ {
		line, changed := replaced[n]
		if !changed {
			line = fmt.Sprintf("line number %d\n", n)
		}
		text.WriteString(line)
	}
	return text.String()
}

func TestEachHunkHasItsSteps(t *testing.T) {
	b := newBench(t, files{"a": numbered(nil), "mine": "x\n", "same": "x\n"})
	b.step(files{"a": numbered(map[int]string{2: "two\n"}), "same": "y\n"})
	b.step(files{"a": numbered(map[int]string{2: "two\n", 15: ""}), "same": "x\n", "pic": "\x00\x01"})
	b.outside(files{"a": numbered(map[int]string{2: "two\n", 15: "", 29: "by hand\n"}), "mine": "y\n"})
	b.step(files{"a": "", "b": numbered(map[int]string{2: "two\n", 3: "three\nmore\n", 15: "", 29: "by hand\n"})})
	b.shows("a>b:2[3 1] a>b:16[2] a>b:29[0] pic:1[2]")
}

func TestOnlyATaskStartsATurn(t *testing.T) {
	b := newBench(t, nil)
	b.step(files{"a": "1\n"})
	b.say("steering")
	b.step(files{"b": "1\n2\n"})
	tally := func() string { return fmt.Sprint(Tally(b.store, b.rec.Timeline(""))) }
	if got := tally(); got != "&{2 3 0 [a b]}" {
		t.Errorf("the first turn is %s", got)
	}
	b.log(recordings.Event{On: "b1", Outcome: &recordings.Outcome{}})
	b.outside(files{"b": "1\n2\n3\n"})
	b.say("next")
	b.step(files{"b": "1\n3\n"})
	if got := tally(); got != "&{1 0 1 [b]}" {
		t.Errorf("the second turn is %s", got)
	}
}

func TestEveryKindOfChangeIsRevertedAndUndone(t *testing.T) {
	b := newBench(t, files{
		"text": numbered(nil), "crlf": "a\r\nb", "latin": "caf\xe9\n", "pic": "\x00\x01",
		"gone/deep/file": "bye\n", "old": strings.ToUpper(numbered(nil)), "tool": "run\n",
	})
	start := b.latest.Tree
	b.must(errors.Join(os.RemoveAll(filepath.Join(b.root, "gone")), os.Chmod(filepath.Join(b.root, "tool"), 0o755), os.Symlink("text", filepath.Join(b.root, "link"))))
	b.step(files{
		"text": numbered(map[int]string{1: "", 15: "x\ny\n", 30: "end"}), "crlf": "a\r\nc\r\n", "latin": "th\xe9\n", "pic": "\x00\x02",
		"made/deep/file": "hello\n", "old": "", "new": strings.ToUpper(numbered(map[int]string{9: "nine\n"})),
	})
	end := b.latest.Tree
	const all = "crlf:2[1] latin:1[1] link:1[1] old>new:9[1] pic:1[1] text:1[1] text:14[1] text:30[1] tool:1[1] gone/deep/file:1[1] made/deep/file:1[1]"
	b.shows(all)
	for left := b.files(); len(left) > 0; left = b.files() {
		b.must(b.revert(left[0].Part((len(left[0].Hunks)+1)/2), false))
	}
	if b.latest.Tree != start {
		t.Fatal("the reverts did not lead back to the start")
	}
	for part, found := LastRevert(b.rec.Timeline("")); found; part, found = LastRevert(b.rec.Timeline("")) {
		b.must(b.revert(part, true))
	}
	if b.latest.Tree != end {
		t.Fatal("undoing them did not lead back to the end")
	}
	b.shows(all)
}

func TestRevertKeepsLaterEditsOrRefuses(t *testing.T) {
	b := newBench(t, files{"a": numbered(nil)})
	b.step(files{"a": numbered(map[int]string{5: "five\n", 20: "twenty\n"}), "new": "1\n"})
	shown := b.files()
	b.outside(files{"a": numbered(map[int]string{1: "top\nmore\n", 5: "FIVE\n", 20: "twenty\n"}), "new": "1\n2\n"})
	b.must(b.revert(shown[0].Part(2), false))
	for name, part := range map[string]Part{"a:5 ": shown[0].Part(1), "a:20 ": shown[0].Part(2), "new ": shown[1].Part(1)} {
		err := b.revert(part, false)
		if !errors.Is(err, errStale) || !strings.Contains(err.Error(), name) {
			t.Errorf("reverting %s: %v", name, err)
		}
	}
	got, err := os.ReadFile(filepath.Join(b.root, "a"))
	if err != nil || string(got) != numbered(map[int]string{1: "top\nmore\n", 5: "FIVE\n"}) {
		t.Errorf("the file is %q, %v", got, err)
	}
}

func TestWhyFollowsALine(t *testing.T) {
	const helper = "func helper(argument int) {\n\tprintln(argument)\n}\n"
	b := newBench(t, files{"a": numbered(nil), "lib": "package lib\n"})
	b.step(files{"a": numbered(map[int]string{3: "alpha\n", 10: helper, 30: "last"})})
	b.step(files{"a": numbered(map[int]string{3: "alpha\n", 10: helper, 12: "beta\n", 30: "last\nafter\n"})})
	first := b.rec
	b.open("second", files{"a": numbered(map[int]string{1: "hand\nmade\n", 3: "alpha\n", 10: helper, 12: "beta\n", 30: "last\nafter\n"})})
	moved := numbered(map[int]string{1: "hand\nmade\n", 3: "", 10: "", 12: "beta\n", 25: "alpha\n", 30: "last\nafter\n"})
	b.step(files{"a": moved, "lib": "package lib\n" + helper})
	b.step(files{"a": "", "b": strings.Replace(moved, "beta", "gamma", 1)})
	now := files{"b": "", "c": "unlogged\n" + strings.Replace(moved, "beta", "gamma", 1), "lib": "package lib\n" + helper}
	b.write(now)
	for line, want := range map[[2]string]string{
		{"c", "alpha"}: "first 1 a:3", {"c", "last"}: "first 1 a:32", {"c", "after"}: "first 2 a:33", {"c", "gamma"}: "second 2 b:11",
		{"lib", "}"}: "first 1 a:12", {"c", "hand"}: "", {"c", "unlogged"}: "", {"c", "line number 7"}: "", {"lib", "package lib"}: "",
	} {
		path, text := line[0], now[line[0]]
		n := slices.Index(strings.Split(text, "\n"), line[1]) + 1
		o, err := Why(t.Context(), b.store, []Session{{b.rec, path}, {first, path}}, []byte(text), n)
		b.must(err)
		var got string
		if o != nil {
			got = fmt.Sprintf("%s %d %s:%d", o.Session, o.Step.N, o.Path, o.Line)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestDiffLeadsFromOneTextToTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (lines []string) {
		for range random.IntN(40) {
			lines = append(lines, fmt.Sprint(random.IntN(25)))
		}
		return lines
	}
	for range 500 {
		a, b := text(), text()
		got := slices.Clone(a)
		for _, e := range slices.Backward(diff(a, b)) {
			got = slices.Replace(got, e.Start, e.End, b[e.ReplStart:e.ReplEnd]...)
		}
		if !slices.Equal(got, b) {
			t.Fatalf("from %q to %q gave %q", a, b, got)
		}
	}
}

func TestManySmallEditsStaySmall(t *testing.T) {
	var a, b []string
	for n := range 5000 {
		a, b = append(a, fmt.Sprint(n)), append(b, fmt.Sprint(n, strings.Repeat("!", n%10/9)))
	}
	if edits := diff(a, b); len(edits) != 500 {
		t.Errorf("500 changed lines made %d edits", len(edits))
	}
}
