package harness

import (
	"slices"
	"testing"
)

func TestAPlansStepsAreItsNumberedLines(t *testing.T) {
	const plan = "In 2024. it broke\n2024. A year\n1. **Read** it\n   1. a part\n```\n2. code\n```\n### 4) Mend `x`\n**Step 9:** Test\n1.5 is no step\n"
	text, steps := numbered(plan)
	if !slices.Equal(steps, []string{"Read it", "Mend x", "Test"}) {
		t.Errorf("the steps are %q", steps)
	}
	if want := "In 2024. it broke\n2024. A year\n1. **Read** it\n   1. a part\n```\n2. code\n```\n### 2) Mend `x`\n**Step 3:** Test\n1.5 is no step\n"; text != want {
		t.Errorf("the plan became %q", text)
	}
}

func FuzzNumbered(f *testing.F) {
	f.Add("3. one\n## 7) two\n```\n1. code")
	f.Fuzz(func(t *testing.T, plan string) {
		once, steps := numbered(plan)
		twice, again := numbered(once)
		if len(steps) < 1000 && (once != twice || !slices.Equal(steps, again)) {
			t.Errorf("%q became %q, and then %q", plan, once, twice)
		}
	})
}
