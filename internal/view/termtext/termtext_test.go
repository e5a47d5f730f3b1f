package termtext

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

var renderings = []struct{ name, raw, want string }{
	{"plain", "a\n\nb", "a\n\nb"},
	{"CRLF", "a\r\nb\r\r\n", "a\nb\n"},
	{"colour", "\x1b[1;31merror\x1b[0m\x1b(B: x\x1b[K\n", "error: x\n"},
	{"link and title", "\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\\x1b]0;t\ab", "ab"},
	{"unended string", "a\x1b]oops\nb", "a\nb"},
	{"progress bar", "fetching 1%\rfetching 99%\rdone\n", "done\n"},
	{"erased bar", "50%\r\x1b[Kok\n10%\x1b[2K\x1b[1G", "ok\n"},
	{"spinner", "wait |\b/\b✓\n", "wait ✓\n"},
	{"two bars", "a 1%\nb 1%\n\x1b[2A\x1b[2Ka 100%\n\x1b[2Kb 100%\n", "a 100%\nb 100%\n"},
	{"erased below", "keep\na\nb\n\x1b[2F\x1b[Jdone\n", "keep\ndone\n"},
	{"cleared screen", "a\x1b[H\x1b[2Jb\n", "a\nb\n"},
	{"editor", "a\n\x1b[?1049h~\n~\x1b[5;1Hx\x1b[?1049lb\n", "a\nb\n"},
	{"editor that never leaves", "a\x1b[?1049hb", "a\nb"},
	{"forward", "a\x1b[3Cb", "a   b"},
	{"not UTF-8", "a\xff\x00b\n\xe4\xbf", "a\uFFFD␀b\n\uFFFD"},
	{"UTF-16", "a\x00\r\x00\r\n\x00b\x00\r\x00\n", "a␀\n␀b␀\n"},
	{"wide", "修复 👩‍💻\n", "修复 👩‍💻\n"},
	{"longer than a line", strings.Repeat("修", Width), strings.Repeat("修", Width)},
}

func TestRender(t *testing.T) {
	for _, c := range renderings {
		if got := Render([]byte(c.raw)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestClean(t *testing.T) {
	for raw, want := range map[string]string{
		"a\tb\n修":                   "a\tb\n修",
		"\x1b[31ma\x1b]52;c;eA==\a": "a",
		"rm x\rls\b\x00\u009b":      "rm xls",
		"a\xffb\u202e\x1b":          "a\uFFFDb",
	} {
		if got := Clean(raw); got != want {
			t.Errorf("Clean(%q) = %q, want %q", raw, got, want)
		}
	}
	if got, want := Reveal("ls \x1b];rm x\a\r\xff"), "ls ␛];rm x␇␍\uFFFD"; got != want {
		t.Errorf("Reveal gave %q, want %q", got, want)
	}
}

func TestLinesEndWithTheReadersError(t *testing.T) {
	broken := errors.New("broken")
	lines, err := collect(io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(broken)))
	if !slices.Equal(lines, []string{"a", "b"}) || !errors.Is(err, broken) {
		t.Errorf("got %q and %v", lines, err)
	}
}

func collect(r io.Reader) (lines []string, _ error) {
	for line, err := range Lines(r) {
		if err != nil {
			return lines, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func FuzzLines(f *testing.F) {
	for _, c := range renderings {
		f.Add(c.raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		whole, _ := collect(strings.NewReader(raw))
		split, _ := collect(iotest.OneByteReader(strings.NewReader(raw)))
		if !slices.Equal(whole, split) {
			t.Fatalf("in one write %q, byte by byte %q", whole, split)
		}
		for _, line := range whole {
			if len(line) > Width {
				t.Fatalf("a line has %d bytes", len(line))
			}
		}
		for _, text := range append(whole, Clean(raw), Reveal(raw)) {
			if !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
				t.Fatalf("%q is not safe to print", text)
			}
		}
	})
}

func BenchmarkRender(b *testing.B) {
	for name, format := range map[string]string{
		"numbers": "%d\n",
		"log":     "\x1b[32m   Compiling\x1b[0m module-%d v1.0.3 (/src/project/crates/module)\r\n",
	} {
		var raw []byte
		for i := range 100_000 {
			raw = fmt.Appendf(raw, format, 1_000_000+i)
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			r := &Renderer{Emit: func([]byte, Ending) {}}
			for b.Loop() {
				_, _ = r.Write(raw)
			}
		})
	}
}
