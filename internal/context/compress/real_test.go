package compress

import (
	"os"
	"testing"
)

// The files come from testdata/capture.sh.
func TestRealTools(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command string
		status        int
		percent       int // of the output that may be sent
		want          []string
	}{
		{"go-pass", "go test -v ./...", 0, 10, []string{"PASS\nok  \texample/app"}},
		{"go-fail", "go test -v ./...", 1, 10, []string{"got Mar 1, want Feb 29\n--- FAIL: Test_index_user", "FAIL\texample/app"}},
		{"pytest-pass", "pytest -v", 0, 15, []string{"collected 60 items", "60 passed in"}},
		{"pytest-fail", "pytest -v", 1, 25, []string{"test_index_user FAILED", ">       assert config == {}", "+     'a': 1,", "1 failed, 59 passed"}},
		{"python-trace", "python3 walk.py", 1, 15, []string{"line 5, in <module>", "line 4, in visit", "KeyError: 'leaf'"}},
		{"pip-pass", "pip install flask", 0, 20, []string{"Successfully installed blinker"}},
		{"pip-fail", "pip install ./broken", 1, 85, []string{"No module named 'no_such_helper'"}},
		{"cargo-pass", "cargo test", 0, 30, []string{"test result: ok. 60 passed"}},
		{"cargo-fail", "cargo test", 101, 60, []string{`left: "stale"`, "at ./src/lib.rs:131:5", "59 passed; 1 failed"}},
		{"npm-install", "npm install", 0, 10, []string{"\nadded "}},
		{"npm-pass", "npm test", 0, 15, []string{"pass 60\nℹ fail 0"}},
		{"npm-fail", "npm test", 1, 45, []string{"✖ can index_user", "'stale' == undefined", "app.test.js:34:50", "ℹ fail 1"}},
		{"tsc-pass", "npx tsc", 0, 100, []string{"Total time"}},
		{"tsc-fail", "npx tsc", 2, 70, []string{"cache_date.ts:1:14 - error TS2322", "export const cache_date", "Found 60 errors"}},
		{"make-pass", "make", 0, 35, []string{"warning: unused variable", "ar rcs libapp.a"}},
		{"make-fail", "make -k", 2, 35, []string{"undeclared (first use in this function)\n    1 | int index_user", "not remade because of errors"}},
		{"maven-pass", "mvn test", 0, 65, []string{"Tests run: 12, Failures: 0", "BUILD SUCCESS"}},
		{"maven-fail", "mvn test", 1, 60, []string{"expected:<null> but was:<stale>", "at IndexTest.works", "Tests run: 12, Failures: 1", "BUILD FAILURE"}},
		{"git-pass", "git commit -m start", 0, 100, []string{"60 files changed"}},
		{"git-fail", "git merge other", 1, 25, []string{"CONFLICT (content): Merge conflict in index_user_notes.txt", "Automatic merge failed"}},
		{"grep-pass", "grep -rn lookup .", 0, 100, []string{"parse.py:1:", "flush.py:1:", "trim.py:1:"}},
		{"grep-fail", "grep -n lookup *.py", 2, 85, []string{"missing.py: No such file", "trim.py:1:"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			output, err := os.ReadFile("testdata/" + c.name + ".txt")
			if err != nil {
				t.Fatal(err)
			}
			for _, policy := range []Policy{Auto, Lean} {
				result := send(Observation{Policy: policy, Command: c.command}, string(output), c.status)
				wantSent(t, result, len(output)*c.percent/100+len(result.Remark)+2, c.want...)
				checkMarks(t, string(output), result)
			}
		})
	}
}
