package export

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"

	"retake/internal/exchange/atif"
	"retake/internal/exchange/bundle"
	readers "retake/internal/exchange/formats"
	"retake/internal/secrets/redact"
	"retake/internal/testenv"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

const (
	keyBody = "Zk3vQ9xLm2Rt7WbN5cYh8JdF4gAs6PeU1oIx"
	key     = "ghp_" + keyBody
)

func (s *story) show(output string) {
	must(0, s.log.AppendFrame(recordings.Frame{Time: time.Now(), On: s.log.Snapshot().Head(), Output: []byte(output)}))
}

// leaky has a key wherever one can be.
func leaky(t *testing.T) *story {
	s := begin(t, "use "+key)
	old := s.run("echo "+key, key)
	s.branchBefore(old, "edit")
	step := s.step(recordings.Event{Author: recordings.Human, Replaces: old.ID, Step: reply("cat " + key)}, strings.Repeat("filler\n", 999)+key)
	s.show(key[:9])
	s.show(key[9:] + "\r\n")
	s.files(step, "token.txt", key+"\n")
	old = s.run("false", "")
	s.branchBefore(old, "edit")
	s.step(recordings.Event{Author: recordings.Human, Replaces: old.ID, Step: reply("true")}, "") // a step fit to teach
	s.answer("It is "+key, recordings.Passed)
	return s
}

func TestEveryFormatRedacts(t *testing.T) {
	t.Parallel()
	s := leaky(t)
	for _, format := range []string{"atif", "sft", "steps", "dpo", "cast", "html", "md"} {
		out := s.export(format, Filter{})
		if strings.Contains(out, keyBody[9:]) || strings.Contains(out, "/home/dev") || !strings.Contains(out, "[REDACTED:github-token]") {
			t.Errorf("%s is not redacted", format)
		}
	}
	want(t, s.warnings)
}

func TestPatchAppliesAndWarns(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	s := leaky(t)
	dir := t.TempDir()
	apply := exec.Command("git", "apply")
	apply.Dir, apply.Stdin, apply.Env = dir, strings.NewReader(s.export("patch", Filter{})), []string{"HOME=" + dir}
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	want(t, []string{string(must(os.ReadFile(filepath.Join(dir, "token.txt"))))}, key+"\n")
	if len(s.warnings) != 1 || !strings.Contains(s.warnings[0], "token.txt (github-token)") {
		t.Errorf("warnings: %q", s.warnings)
	}
}

func TestBundleCarriesEverything(t *testing.T) {
	t.Parallel()
	s := leaky(t)
	packed := must(s.try("bundle", Options{}, 2))
	store := recordings.Store{Dir: filepath.Join(t.TempDir(), "new")}
	ids := must(bundle.Import(store, strings.NewReader(packed)))
	rec := must(store.Read(ids[1]))
	if rec.Session().Imported == "" || len(rec.Branches()) != 3 || rec.Timeline("").Task != "use [REDACTED:github-token]" {
		t.Errorf("imported as %+v, %+v", rec.Session(), rec.Info())
	}
	step := rec.Timeline("").Steps[1]
	raw := must(rec.Open(step.Actions[0].Result))
	defer raw.Close()
	var shown string
	for f := range rec.Frames() {
		shown += string(f.Output)
	}
	want(t, []string{string(must(io.ReadAll(raw)))[6986:], shown, string(must(checkpoint.Store{Dir: store.Dir}.ReadFile(step.Checkpoint, "token.txt")))},
		"filler\n[REDACTED:github-token]", "[REDACTED:github-token]\r\n", key+"\n")
	if len(s.warnings) != 1 || !strings.Contains(s.warnings[0], "token.txt") {
		t.Errorf("warnings: %q", s.warnings)
	}
}

