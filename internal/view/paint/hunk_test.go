package paint

import (
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/charmbracelet/x/ansi"
)

func wholeHunk(before, after string) Hunk {
	h := Hunk{Path: "a.py", Old: slices.Collect(strings.Lines(before)), New: slices.Collect(strings.Lines(after))}
	h.Span, h.Edits = lcs.Diff{End: len(h.Old), ReplEnd: len(h.New)}, lcs.DiffLines(h.Old, h.New)
	return h
}

func TestHunkSetsALineBesideItsRewriting(t *testing.T) {
	theme := NewTheme(color.Black, true)
	lines := theme.Hunk(wholeHunk("size = width\n", "check(it)\nsize = int(width)\n"), 61, true)
	if len(lines) != 2 || !strings.Contains(ansi.Strip(lines[1]), "1 - size = width") || !strings.Contains(ansi.Strip(lines[1]), "2 + size = int(width)") {
		t.Fatalf("got\n%s", strings.Join(lines, "\n"))
	}
	if !strings.Contains(lines[1], string(theme.addedWord)+"int") || strings.Contains(lines[1], string(theme.addedWord)+"width") {
		t.Errorf("only what was added should stand out: %q", lines[1])
	}
}

func TestHunkShowsWhatIsHardToSee(t *testing.T) {
	long := strings.Repeat("x=1;", 1000)
	for want, h := range map[string]Hunk{
		"a␍":            wholeHunk("a\r\n", "a\n"),
		"(no line end)": wholeHunk("a\n", "a"),
		"␛[2J":          wholeHunk("", "\x1b[2J\n"),
		"needle":        wholeHunk(long+long, long+"needle;"+long),
	} {
		lines := NewTheme(nil, false).Hunk(h, 200, false)
		text := ansi.Strip(strings.Join(lines, "\n"))
		if !strings.Contains(text, want) || len(lines) > 2 {
			t.Errorf("want %q in two lines:\n%s", want, text)
		}
	}
}

func FuzzHunkKeepsItsWidth(f *testing.F) {
	f.Add("def f():\n\t'''说明\xff\n", "def g():\n\t'''说了说了说了说了说了😀\r\n", uint8(3), true)
	f.Fuzz(func(t *testing.T, before, after string, extra uint8, beside bool) {
		width := 24 + int(extra)
		for _, line := range NewTheme(color.White, true).Hunk(wholeHunk(before, after), width, beside) {
			if Width(line) > width || strings.ContainsAny(ansi.Strip(line), "\x1b\r\n") {
				t.Fatalf("%q does not fit %d cells", line, width)
			}
		}
	})
}
