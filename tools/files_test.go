package tools

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"retake/recordings"
)

// A desk calls the file tools as a model would.
type desk struct {
	testing.TB
	Files
}

func newDesk(t testing.TB) desk { return desk{t, Files{Root: t.TempDir()}} }

func (d desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d desk) path(name string) string { return filepath.Join(d.Root, name) }

func (d desk) put(name, data string) { d.must(os.WriteFile(d.path(name), []byte(data), 0o644)) }

func (d desk) holds(name, want string) {
	d.Helper()
	if data, _ := os.ReadFile(d.path(name)); string(data) != want {
		d.Errorf("%s holds %q, want %q", name, data, want)
	}
}

// use calls a tool, and wants some text in its answer or its error.
func (d desk) use(tool func(Files) Tool, args, want string) Result {
	d.Helper()
	result, err := tool(d.Files).Run(d.Context(), json.RawMessage(args), io.Discard)
	if got := fmt.Sprint(result.Text, "|", result.Remark, "|", err); !strings.Contains(got, want) {
		d.Errorf("%s: want %q in %.400q", args, want, got)
	}
	return result
}

func TestAFileKeepsItsForm(t *testing.T) {
	for name, form := range map[string]struct{ before, edited, written string }{
		"LF":       {"a\né\n", "a\nb\né\n", "é\n"},
		"CRLF":     {"a\r\né\r\n", "a\r\nb\r\né\r\n", "é\r\n"},
		"CR":       {"a\ré\r", "a\rb\ré\r", "é\r"},
		"mixed":    {"a\r\né\n", "a\r\nb\r\né\n", "é\r\n"},
		"BOM":      {"\uFEFFa\né\n", "\uFEFFa\nb\né\n", "\uFEFFé\n"},
		"UTF-16LE": {"\xFF\xFEa\x00\n\x00\xE9\x00\n\x00", "\xFF\xFEa\x00\n\x00b\x00\n\x00\xE9\x00\n\x00", "\xFF\xFE\xE9\x00\n\x00"},
		"UTF-16BE": {"\xFE\xFF\x00a\x00\n\x00\xE9\x00\n", "\xFE\xFF\x00a\x00\n\x00b\x00\n\x00\xE9\x00\n", "\xFE\xFF\x00\xE9\x00\n"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.put("f", form.before)
			d.must(os.Chmod(d.path("f"), 0o751))
			d.use(Read, `{"path":"f"}`, "a\né\n||<nil>")
			result := d.use(Edit, `{"path":"f","old":"a\né","new":"a\nb\né"}`, "edited f at line 1")
			d.holds("f", form.edited)
			if result.Path != "f" || !strings.HasSuffix(result.Diff, " a\n+b\n é\n") {
				t.Errorf("%+v", result)
			}
			d.use(Write, `{"path":"f","content":"é\n"}`, "replaced f")
			d.holds("f", form.written)
			entries, _ := os.ReadDir(d.Root)
			info, _ := entries[0].Info()
			if len(entries) != 1 || info.Mode() != 0o751 {
				t.Errorf("%v, with mode %v", entries, info.Mode())
			}
		})
	}
}

func TestReadGivesPages(t *testing.T) {
	d := newDesk(t)
	d.put("many", strings.Repeat("x\n", 2500))
	d.put("wide", strings.Repeat(strings.Repeat("x", 999)+"\n", 100))
	d.put("line", strings.Repeat("é", 30_000)+"\nend")
	d.put("empty", "")
	d.put("huge", strings.Repeat(strings.Repeat("x", 1023)+"\n", 9<<10))
	d.use(Read, `{"path":"many"}`, "lines 1-2000 of 2500; go on with offset 2001")
	d.use(Read, `{"path":"many","offset":2499,"limit":9}`, "x\nx\n|lines 2499-2500 of 2500|")
	d.use(Read, `{"path":"many","offset":2501}`, "no line 2501 of 2500")
	d.use(Read, `{"path":"wide"}`, "go on with offset 41")
	d.use(Read, `{"path":"line"}`, "é|line 1 of 2; only 40000 of its 60001 bytes")
	d.use(Read, `{"path":"empty"}`, "empty file")
	d.use(Read, `{"path":"huge"}`, "a file of 9 MiB")
	d.use(Edit, `{"path":"huge","old":"x","new":"y"}`, "over 8 MiB")
}

