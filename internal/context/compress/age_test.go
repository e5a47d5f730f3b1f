package compress

import (
	"fmt"
	"strings"
	"testing"

	"retake/internal/llm/catalogue"
	"retake/recordings"
)

// chores takes steps whose output is much the same, and so ages to nearly nothing.
func (s *session) chores(steps int) {
	for range steps {
		s.step("", lines(150, func(i int) string { return word(s.timeline.Last().N*1000 + i)[:5] + " is now in use" }), shell("make"))
	}
}

// answer ends the turn with a reply, and the user goes on.
func (s *session) answer(text string) {
	s.log(&recordings.Event{Author: recordings.Model, Step: &recordings.Reply{Text: text}})
	s.say("Go ahead.")
}

func (s *session) fail(command, output string) {
	call := shell(command)
	s.log(&recordings.Event{Author: recordings.Model, Step: &recordings.Reply{Calls: []recordings.Call{call}}})
	s.log(&recordings.Event{Result: &recordings.Result{Call: call.ID, State: recordings.Finished, ExitCode: new(1), Sent: output}})
}

func (s *session) aged(step int) bool {
	_, masked := s.window.Mask(step, 1, recordings.PartResult)
	return masked
}

func TestAPlanOutlivesAgeingAndSummaries(t *testing.T) {
	t.Parallel()
	plan := numbered(40, "%d. Move this part of the parser, and run the tests.")
	for _, policy := range []Policy{Auto, Lean} {
		s := newSession(t, policy, 16_000)
		s.answer(plan)
		for n := 0; len(s.summaries()) < 2; n++ {
			s.step("", lines(400, func(i int) string { return word(n*1000 + i) }), shell("make"))
			if !s.sees(plan) {
				t.Fatalf("%s: the plan is gone at step %d", policy, s.timeline.Last().N)
			}
		}
	}
}

func TestFindingsStayUntilTheirCommandRunsAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ format, place string }{
		"ruff":   {"app.py:%d:1: F401 `os` imported but unused", "app.py:%d:1"},
		"pylint": {"app.py:%d: C0116 no docstring", "app.py:%d:"},
		"eslint": {"src/app.js\n  %d:5  warning  x is never used", "src/app.js\n%d:5"},
		"rustc":  {"warning: unused\n  --> src/lib.rs:%d:9\n   |", "warning: unused\n--> src/lib.rs:%d:9"},
		"pytest": {"FAILED test_app.py::test_it[%d] - assert 1", "test_it[%d]"},
	} {
		for _, rerun := range []bool{false, true} {
			s := newSession(t, Lean, 0)
			s.fail("lint .", strings.Repeat("Looking at it.\n", 600)+numbered(30, c.format)+"Done.")
			s.step("", "ok", shell("lint other.py"))
			if rerun {
				s.step("", "ok", shell("lint ."))
			}
			s.chores(30)
			seen := 0
			for i := range 30 {
				if s.sees(fmt.Sprintf(c.place, i+1)) {
					seen++
				}
			}
			if !s.aged(1) || !rerun && seen < 30 || rerun && seen > 4 {
				t.Errorf("%s, run again: %v; aged: %v, with %d findings", name, rerun, s.aged(1), seen)
			}
		}
	}
}

func TestOpenFindingsOutliveASummary(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 16_000)
	findings := numbered(30, "app.py:%d:1: F401 unused")
	s.fail("lint .", findings)
	for n := 0; len(s.summaries()) < 2; n++ {
		s.step("", lines(400, func(i int) string { return word(n*1000 + i) }), shell("make"))
	}
	if !s.sees(findings) {
		t.Error("the findings are gone")
	}
}

func TestADigestIsLinesWithNewNames(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 0)
	body := strings.Repeat("\tif err != nil {\n\t\treturn err\n\t}\n", 60)
	long := strings.Repeat("it goes on, ", 20)
	s.step("", "func parseHeader() error {\n"+body+"\treturn flushAll()\n"+body+long+"to the_finish. "+long, shell("cat a.go"))
	s.chores(60)
	_, digest, _ := strings.Cut(s.window.Entries[2].Message.Content, "omitted: recall step=1]\n")
	if want := "func parseHeader() error {\nreturn err\nreturn flushAll()\n…it goes on, it goes on, it goes on, it goes on, it goes on, it goes on, to the_finish. …"; digest != want {
		t.Errorf("the digest is %q, want %q", digest, want)
	}
}

// lifeOfARead returns the step at which a source file became a digest, or 80.
func lifeOfARead(s *session, read recordings.Call) int {
	s.step("", numbered(150, "\tit does step %d of its work"), read)
	for !s.aged(1) && s.timeline.Last().N < 80 {
		s.chores(1)
	}
	return s.timeline.Last().N
}

func TestSourceAgesByPressureAndByPrice(t *testing.T) {
	t.Parallel()
	roomy := lifeOfARead(newSession(t, Auto, 0), shell("cat a.go"))

	crowded := newSession(t, Auto, 12_000)
	crowded.say(strings.Repeat("Mind this. ", 1200))
	uncached := newSession(t, Auto, 0)
	uncached.Price = &catalogue.Price{Input: 3, CacheRead: 3}
	for name, s := range map[string]*session{"in a crowded window": crowded, "with no cache": uncached} {
		if life := lifeOfARead(s, shell("cat a.go")); life >= roomy {
			t.Errorf("%s, a read lasts %d steps; otherwise %d", name, life, roomy)
		}
	}
	cheap := newSession(t, Auto, 0)
	cheap.Price = &catalogue.Price{Input: 3, CacheWrite: 3.75, CacheRead: 0.1}
	if life := lifeOfARead(cheap, shell("cat a.go")); life <= roomy {
		t.Errorf("with a cheap cache, a read lasts %d steps; otherwise %d", life, roomy)
	}
}

func TestBulkyOutputIsNotDigestedAtEveryStep(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 1_000_000)
	output := lines(600, func(i int) string {
		return word(i%50) + " " + word(i%49) + " " + word(i%47) + " and so on and so forth"
	})
	for range 24 {
		s.step("", output, shell("report"))
	}
	// Each batch sends a whole step anew, which costs as much as four steps' rent.
	batches := len(s.timeline.Compactions)
	if batches < 3 || batches > 6 {
		t.Errorf("there were %d batches", batches)
	}
}

func TestAReadInAScriptIsARead(t *testing.T) {
	t.Parallel()
	script := recordings.NewCall("exec", map[string]string{"input": `text((await tools.exec_command({cmd: "sed -n '1,150p' a.go"})).output)`})
	if got, want := lifeOfARead(newSession(t, Auto, 0), script), lifeOfARead(newSession(t, Auto, 0), shell("cat a.go")); got < want {
		t.Errorf("it lasts %d steps, and a plain read %d", got, want)
	}
}

func TestAnAnswerGoesWhole(t *testing.T) {
	t.Parallel()
	answer := lines(1000, func(i int) string { return word(i) + " " + word(-i) })
	if result := send(Observation{Command: "tickets list"}, answer, 0); result.Sent != answer {
		t.Errorf("%v cut it to %d bytes", result.Reducers, len(result.Sent))
	}
}
