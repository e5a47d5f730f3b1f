package paint

import (
	"image/color"
	"reflect"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

var dark = NewTheme(color.Black, true)

func bare(lines []string) string {
	var out []string
	for _, line := range lines {
		out = append(out, strings.TrimRight(ansi.Strip(line), " "))
	}
	return strings.Join(out, "\n")
}

func TestMarkdown(t *testing.T) {
	source := "# Plan\n\nUse **bold words that wrap** and [a link](http://x.test).\n\n1. one\n   - in\n2. two\n\n" +
		"```go\nreturn \"x\"\n```\n\n| a | b |\n|---|---|\n| 1 | 修复 |\n\n> said\n"
	want := "Plan\n\nUse bold words that\nwrap and a link\n(http://x.test).\n\n1. one\n   • in\n2. two\n\n" +
		"▏ return \"x\"\n\na  b\n───────\n1  修复\n\n│ said"
	lines := dark.Markdown(source, 20)
	if got := bare(lines); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if !strings.HasSuffix(lines[2], ansi.ResetStyle) || !strings.HasPrefix(lines[3], string(Bold)) {
		t.Errorf("a wrapped style should close and reopen: %q", lines[2:4])
	}
}

func TestTablesAndTildes(t *testing.T) {
	for source, want := range map[string]string{
		"So:\nname | n\n:-- | --:\n`a\\|b` | 100\n# 1 x\n":            "So:\n\nname    n\n─────────\na|b   100\n\n1 x",
		"- | a | b |\n  |---|---|\n  | 1. | - | extra |\n  | **c** |": "• a   b\n  ─────\n  1.  -\n  c",
		"a | b\n--- | --- | ---":                                      "a | b\n--- | --- | ---",
		"~~gone~~ ~/a to ~/b":                                         "gone ~/a to ~/b",
	} {
		if got := bare(dark.Markdown(source, 40)); got != want {
			t.Errorf("%q gives:\n%s\nwant:\n%s", source, got, want)
		}
	}
}

func TestHighlight(t *testing.T) {
	got := dark.Highlight("if x == \"if\" { // if\n/* a\nb */ 12", "dir/main.go")
	want := []string{
		dark.keyword.Render("if") + " x == " + dark.literal.Render(`"if"`) + " { " + dark.Muted.Render("// if"),
		dark.Muted.Render("/* a"),
		dark.Muted.Render("b */") + " " + dark.literal.Render("12"),
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseDiff(t *testing.T) {
	got := ParseDiff("diff --git a/a b.sql b/a b.sql\n--- a/a b.sql\n+++ b/a b.sql\n@@ -3,2 +3,2 @@\n same\n--- a comment\n+new\n" +
		"@@ -9 +9,0 @@\n-gone\n--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n")
	const path = "a b.sql"
	want := []DiffLine{
		{'F', 0, path, path}, {' ', 3, path, "same"}, {'-', 4, path, "-- a comment"}, {'+', 4, path, "new"},
		{'@', 0, path, ""}, {'-', 9, path, "gone"}, {'F', 0, "old", "old"}, {'-', 1, "old", "x"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestFitCountsCells(t *testing.T) {
	for width := range 24 {
		if got := Fit(dark.Bad.Render("修复 tests 👩‍💻 é 修复"), width); Width(got) != width {
			t.Errorf("Fit to %d takes %d cells: %q", width, Width(got), got)
		}
	}
}

// Whatever the text, the only controls that come out are styles.
func FuzzOnlyStylesComeOut(f *testing.F) {
	f.Add("\x1b]52;c;eA==\a **a\x1b[2J** &#27;[2J [x](\x1b[H)\n|a|\n|-|\n```sh\n'\\", 10)
	f.Add("diff --git \"a/\\033\" \"b/\\033\"\n@@ -1 +1 @@\n-\x9b2J\n+é", 1)
	f.Add("so\n|a|~~b~~|\n|-|-:|\n|`\\|`|", 7)
	f.Fuzz(func(t *testing.T, text string, width int) {
		width %= 200
		lines := append(dark.Markdown(text, width), dark.Highlight(text, "py")...)
		for _, line := range ParseDiff(text) {
			lines = append(lines, dark.DiffLine(line, width)...)
		}
		for _, line := range lines {
			for i, part := range strings.Split(line, "\x1b") {
				if i > 0 && !strings.HasPrefix(strings.TrimLeft(part, "[0123456789;"), "m") || strings.ContainsAny(part, "\n\r\a\t\u009b") {
					t.Fatalf("a control came through: %q", line)
				}
			}
		}
	})
}

func TestFlowFitsAndLosesNothing(t *testing.T) {
	squeezed := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for _, line := range []string{`def f(items: list[Any], *, word: str = "and") -> str:`, "rm -r --force a-b - c -- 修复 --- d"} {
		for width := 2; width < len(line); width++ {
			rows := Flow(Bold.Render(line), width)
			for _, row := range rows {
				if Width(row) > width {
					t.Errorf("%q is wider than %d", row, width)
				}
			}
			if squeezed(bare(rows)) != squeezed(line) {
				t.Errorf("%q became %q", line, rows)
			}
		}
	}
}
