package experiment

import (
	"bytes"
	"slices"
	"testing"

	"retake/internal/workspace/realpath"
)

func TestOnlyWholePathsAreReplaced(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"cd /app && ls /app/src":        "cd /new && ls /new/src",
		`cc -I/app/h "/app" X=/app:/b`:  `cc -I/new/h "/new" X=/new:/b`,
		"${DIR:-/app} file:///app/x":    "${DIR:-/new} file:///new/x",
		"it is in /app.":                "it is in /new.",
		"/app2 /app.bak /srv/app ./app": "/app2 /app.bak /srv/app ./app",
		`rm /my\ app/x '/my app'`:       `rm /new/x '/new'`,
	} {
		if got := realpath.Replace(text, slices.Concat(spellings("/app"), spellings("/my app")), "/new"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzReplacer(f *testing.F) {
	f.Add([]byte("a /tmp/x /tmp/ /tmp/x/tmp/x /tm"), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		var out bytes.Buffer
		r := replacer{old: []byte("/tmp/x"), new: []byte("/app"), to: &out}
		for chunk := range slices.Chunk(data, int(size)+1) {
			_, _ = r.Write(chunk)
		}
		_ = r.flush()
		if !bytes.Equal(out.Bytes(), bytes.ReplaceAll(data, r.old, r.new)) {
			t.Fatalf("got %q", out.Bytes())
		}
	})
}
