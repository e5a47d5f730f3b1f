package commands

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestArgumentsAreNeverLost(t *testing.T) {
	for _, c := range [][3]string{
		{"Fix $ARGUMENTS now.", "/x issue  12", "Fix issue  12 now."},
		{"Fix $ARGUMENTS", "/x\n$1 and $ARGUMENTS", "Fix $1 and $ARGUMENTS"},
		{"Fix $ARGUMENTS", "/x", "Fix"},
		{"Review.", "/x main.go", "Review.\n\nmain.go"},
		{"Move $2 to $1.", `/x "a b" c`, "Move c to a b."},
		{"Open $1.", "/x a and don't edit", "Open a.\n\na and don't edit"},
		{"It costs $5, or $10.", "/x a", "It costs $5, or $10.\n\na"},
		{"Review.", "/y a", "/y a"},
		{"Review.", "/x/y", "/x/y"},
		{"Review.", "x", "x"},
	} {
		got, err := Set{{Name: "x", body: c[0]}}.Expand(c[1])
		if got != c[2] || err != nil {
			t.Errorf("%q with %q gives %q, %v", c[0], c[1], got, err)
		}
	}
}

func TestTheNearestCommandCountsAndABadOneIsNamed(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"repo/.git/HEAD":                     "",
		"repo/api/.retake/commands/a.md":     "Nearest.",
		"repo/api/.claude/commands/a.md":     "Claude's.",
		"repo/.claude/commands/a.md":         "Root's.",
		"repo/.claude/commands/db/reset.md":  "\ufeff---\r\ndescription: Reset: all of it\r\nargument-hint: [name] [--hard]\r\n---\r\nReset.\r\n",
		"repo/.claude/commands/unclosed.md":  "---\ndescription: x\nText.",
		"repo/.claude/commands/malformed.md": "---\nmodel: [\n---\nText.",
		"repo/.claude/commands/empty.md":     "",
		"repo/.claude/commands/binary.md":    "\x93\xFA",
		"user/a.md":                          "User's.",
		"user/own.md":                        "# Own\nText.",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(dir+"/user/own.md", dir+"/repo/.claude/commands/linked.md"); err != nil {
		t.Fatal(err)
	}
	set := Find(dir+"/repo/api", []string{dir + "/user"})
	for _, want := range []Command{
		{Name: "a", Description: "Nearest.", body: "Nearest."},
		{Name: "db:reset", Description: "Reset: all of it", Hint: "[name] [--hard]", body: "Reset."},
		{Name: "own", Description: "Own", body: "# Own\nText."},
	} {
		got := set.Named(want.Name)
		if got == nil || *got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	for _, name := range []string{"unclosed", "malformed", "empty", "binary", "linked"} {
		_, err := set.Expand("/" + name)
		if err == nil || !strings.Contains(err.Error(), "commands/"+name+".md") {
			t.Errorf("/%s: %v", name, err)
		}
	}
}

func FuzzCommand(f *testing.F) {
	f.Add(initText, "a 'b c'")
	f.Add("---\nargument-hint: [a] [b]\n---\n$2 $ARGUMENTS", `"x`)
	f.Fuzz(func(t *testing.T, text, arguments string) {
		command, err := parse("x", text)
		if err != nil {
			return
		}
		if strings.ContainsAny(command.Description+command.Hint, "\n\x1b") {
			t.Errorf("%+v is unfit for a list", command)
		}
		message, _ := command.Expand(arguments)
		for _, word := range wordsOf(arguments) {
			if !strings.Contains(message, strings.TrimSpace(word)) {
				t.Errorf("%q lacks %q", message, word)
			}
		}
	})
}
