package scrub

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/secrets/redact"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

const secret = "correct-horse-battery-staple"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSession(t *testing.T) {
	t.Parallel()
	store, workspace := recordings.Store{Dir: t.TempDir()}, t.TempDir()
	files := checkpoint.Store{Dir: store.Dir}
	log := must(store.Create(recordings.Session{}))
	id, dir := log.ID(), store.SessionDir(log.ID())

	must(0, os.WriteFile(filepath.Join(workspace, "notes"), []byte(secret), 0o600))
	w := files.Workspace(workspace)
	defer w.Close()
	state := must(w.Take(t.Context(), nil))
	state.Shell = must(files.Put([]byte("export X=" + secret)))
	must(log.Append(recordings.Event{Checkpoint: state}))
	// The second output shrinks enough to go inline; the third has no secret.
	outputs := []string{strings.Repeat("x\n", 2000) + secret, strings.Repeat(secret, 80), strings.Repeat("y\n", 2000)}
	for i, output := range outputs {
		call := recordings.NewCall("shell", map[string]string{})
		must(log.Append(recordings.Event{Step: &recordings.Reply{Calls: []recordings.Call{call}, RequestHash: strings.Repeat("f", 64)}}))
		raw := log.NewOutput()
		must(io.WriteString(raw, output))
		must(log.Append(recordings.Event{Result: &recordings.Result{Call: call.ID, Raw: must(raw.Finish())}}))
		must(log.Append(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: secret}}))
		must(0, log.AppendFrame(recordings.Frame{Output: []byte((secret + "..")[10*i:][:10])}))
	}
	r := must(redact.New(redact.Options{Only: true, Secrets: []string{secret}}))
	if _, err := Session(store, id, r); !errors.Is(err, recordings.ErrLocked) {
		t.Errorf("a running session: %v", err)
	}
	must(0, log.Close())
	later := `{"id":99,"parent":1,"type":"later","later":{"words":"` + secret + `"}}` + "\ntorn " + secret + "\n"
	path := filepath.Join(dir, recordings.LogName)
	must(0, os.WriteFile(path, append(must(os.ReadFile(path)), later...), 0o600))

	remains := must(Session(store, id, r))
	if !remains.Shells || Describe(remains.Files) != "  notes (secret)" {
		t.Errorf("remains: %+v", remains)
	}
	hide := strings.NewReplacer(secret, "[REDACTED:secret]").Replace
	rec := must(store.Read(id))
	steps := rec.Timeline("").Steps
	for i, output := range outputs {
		raw := must(rec.Open(steps[i+1].Actions[0].Result))
		if string(must(io.ReadAll(raw))) != hide(output) {
			t.Errorf("output %d is wrong", i+1)
		}
		must(0, raw.Close())
	}
	if steps[1].Reply.RequestHash == "" || steps[2].Reply.RequestHash != "" {
		t.Error("just the hashes of requests that held the secret should go")
	}
	var shown string
	for f := range rec.Frames() {
		shown += string(f.Output)
	}
	shell := string(must(files.Get(steps[0].Checkpoint.Shell)))
	if shown != hide(secret+"..") || shell != hide("export X="+secret) {
		t.Errorf("the terminal has %q, and the shell %q", shown, shell)
	}
	text := string(must(os.ReadFile(path)))
	if strings.Contains(text, secret) || !strings.HasSuffix(text, hide(later)) {
		t.Errorf("the log: %s", text)
	}
	if left := append(must(filepath.Glob(dir+"/*")), must(filepath.Glob(dir+"/blobs/*"))...); len(left) != 5 {
		t.Errorf("want a log, a terminal and a folder of two blobs: %q", left)
	}
}