func TestATIFOfABranchedSummarisedSession(t *testing.T) {
	t.Parallel()
	s := begin(t, "task")
	s.mistake(s.run("one", "1"))
	old := s.run("abandoned", "x")
	s.branchBefore(old, "rewind")
	s.personRuns("two", "2")
	s.summarise(1, "One ran.")
	s.run("three", "3")
	s.answer("done", recordings.Passed)

	out := s.export("atif", Filter{Branch: AllBranches})
	docs := lines[atif.Trajectory](out)
	var shapes []string
	for _, doc := range docs {
		var shape []string
		for i, step := range doc.Steps {
			name := step.Source
			if step.Extra.ContextManagement != nil {
				name = step.Extra.ContextManagement.Type
			} else if step.Copied {
				name = "(" + name + ")"
			}
			shape = append(shape, name)
			if step.ID != i+1 || step.Copied && step.Metrics != nil {
				t.Errorf("step %d is misnumbered, or counted twice", step.ID)
			}
		}
		shapes = append(shapes, strings.Join(shape, " "))
	}
	want(t, shapes, "system user agent agent compaction (system) (user) (user) agent agent", "(system) (user) (agent) agent")
	want(t, []int{docs[0].FinalMetrics.Prompt, docs[1].FinalMetrics.Prompt}, 200, 100)

	// Back in, each branch teaches what it did before.
	path := filepath.Join(t.TempDir(), "trajectories")
	must(0, os.WriteFile(path, []byte(out), 0o600))
	ids, warnings, err := readers.Import(s.store, path)
	if err != nil || len(ids) != 2 {
		t.Fatal(ids, warnings, err)
	}
	for i, branch := range []string{"b2", "b1"} {
		back := &story{T: t, store: s.store, log: must(s.store.Resume(ids[i]))}
		want(t, weights(back.export("sft", Filter{})), weights(s.export("sft", Filter{Branch: branch}))...)
		must(0, back.log.Close())
	}
}

func TestDropTimings(t *testing.T) {
	t.Parallel()
	s := attempts(t)
	for format, marks := range map[string][]string{"atif": {`"timestamp"`, `"ms"`}, "steps": {`"time"`}, "html": {`"started":`, `"ms"`}} {
		with, without := s.export(format, Filter{}), must(s.try(format, Options{NoTimings: true}, 1))
		for _, mark := range marks {
			if !strings.Contains(with, mark) || strings.Contains(without, mark) {
				t.Errorf("%s: %s is not just where timings are kept", format, mark)
			}
		}
	}
}

func TestCast(t *testing.T) {
	t.Parallel()
	s := begin(t, "task")
	old := s.run("gone", "")
	s.show("abandoned")
	s.branchBefore(old, "rewind")
	s.run("one", "")
	s.show("\x1b[1mcaf\xc3")
	s.show("\xa9\x1b]52;c;")
	s.show("ZXZpbA==\x1b\\!\x1b]0;title\a")
	s.answer("done", recordings.Done)

	header, rest, _ := strings.Cut(s.export("cast", Filter{}), "\n")
	var events []string
	var at float64
	for _, e := range lines[[]any](rest) {
		events = append(events, e[1].(string)+" "+e[2].(string))
		if e[0].(float64) < at {
			t.Error("time runs backwards")
		}
		at = e[0].(float64)
	}
	want(t, events, "m step 1: one", "o \x1b[1mcaf", "o é", "o !", "m step 2: done")
	if !strings.Contains(header, `"version":2`) {
		t.Error(header)
	}
	if cast := attempts(t).export("cast", Filter{}); !strings.Contains(cast, "$ astray") {
		t.Errorf("a session without frames should be acted out: %s", cast)
	}
}

func FuzzScreenFilter(f *testing.F) {
	f.Add([]byte("a\x1b]52;c;x\a\x1b\x1b]0;t\x1b\\\xc3\xa9\x1b\n]"), 3)
	f.Fuzz(func(t *testing.T, data []byte, cut int) {
		cut = min(max(cut, 0), len(data))
		var whole, split screenFilter
		out := whole.pass(data)
		if out != split.pass(data[:cut])+split.pass(data[cut:]) || strings.Contains(out, "\x1b]") {
			t.Errorf("got %q", out)
		}
	})
}

const hostile = "</script></title><img src=x onerror=\"document.body.id='ran'\">{{script}} ![x](y) ``` \x1b]0;t\a"

func TestMarkdownKeepsTextAsText(t *testing.T) {
	t.Parallel()
	s := begin(t, hostile)
	s.run(hostile, "````\n"+hostile)
	s.answer(hostile, recordings.Done)
	var page strings.Builder
	must(0, goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(s.export("md", Filter{})), &page))
	out := page.String()
	if strings.Contains(out, "<img") || strings.Contains(out, "\x1b") || strings.Count(out, "&lt;img") != 5 {
		t.Error(out)
	}
}

