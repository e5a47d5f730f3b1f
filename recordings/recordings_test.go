package recordings

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withSteps returns a store with one session of n finished steps, still open.
func withSteps(t testing.TB, n int) (Store, *Log) {
	store := Store{Dir: filepath.Join(t.TempDir(), "home")}
	log := must(store.Create(Session{Workspace: "/project"}))
	t.Cleanup(func() { _ = log.Close() })
	must(log.Append(Event{Author: Human, Message: &Message{Text: "the task"}}))
	for range n {
		addStep(log, "")
	}
	return store, log
}

func addStep(log *Log, branch string) *Event {
	call := NewCall("shell", map[string]string{"command": "echo hi"})
	step := must(log.Append(Event{On: branch, Author: Model, Step: &Reply{Calls: []Call{call}}}))
	must(log.Append(Event{On: branch, Author: Model, Call: &call}))
	must(log.Append(Event{On: branch, Author: Harness, Result: &Result{Call: call.ID, State: Finished, Sent: "hi\n"}}))
	return step
}

func logPath(store Store, log *Log) string { return filepath.Join(store.SessionDir(log.ID()), LogName) }

func TestOnlyATornRecordIsLost(t *testing.T) {
	store, log := withSteps(t, 2)
	_ = log.Close()
	data := must(os.ReadFile(logPath(store, log)))
	if err := os.WriteFile(logPath(store, log), data[:len(data)-9], 0o600); err != nil {
		t.Fatal(err)
	}
	log = must(store.Resume(log.ID()))
	rec := log.Snapshot()
	if len(rec.Warnings) != 1 || rec.Timeline("").Last().Actions[0].Result != nil {
		t.Fatalf("want a warning and an open call; warnings: %q", rec.Warnings)
	}
	addStep(log, "")
	_ = log.Close()
	rec = must(store.Read(log.ID()))
	if len(rec.Warnings) != 0 || rec.Timeline("").Last().N != 3 {
		t.Errorf("after the repair: %d steps, warnings %q", rec.Timeline("").Last().N, rec.Warnings)
	}
}

func TestALogCutAtAnyByteOpens(t *testing.T) {
	store, log := withSteps(t, 2)
	data := must(os.ReadFile(logPath(store, log)))
	for size := bytes.IndexByte(data, '\n'); size < len(data); size++ {
		if got, want := len(must(Parse(data[:size])).Events), bytes.Count(data[:size+1], []byte("\n")); got != want {
			t.Fatalf("cut at %d: %d events, want %d", size, got, want)
		}
	}
}

func TestAHoleInTheMiddleCostsOneEvent(t *testing.T) {
	store, log := withSteps(t, 3)
	lines := bytes.SplitAfter(must(os.ReadFile(logPath(store, log))), []byte("\n"))
	lines[4] = append(make([]byte, 80), '\n') // the first result
	rec := must(Parse(bytes.Join(lines, nil)))
	got := rec.Timeline("")
	if got.Last().N != 3 || got.Task != "the task" || len(rec.Warnings) != 1 {
		t.Errorf("%d steps, task %q, warnings %q", got.Last().N, got.Task, rec.Warnings)
	}
}

func TestUnknownTypesAndFieldsAreKept(t *testing.T) {
	store, log := withSteps(t, 1)
	_ = log.Close()
	later := `{"id":50,"parent":5,"type":"weather","on":"b1","author":"harness","weather":{"sky":"blue"}}` + "\n"
	if err := os.WriteFile(logPath(store, log), append(must(os.ReadFile(logPath(store, log))), later...), 0o600); err != nil {
		t.Fatal(err)
	}
	log = must(store.Resume(log.ID()))
	defer log.Close()
	step := addStep(log, "")
	if step.Parent != 50 || !bytes.Contains(must(os.ReadFile(logPath(store, log))), []byte(later)) {
		t.Errorf("the next step's parent is %d, or the line is gone", step.Parent)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	_, err := Parse([]byte(`{"id":1,"type":"session","on":"b1","session":{"format":99}}`))
	if err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestOneWriterAtATime(t *testing.T) {
	store, log := withSteps(t, 1)
	if _, err := store.Resume(log.ID()); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer got %v", err)
	}
	if err := store.Remove(log.ID()); !errors.Is(err, ErrLocked) {
		t.Errorf("removing it gave %v", err)
	}
	if must(store.Read(log.ID())).Timeline("").Last().N != 1 {
		t.Error("a reader does not see the running session")
	}
	_ = log.Close()
	_ = must(store.Resume(log.ID())).Close()
}

func TestClosingFreesTheLockFromAChildBeforeItsExec(t *testing.T) {
	store, log := withSteps(t, 1)
	inherited := must(syscall.Dup(int(log.file.Fd())))
	defer os.NewFile(uintptr(inherited), "").Close()
	_ = log.Close()
	_ = must(store.Resume(log.ID())).Close()
}

func TestASecondSessionEventIsNoStep(t *testing.T) {
	_, log := withSteps(t, 1)
	must(log.Append(Event{Session: &Session{}}))
	if step := log.Snapshot().Timeline("").Last(); step.Event.Step == nil {
		t.Errorf("step 1 is opened by %+v", step.Event)
	}
}

func TestBranchesInterleave(t *testing.T) {
	store, log := withSteps(t, 2)
	other := must(log.Branch(log.Snapshot().Timeline("").Steps[1].End, Human, "rewind")).On
	addStep(log, other)
	addStep(log, "")
	addStep(log, "")
	addStep(log, other)
	rec := must(store.Read(log.ID()))
	if rec.Head() != "b1" || rec.Timeline("").Last().N != 4 || rec.Timeline(other).Last().N != 3 {
		t.Errorf("head %s, with %d and %d steps", rec.Head(), rec.Timeline("").Last().N, rec.Timeline(other).Last().N)
	}
	must(log.Append(Event{Head: &Head{Branch: other}}))
	if head := must(store.Read(log.ID())).Head(); head != other {
		t.Errorf("head is %s", head)
	}
}

func TestOutputComesBackExactlyFromPrivateFiles(t *testing.T) {
	store, log := withSteps(t, 0)
	for _, raw := range []string{"short", "a\xff\x00b\n", strings.Repeat("a long line\n", 100_000)} {
		w := log.NewOutput()
		must(io.WriteString(w, raw))
		r := must(log.Open(&Result{Raw: must(w.Finish())}))
		if got := string(must(io.ReadAll(r))); got != raw {
			t.Errorf("%.20q came back as %.20q", raw, got)
		}
		_ = r.Close()
	}
	_ = log.AppendFrame(Frame{Output: []byte("hi")})
	_ = log.Close()
	_ = filepath.WalkDir(store.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if mode := must(entry.Info()).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
		return nil
	})
}

