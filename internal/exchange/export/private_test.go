package export

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"retake/internal/exchange/bundle"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

func TestNoExportHasPrivateFiles(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	private := []string{".env", "tls.pem", "local.txt", "mine.notes"}
	s := begin(t, "task")
	write := func(step *recordings.Event, content string) {
		pairs := []string{".gitignore", "local.txt\n", "public.txt", "public " + content}
		for _, name := range private {
			pairs = append(pairs, name, "CONFIDENTIAL "+content)
		}
		s.files(step, pairs...)
	}
	write(&recordings.Event{}, "one")
	e := s.add(recordings.Event{Author: recordings.Model, Step: reply("true")})
	s.add(recordings.Event{Result: &recordings.Result{Call: e.Step.Calls[0].ID, State: recordings.Finished, Path: "local.txt", Diff: " CONFIDENTIAL\n"}})
	write(e, "two")
	s.answer("done", recordings.Passed)
	// Only now, so that the checkpoints hold the file as format 1's do.
	must(0, os.CopyFS(home, fstest.MapFS{"git/ignore": {Data: []byte("*.notes\n")}}))

	for _, f := range Formats() {
		s.warnings = nil
		var o Options
		if f.folder != nil {
			o.Path, o.Task.Check = filepath.Join(t.TempDir(), "task"), "true"
		}
		out := must(s.try(f.Name, o, 1))
		switch f.Name {
		case "task":
			var names []string
			for _, entry := range must(os.ReadDir(filepath.Join(o.Path, "environment", "workspace"))) {
				names = append(names, entry.Name())
			}
			want(t, names, ".gitignore", "leap.go", "public.txt")
		case "bundle":
			other := recordings.Store{Dir: t.TempDir()}
			imported := must(other.Read(must(bundle.Import(other, strings.NewReader(out)))[0]))
			copied := checkpoint.Copy{Store: checkpoint.Store{Dir: other.Dir}, Into: t.TempDir()}
			must(copied.Make(t.Context(), imported.Timeline(imported.Head()).LastKnown()))
			want(t, []string{string(must(os.ReadFile(filepath.Join(copied.Into, "public.txt"))))}, "public two")
			out = string(must(io.ReadAll(must(zstd.NewReader(strings.NewReader(out), zstd.WithDecoderConcurrency(1))))))
		}
		if strings.Contains(out, "CONFIDENTIAL") {
			t.Errorf("%s has a private file", f.Name)
		}
		hasFiles := f.Name == "task" || f.Name == "bundle" || f.Name == "patch"
		for _, name := range private {
			if hasFiles && !strings.Contains(strings.Join(s.warnings, "\n"), `"`+name+`"`) {
				t.Errorf("%s does not name %s: %q", f.Name, name, s.warnings)
			}
		}
	}
}