func TestAFailedEditSaysWhatIsNear(t *testing.T) {
	const text = "func a() {\n\treturn nil\n}\n\nfunc b() {\n\treturn nil\n}\n"
	d := newDesk(t)
	d.put("f", text)
	d.use(Edit, `{"path":"f","old":"return nil","new":""}`, "line 6: \treturn nil   (after: func b() {)")
	d.use(Edit, `{"path":"f","old":"func b() {\n    return nil","new":""}`, "only in white space from the text at line 5")
	d.use(Edit, `{"path":"f","old":"func b() {\n\treturn err","new":""}`, "nearest text is at line 5:\nfunc b() {\n\treturn nil")
	d.use(Edit, `{"path":"f","old":"import os","new":""}`, "Nothing in it is close")
	d.holds("f", text)
}

func TestBadFileCallsChangeNothing(t *testing.T) {
	d := newDesk(t)
	d.put("main.go", "caf\xE9")
	d.put("archive", "PK\x03\x04\x00")
	d.must(os.WriteFile(d.path("locked"), []byte("x"), 0o444))
	d.must(syscall.Mkfifo(d.path("pipe"), 0o600))
	d.must(os.Symlink("loop", d.path("loop")))
	for _, tool := range []func(Files) Tool{Read, Write, Edit} {
		for path, want := range map[string]string{"pipe": "pipe, socket", ".": "a folder", "loop": "too many", "main.go/x": "not a directory", "": "missing"} {
			d.use(tool, `{"path":"`+path+`","content":"","old":"a","new":"b"}`, want)
		}
	}
	d.use(Read, `{"path":"Main.g"}`, "no such file; its folder has main.go")
	d.use(Read, `{"path":"archive"}`, "binary (application/zip, 5 bytes)")
	d.use(Read, `{"path":"main.go","offset":"1"}`, `"offset" must be a whole number`)
	d.use(Write, `{"path":"main.go"}`, `"content" is missing`)
	d.use(Write, `{"path":"locked","content":""}`, "read-only")
	d.use(Edit, `{"path":"main.go","old":"caf"}`, `"new" is missing`)
	d.use(Edit, `{"path":"main.go","old":"caf\ufffd","new":"tea"}`, "not UTF-8")
	d.use(Write, `{"path":"main.go","content":"le caf\ufffd"}`, "not UTF-8")
	d.put("empty", "")
	d.use(Edit, `{"path":"empty","old":"a","new":"b"}`, "empty is empty")
	d.use(Edit, `{"path":"archive","old":"PNG","new":""}`, "not text")
	d.holds("main.go", "caf\xE9")
	d.holds("locked", "x")
}

func TestWritesFollowLinksAndTheShell(t *testing.T) {
	d := newDesk(t)
	d.must(os.Symlink("new/deep/f", d.path("link")))
	d.use(Write, `{"path":"link","content":"a"}`, "created new/deep/f")
	d.Dir = func() string { return d.path("new") }
	d.use(Edit, `{"path":"../link","old":"a","new":"b"}`, "edited new/deep/f")
	d.use(Write, `{"path":"deep/f","content":"b"}`, "already has")
	if _, err := os.Readlink(d.path("link")); err != nil {
		t.Error(err)
	}
}

func TestAPreviewIsTheDiffToCome(t *testing.T) {
	d := newDesk(t)
	d.put("f", "a\n")
	const args = `{"path":"f","old":"a","new":"b"}`
	preview, err := Edit(d.Files).(Previewer).Preview(json.RawMessage(args))
	d.must(err)
	result := d.use(Edit, args, "edited")
	if preview.Diff == "" || result.Diff != preview.Diff {
		t.Errorf("%q, then %q", preview.Diff, result.Diff)
	}
}

func TestFileToolsAreBrief(t *testing.T) {
	described, _ := json.Marshal([]recordings.Tool{Read(Files{}).Describe(), Write(Files{}).Describe(), Edit(Files{}).Describe()})
	if len(described) > 1200 {
		t.Errorf("%d bytes", len(described))
	}
}

func TestEditReplacesAll(t *testing.T) {
	d := newDesk(t)
	d.put("f", "aaa\r\nb\nx a\n")
	d.use(Edit, `{"path":"f","old":"a","new":"ab"}`, "more than once")
	d.use(Edit, `{"path":"f","old":"a","new":"ab","all":"yes"}`, `"all" must be true or false`)
	d.use(Edit, `{"path":"f","old":"a\n","new":"a\na\n","all":true}`, "edited f in 2 places, from line 1 to 3")
	d.holds("f", "aaa\r\na\r\nb\nx a\na\n")
}

func TestReadNumbersLinesWhenAsked(t *testing.T) {
	d := newDesk(t)
	d.put("f", "a\n\tb\nc\nd\n")
	d.use(Read, `{"path":"f","offset":2,"limit":2,"numbers":true}`, "2:\tb\n3:c\n|lines 2-3 of 4; go on with offset 4")
}