func TestOutputPastTheLimitIsCounted(t *testing.T) {
	_, log := withSteps(t, 0)
	w := log.NewOutput()
	w.limit = 4096
	must(w.Write(make([]byte, 5000)))
	out := must(w.Finish())
	if out.Size != 5000 || out.Lost != 904 {
		t.Errorf("got %+v", out)
	}
}

func TestListSeesStepsAddedSinceItsCache(t *testing.T) {
	store, log := withSteps(t, 1)
	must(store.List())
	addStep(log, "")
	infos := must(store.List())
	if len(infos) != 1 || infos[0].Steps != 2 || infos[0].Task != "the task" {
		t.Errorf("got %+v", infos)
	}
}

func FuzzParse(f *testing.F) {
	store, log := withSteps(f, 2)
	f.Add(must(os.ReadFile(logPath(store, log))))
	f.Add([]byte(`{"id":1,"parent":1,"type":"step","on":"b","step":{"calls":[{}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		rec, err := Parse(data)
		if err != nil {
			return
		}
		for _, branch := range rec.Branches() {
			if line := rec.Timeline(branch); line.Last().N > len(rec.Events) {
				t.Errorf("%d steps from %d events", line.Last().N, len(rec.Events))
			}
		}
	})
}

func FuzzAnEventReadsBackAsWritten(f *testing.F) {
	f.Add("a \"text\"\x00\xff\u2028😀", 0.1, int64(7))
	f.Fuzz(func(t *testing.T, text string, number float64, count int64) {
		reply := &Reply{Text: text, Calls: []Call{NewCall(text, map[string]any{text: number})}, Usage: &Usage{Cost: &number}, Millis: count}
		line, err := json.Marshal(Event{ID: 1, Type: TypeStep, Step: reply})
		var want Event
		if err == nil && json.Unmarshal(line, &want) == nil && !reflect.DeepEqual(decodeLine(line), &want) {
			t.Errorf("%s reads as %+v", line, decodeLine(line))
		}
	})
}

// BenchmarkList lists 5,000 sessions.
func BenchmarkList(b *testing.B) {
	store, log := withSteps(b, 20)
	data := must(os.ReadFile(logPath(store, log)))
	for range 4999 {
		if err := os.WriteFile(filepath.Join(store.SessionDir(must(store.Reserve())), LogName), data, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	must(store.List())
	for b.Loop() {
		must(store.List())
	}
}

func FuzzArgReadsAsAToolDoes(f *testing.F) {
	for _, args := range []string{`{"keys":"a"}`, `{"keys":"a","KEYS":"b"}`, `{"Keys":"a","keys":null,"keys":1}`, `{"\u212aeys":"a"}`, `{"in":{"keys":"a"}}`, `["keys"]`} {
		f.Add([]byte(args))
	}
	f.Fuzz(func(t *testing.T, args []byte) {
		var want struct{ Keys string }
		_ = json.Unmarshal(args, &want)
		got := (Call{Args: args}).Arg("keys")
		if json.Valid(args) && got != want.Keys {
			t.Errorf("%s has %q, and a tool reads %q", args, got, want.Keys)
		}
	})
}

func TestWithheldTextIsKnownByItsFieldOrAnOldRemark(t *testing.T) {
	for _, c := range []struct {
		result Result
		want   bool
	}{
		{Result{Withheld: true}, true},
		{Result{Remark: "exit 0; the text typed was not recorded, as it may be secret"}, true},
		{Result{Remark: "error: the step was not recorded"}, false},
	} {
		if got := c.result.LacksText(); got != c.want {
			t.Errorf("%+v: got %v", c.result, got)
		}
	}
}