func TestPageInABrowser(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "chromium")
	s := begin(t, hostile)
	s.files(s.run(hostile, hostile), "leap.go", hostile+"\n")
	s.answer(hostile, recordings.Done)
	dir := t.TempDir()
	must(s.try("html", Options{Path: filepath.Join(dir, "page.html")}, 1))
	browser := exec.Command("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-sandbox",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir="+filepath.Join(dir, "profile"), "--dump-dom", "file://"+filepath.Join(dir, "page.html"))
	browser.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	dom := string(must(browser.Output()))
	if strings.Contains(dom, "<img") || strings.Contains(dom, `id="ran"`) {
		t.Error("a session's text became markup")
	}
	for _, drawn := range []string{`id="step-2"`, `<span class="added">+&lt;/script&gt;`, "<rect"} {
		if !strings.Contains(dom, drawn) {
			t.Errorf("the page lacks %s", drawn)
		}
	}
}

func TestPageKeepsBothEndsOfAFlood(t *testing.T) {
	t.Parallel()
	s := begin(t, "task")
	s.run("flood", "FIRST\n"+strings.Repeat("line\n", 200_000)+"LAST\n")
	page := s.export("html", Filter{})
	if len(page) > 4*endRoom || !strings.Contains(page, "LAST") || !strings.Contains(page, "901707 bytes are not in this page") {
		t.Errorf("the page has %d bytes, or lacks the end or the gap", len(page))
	}
}

func TestPageShowsAnEditedResultOnItsOwnBranch(t *testing.T) {
	t.Parallel()
	s := begin(t, "task")
	step := s.run("look", "original")
	s.branchBefore(s.log.Snapshot().Tip("b1"), "edit")
	s.add(recordings.Event{Author: recordings.Human, Result: &recordings.Result{Call: step.Step.Calls[0].ID, Sent: "edited"}})
	page := s.export("html", Filter{})
	if !strings.Contains(page, `"sent":"original"`) || !strings.Contains(page, `"sent":"edited"`) {
		t.Error("one branch's result is missing")
	}
}

func TestDestinations(t *testing.T) {
	t.Parallel()
	s := attempts(t)
	dir := t.TempDir()
	for name, err := range map[string]error{
		"two pages on stdout": second(s.try("html", Options{}, 2)),
		"no such branch":      second(s.try("md", Options{Filter: Filter{Branch: "b9"}, Path: filepath.Join(dir, "x")}, 1)),
		"nothing left":        second(s.try("bundle", Options{Filter: Filter{Author: "human"}, Path: filepath.Join(dir, "x")}, 1)),
		"no such folder":      second(s.try("md", Options{Path: filepath.Join(dir, "a", "b")}, 1)),
	} {
		if _, ok := errors.AsType[InputError](err); !ok {
			t.Errorf("%s: %v", name, err)
		}
	}
	must(s.try("cast", Options{Filter: Filter{Branch: AllBranches, Outcomes: []string{"passed", "failed"}}, Path: dir}, 1))
	var names []string
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, strings.TrimPrefix(entry.Name(), s.log.ID())+" "+must(entry.Info()).Mode().String())
	}
	want(t, names, "-b1.cast -rw-------", "-b2.cast -rw-------")
}

func TestAFormatMayWriteAFolder(t *testing.T) {
	t.Parallel()
	s := begin(t, "task")
	f := Format{Name: "folder", folder: func(dir string, s *session) error {
		return os.WriteFile(filepath.Join(dir, "task"), []byte(s.timelines[0].Task), 0o600)
	}}
	o := Options{Path: filepath.Join(t.TempDir(), "out"), Redactor: must(redact.New(redact.Options{}))}
	source := func(yield func(*recordings.Recording, error) bool) { yield(s.log.Snapshot(), nil) }
	must(0, f.Export(source, 1, o))
	want(t, []string{string(must(os.ReadFile(filepath.Join(o.Path, "task"))))}, "task")
	if f.Export(source, 1, o) == nil {
		t.Error("a full folder was replaced")
	}
}

func second(_ string, err error) error { return err }
