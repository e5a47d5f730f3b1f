package tools

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"retake/internal/testenv"
)

func TestAnEditOfWhatIsNotUTF8ChangesOnlyTheMatch(t *testing.T) {
	for name, rest := range map[string]string{
		"a stray byte": "# \xFF é\n",
		"Windows-1252": "# caf\xE9 \x80\n",
		"Shift-JIS":    "# \x93\xFA\x96\x7B\x8C\xEA\x95\x5C\n",
		"after a BOM":  "# \xC3\n",
	} {
		t.Run(name, func(t *testing.T) {
			d, start := newDesk(t), ""
			if name == "after a BOM" {
				start = "\uFEFF"
			}
			d.put("f", start+rest+"x = 1\n"+rest)
			result := d.use(Read, `{"path":"f"}`, "\nx = 1\n")
			if !strings.HasPrefix(result.Remark, "not UTF-8") || !strings.Contains(result.Text, "\uFFFD") {
				t.Errorf("%+v", result)
			}
			d.use(Edit, `{"path":"f","old":"x = 1","new":"x = '→é'"}`, "edited f at line 2|the file is not UTF-8")
			d.holds("f", start+rest+"x = '→é'\n"+rest)
			d.use(Write, `{"path":"f","content":"é"}`, "was not UTF-8, and now is")
			d.holds("f", start+"é")
		})
	}
}

func TestHardLinksStayOneFile(t *testing.T) {
	d := newDesk(t)
	d.put("f", "one two\n")
	d.must(os.Link(d.path("f"), d.path("g")))
	d.use(Edit, `{"path":"f","old":"one","new":"one and"}`, "edited")
	d.holds("g", "one and two\n")
	d.use(Write, `{"path":"g","content":"3\n"}`, "replaced")
	d.holds("f", "3\n")
	if entries, _ := os.ReadDir(d.Root); len(entries) != 2 {
		t.Errorf("the folder has %v", entries)
	}
}

func TestExtendedAttributesStay(t *testing.T) {
	d := newDesk(t)
	d.put("f", "a\n")
	attributes := map[string]string{"user.origin": "here\x00there", "user.empty": ""}
	for name, value := range attributes {
		if err := unix.Setxattr(d.path("f"), name, []byte(value), 0); err != nil {
			testenv.Missing(t, "no extended attributes here: "+err.Error())
		}
	}
	d.use(Edit, `{"path":"f","old":"a","new":"b"}`, "edited")
	d.use(Write, `{"path":"f","content":"c"}`, "replaced")
	for name, want := range attributes {
		value := make([]byte, 64)
		if n, err := unix.Getxattr(d.path("f"), name, value); err != nil || string(value[:n]) != want {
			t.Errorf("%s is %q, %v", name, value, err)
		}
	}
}

// again runs this test in another process, in which TOOLS_TEST_ROOT is root.
func again(t *testing.T, root string, wrapper ...string) *exec.Cmd {
	argv := slices.Concat(wrapper, []string{os.Args[0], "-test.run=^" + t.Name() + "$"})
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "TOOLS_TEST_ROOT="+root)
	return cmd
}

