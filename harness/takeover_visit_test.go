package harness

import (
	"fmt"
	"strings"
	"testing"

	"retake/internal/testenv"
)

const atPrompt = "$\x1b[m "

func numberedLines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "line %05d of the text\n", i+1)
	}
	return text.String()
}

func (d *desk) observed(step int) string { return d.branch().Steps[step].Actions[0].Result.Sent }

func TestAPagerBecomesTheCallThatShowsItsText(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "less", "git")
	d := newDesk(t, map[string]string{"my notes": numberedLines(100), "a.txt": "alpha\n"}, Options{})
	d.do(Demonstrate{Task: "Look."})
	d.types("less -N my\\ notes\r", "00030")
	d.types(" q", atPrompt)
	d.types("(echo ran >>runs; seq 300; exit 3) | less\r", "\n30")
	d.types("q", atPrompt)
	d.types("less *.txt\r", "alpha")
	d.types("q", atPrompt)
	d.types("git init -q; git add a.txt; seq 101 200 >a.txt\r", atPrompt)
	d.types("git diff\r", "@@")
	d.types("q", atPrompt)
	d.types("seq 400 | less\r", "\n30")
	d.types("\x1a", atPrompt)
	d.types("fg\r", "\n30")
	d.types("q", atPrompt)
	d.types("less missing\rexit\r", "missing")
	d.rests()
	d.hasSteps(
		`human read {"path":"my notes"}`,
		`human shell {"command":"(echo ran >>runs; seq 300; exit 3)"} [exit 3]`,
		`human shell {"command":"cat *.txt"} [exit 0]`,
		`human shell {"command":"git init -q; git add a.txt; seq 101 200 >a.txt"} [exit 0]`,
		`human shell {"command":"git diff"} [exit 0]`,
		`human shell {"command":"seq 400"}`,
		d.steps()[len(d.steps())-1],
	)
	for step, text := range map[int]string{1: "line 00100", 2: "\n300\n", 3: "alpha", 5: "+200", 7: "missing"} {
		if !strings.Contains(d.observed(step), text) {
			t.Errorf("step %d shows %q, without %q", step, d.observed(step), text)
		}
	}
	if d.file("runs") != "ran\n" {
		t.Errorf("the paged command left %q", d.file("runs"))
	}
}

func TestAnEditComesAfterAReadOfItsPlace(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"f": numberedLines(2500), "script": "f=$(<f); echo \"${f/02400/last}\" >f"}, Options{})
	d.do(Demonstrate{Task: "Edit."})
	d.do(Type{Keys: []byte("EDITOR=bash\r# Rename it.\r$EDITOR script\rexit\r")})
	d.rests()
	steps := d.steps()
	if len(steps) != 3 || !strings.HasPrefix(steps[1], `human read {"path":"f","offset":`) || !strings.HasPrefix(steps[2], "human (Rename it.) edit") {
		t.Fatalf("the steps are\n%s", strings.Join(steps, "\n"))
	}
	if !strings.Contains(d.observed(2), "line 02400") {
		t.Error("the read does not show the line as it was")
	}
}
