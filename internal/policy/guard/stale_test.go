package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"retake/harness"
	"retake/internal/llm/llmtest"
)

func stale() harness.Gate { return &StaleWrites{} }

func TestAStaleWriteIsRefusedUntilTheFileIsReadAgain(t *testing.T) {
	r := start(t, stale)
	r.write("f", "one\r\ntwo\r\n")
	r.try(read("f"), edit("f", "two", "three"))
	r.write("f", "one\r\nthree\r\ntheirs\r\n")
	r.resume()
	for range 2 {
		r.has(r.try(write("./f", "mine\n")), "not run", "at step 1", " three\n+theirs")
	}
	r.try(read("f"), write("f", "mine\n"))
	r.has(r.file("f"), "mine\r\n")
}

func TestTheModelsOwnChangesAreNotStale(t *testing.T) {
	r := start(t, stale)
	r.write("unread", "x")
	r.write("empty", "")
	r.write("env", "KEY=a-made-up-provider-key\n")
	r.write("odd", "é é \xff")
	r.try(write("unread", "y"), read("empty"), write("empty", "y"), read("env"), write("env", "y"), read("odd"), write("odd", "y"),
		write("f", "a\nb"), edit("f", "b", "c"), llmtest.Shell("touch f"), write("f", "d").Call("write", `{"path":"f","content":"e"}`))
	if r.decisions() != "" || r.file("f") != "e" {
		t.Error(r.decisions())
	}
}

func TestAChangeOutsideThePageThatWasRead(t *testing.T) {
	r := start(t, stale)
	r.write("f", "a\nb\nc\n")
	r.try(llmtest.Call("read", `{"path":"f","limit":1}`))
	r.write("f", "a\nb\ntheirs\n")
	stamp := func(at time.Time) { r.must(os.Chtimes(filepath.Join(r.dir, "f"), at, at)) }
	stamp(time.Now()) // a file's own clock is coarser than the log's
	r.has(r.try(write("f", "mine")), "has changed")
	stamp(time.Now().Add(time.Hour)) // must not keep the model out for good
	r.has(r.try(llmtest.Call("read", `{"path":"f","offset":2}`), write("f", "mine")), "replaced f")
}

func TestARewindForgetsLaterReads(t *testing.T) {
	r := start(t, stale)
	r.write("f", "first\n")
	r.try(read("f"))
	r.try(write("f", "second\n"), write("f", "third\n"))
	r.do(harness.Rewind{Target: harness.Target{Step: 2}})
	r.has(r.try(write("f", "fourth\n")), "replaced f")
}

func TestAMarkIsNotWrittenIntoAFile(t *testing.T) {
	const mark = "[40 lines omitted: recall step=3]"
	r := start(t, func() harness.Gate { return Marks{} })
	r.write("f", "a\n")
	r.has(r.try(write("f", "a\n"+mark+"\nz\n")), "not run", mark)
	r.has(r.try(edit("f", "a", mark)), "not run")
	r.has(r.try(llmtest.Shell("cat >f <<EOF\n"+mark+"\nEOF")), "not run")
	r.has(r.try(llmtest.Shell("grep -cF '"+mark+"' f")), "exit 1")
	if strings.Contains(r.file("f"), mark) {
		t.Error("the mark was written")
	}
	r.write("notes", "A mark looks like "+mark+"\n")
	r.has(r.try(write("notes", "# Marks\nA mark looks like "+mark+"\n")), "replaced notes")
}

func TestNumberedLinesAndEditsOfAllAreNotStale(t *testing.T) {
	r := start(t, stale)
	r.write("f", "a: 1\na: 2\n")
	r.try(llmtest.Call("read", `{"path":"f","numbers":true}`), llmtest.Call("edit", `{"path":"f","old":"a","new":"b","all":true}`), write("f", "c\nd\n"),
		llmtest.Call("read", `{"path":"f","numbers":true,"offset":2}`), write("f", "e"))
	if r.decisions() != "" || r.file("f") != "e" {
		t.Error(r.decisions())
	}
}