func TestAFullDiskDamagesNothing(t *testing.T) {
	d := desk{t, Files{Root: os.Getenv("TOOLS_TEST_ROOT")}}
	if d.Root == "" {
		root := t.TempDir()
		small := []string{"bwrap", "--dev-bind", "/", "/", "--size", "65536", "--tmpfs", root}
		if err := exec.Command(small[0], append(small[1:], "true")...).Run(); err != nil {
			testenv.Missing(t, "bubblewrap does not work here: "+err.Error())
		}
		if said, err := again(t, root, small...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		return
	}
	text := "start\n" + strings.Repeat("x", 9000)
	d.put("single", text)
	d.put("linked", text)
	d.must(os.Link(d.path("linked"), d.path("other")))
	for _, name := range []string{"single", "linked"} {
		d.use(Edit, fmt.Sprintf(`{"path":%q,"old":"start","new":%q}`, name, strings.Repeat("y", 70_000)), "no space left")
		d.holds(name, text)
	}
	d.use(Edit, `{"path":"linked","old":"start","new":"room"}`, "edited")
	d.holds("other", "room"+text[5:])
	if entries, _ := os.ReadDir(d.Root); len(entries) != 3 {
		t.Errorf("the folder has %v", entries)
	}
}

func TestProcessesLoseNoEditOfOneFile(t *testing.T) {
	const each = 40
	if root := os.Getenv("TOOLS_TEST_ROOT"); root != "" {
		for i := range 2 * each {
			args := fmt.Sprintf(`{"path":%q,"old":"%s%d.","new":"done"}`, []string{"single", os.Getenv("WHO")}[i%2], os.Getenv("WHO"), i/2)
			if _, err := Edit(Files{Root: root}).Run(t.Context(), json.RawMessage(args), io.Discard); err != nil {
				t.Fatal(err)
			}
		}
		return
	}
	d := newDesk(t)
	var text strings.Builder
	for i := range each {
		fmt.Fprintf(&text, "a%d.\nb%[1]d.\n", i)
	}
	d.put("single", text.String())
	d.put("a", text.String())
	d.must(os.Link(d.path("a"), d.path("b")))
	failures := make(chan string)
	for _, who := range []string{"a", "b"} {
		go func() {
			said, err := again(t, d.Root, "env", "WHO="+who).CombinedOutput()
			if err == nil {
				said = nil
			}
			failures <- string(said)
		}()
	}
	if said := <-failures + <-failures; said != "" {
		t.Error(said)
	}
	d.holds("single", strings.Repeat("done\n", 2*each))
	d.holds("a", strings.Repeat("done\n", 2*each))
}

func TestALookalikeIsNamed(t *testing.T) {
	for _, c := range []struct{ actual, given, want string }{
		{"cafe\u0301", "café", "U+0301 COMBINING ACUTE ACCENT where you gave U+00E9"},
		{"café", "cafe\u0301", "has U+00E9 LATIN SMALL LETTER E WITH ACUTE where"},
		{"\u1112\u1161\u11ab", "한", "U+1112 HANGUL CHOSEONG HIEUH"},
		{"9.41\u202fAM", "9.41 AM", "has U+202F NARROW NO-BREAK SPACE where you gave U+0020 SPACE"},
		{"to\u200bdo", "todo", "has U+200B ZERO WIDTH SPACE"},
		{"todo", "\u2060todo", "you gave U+2060 WORD JOINER"},
		{"\u200eto\u00addo", "\u200etodo", "has U+00AD SOFT HYPHEN"},
		{"⚠\ufe0f hot", "⚠ hot", "U+FE0F VARIATION SELECTOR-16"},
	} {
		d := newDesk(t)
		d.put("f", "é\u200b first\n"+strings.Repeat("é", 300)+c.actual+" rest\n")
		d.use(Edit, `{"path":"f","old":"`+c.given+`","new":"x"}`, "Line 2 looks the same")
		d.use(Edit, `{"path":"f","old":"`+c.given+`","new":"x"}`, c.want)
		d.must(os.Mkdir(d.path(c.actual), 0o755))
		if _, err := os.Stat(d.path(c.given)); err == nil {
			continue // as on macOS, where both forms name one file
		}
		for _, tool := range []func(Files) Tool{Read, Write, Edit} {
			for _, path := range []string{c.given, c.given + "/deep/f"} {
				d.use(tool, `{"path":"`+path+`","content":"","old":"a","new":"b"}`, c.want)
			}
		}
	}
}

func TestFileToolsFollowTheShellsFolder(t *testing.T) {
	c := newConsole(t)
	d := desk{t, Files{Root: c.dir, Dir: c.terminals.Dir}}
	c.shell("mkdir -p a/sub; cd a/sub")
	for _, step := range []struct{ command, dir string }{
		{"mv ../sub ../new", "a/new"},
		{"mv ../../a ../../b && mkdir -p ../../a/new", "b/new"},
		{"rm -r ../new && mkdir " + d.path("b/new"), "b/new"},
	} {
		c.shell(step.command).is("[exit 0]")
		d.use(Write, `{"path":"f","content":"x"}`, "created "+step.dir+"/f")
		c.shell(`rm f; echo "$PWD" "$OLDPWD"`).is(d.path(step.dir) + " " + d.Root + "\n[exit 0]")
	}

	d.must(os.Rename(d.path("b"), d.path("c")))
	if runtime.GOOS == "linux" { // elsewhere it takes a command
		d.use(Write, `{"path":"f","content":"x"}`, "created c/new/f")
	}
	c.shell(`echo "$PWD"`).is(d.path("c/new") + "\n[exit 0]")
	c.shell("exit")
	c.shell(`echo "$PWD"`).is(d.path("c/new") + "\n[exit 0]")
}
