package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"retake/internal/llm/llmtest"
)

func TestInterruptedTryKeepsItsFinishedAttempts(t *testing.T) {
	d := newDesk(t, func(r llmtest.Request) llmtest.Reply {
		return []llmtest.Reply{llmtest.Shell("touch done"), llmtest.Say("Done."), llmtest.Shell("sleep 600")}[min(r.N-1, 2)]
	})
	d.needsSandbox()
	s := d.open("try", "finish", "-n", "3", "-j", "1", "--check", "test -f done")
	s.sees("running", "shell sleep 600", "waiting").types("\x03")
	s.sees("interrupted", "not run", "1 of 1 passed", "2 unfinished").ends(130)
	d.exits(0, "rewind", "last", "--branch", "b2", "--yes")
	if _, err := os.Stat(filepath.Join(d.dir, "done")); err != nil {
		t.Error(err)
	}
}

// Each attempt's first request is held until all have come, which only parallel attempts survive.
func TestAttemptsRunTogetherAndApart(t *testing.T) {
	const n = 3
	var arrived sync.WaitGroup
	arrived.Add(n)
	d := newDesk(t, func(r llmtest.Request) llmtest.Reply {
		if r.N > n {
			return llmtest.Say("Done.")
		}
		arrived.Done()
		arrived.Wait()
		return llmtest.Shell(fmt.Sprintf("echo %d >>log", r.N))
	})
	d.needsSandbox()
	d.sees(d.exits(0, "try", "log once", "--jobs", "3", "--check", `test "$(cat log)" = 2`), "1 of 3 passed", "1  b2", "2  b3", "3  b4")
	d.sees(d.exits(0, "stats", "last"), "2 failed", "1 passed")
}

func TestCostLimitBoundsAllAttempts(t *testing.T) {
	d := newDesk(t, func(llmtest.Request) llmtest.Reply { return llmtest.Shell("true").Cost(1) })
	output := d.exits(1, "try", "spend", "-n", "5", "-j", "1", "--check", "true", "--max-cost", "2", "--unconfined", "--yes")
	d.sees(output, "cost limit", "5 unfinished")
	if n := len(d.server.Requests()); n != 2 {
		t.Errorf("%d requests, want 2", n)
	}
}

// builder knows the flag that the build needs only if a request tells it.
func builder(r llmtest.Request) llmtest.Reply {
	last := r.Last()
	switch {
	case r.Has("Answer in exactly this form") && r.Has("Failed: no mode") && r.Has("The person said: use MODE=quick"):
		return llmtest.Say("```markdown\n---\nname: Build Mode\ndescription: Read this: how to build here.\nsteps: [1, 3]\n---\nSet MODE=quick.\n```")
	case r.Has("Answer in exactly this form"):
		return llmtest.Say("NONE")
	case strings.Contains(last, "MODE=quick"):
		return llmtest.Shell("MODE=quick bash build.sh")
	case last == "build" && r.Has("- build-mode: "):
		return llmtest.Call("skill", map[string]string{"name": "build-mode"})
	case last == "build" && bytes.Contains(r.Body, []byte("earlier sessions")):
		return llmtest.Call("recall", map[string]string{"session": "all", "pattern": "MODE="})
	case last == "build":
		return llmtest.Shell("bash build.sh")
	}
	return llmtest.Say("Done.")
}

// correctedBuild records a failure, and a person's correction of it.
func correctedBuild(t *testing.T) (d *desk, id string, build []string) {
	d = newDesk(t, builder)
	d.write(filepath.Join(d.dir, "build.sh"), `[ "$MODE" = quick ] || { echo no mode; exit 1; }; touch built`)
	build = []string{"run", "build", "--allow", "shell", "--check", "rm built"}
	d.exits(1, build...)
	d.exits(0, "run", "--resume", "last", "use MODE=quick", "--allow", "shell")
	return d, d.newest(), build
}

func TestALessonHelpsALaterSession(t *testing.T) {
	d, id, build := correctedBuild(t)
	d.sees(d.exits(2, "learn", id), "Set MODE=quick.", "not saved")
	d.exits(1, build...)
	first := d.server.Bodies()[0]
	if bytes.Contains(first, []byte("skill")) || bytes.Contains(first, []byte("earlier")) {
		t.Errorf("with no skills, the request speaks of them:\n%s", first)
	}
	d.sees(d.exits(0, "learn", "last"), "nothing new")

	d.sees(d.exits(0, "learn", id, "--yes"), "name: build-mode\n", "retake-sources: "+id+":b1 steps 1, 3\n", "saved")
	asked := len(d.server.Requests())
	d.exits(0, build...)
	r := d.server.Requests()[asked]
	if !r.Has("how to build here") || r.Has("MODE=quick") {
		t.Errorf("the prompt must have the description alone:\n%s", r.Messages[0].Content)
	}
	d.sees(d.exits(0, "stats", "--all"), "build-mode: 1 use · 1 passed")
	d.sees(d.exits(0, "stats", "last", "--json"), `"skills":{"build-mode":{"uses":1,"outcomes":{"passed":1}}}`)
	d.sees(d.exits(0, "learn", id, "--yes"), "name: build-mode-2\n")
}

func TestAPersonReviewsALesson(t *testing.T) {
	d, id, build := correctedBuild(t)
	d.open("learn", id, "--user").sees("Set MODE=quick.", "[y/N").types("\n").ends(1)
	d.exits(1, build...)

	d.write(filepath.Join(d.home, "editor"), `echo Mind the cache. >>"$1"`)
	d.env = append(d.env, "EDITOR=bash ~/editor")
	d.open("learn", id, "--user").sees("[y/N").types("e\n").sees("Mind the cache.").types("y\n").sees("saved").ends(0)

	// The sandbox hides the folder that the skill is in.
	d.needsSandbox()
	d.write(filepath.Join(d.dir, ".claude/skills/broken/SKILL.md"), "no front matter")
	d.sees(d.exits(0, append(build, "--sandbox")...), "broken/SKILL.md is skipped")
	d.sees(d.exits(0, "show", "last", "--step", "1", "--raw"), "Mind the cache.")
}

func TestRecallReachesEarlierSessionsWhenTurnedOn(t *testing.T) {
	d, id, build := correctedBuild(t)
	d.exits(1, build...)
	d.write(filepath.Join(d.home, "retake/config.toml"), "recall-sessions = true")
	d.exits(0, build...)
	d.sees(d.exits(0, "show", "last", "--step", "1", "--raw"), "session "+id+":b1 step 3 call: MODE=quick bash build.sh")
	d.exits(1, append(build, "-C", t.TempDir())...)
}

// forgetful reads a code or a colour, reads on until its window is full, and
// can then write down only what is still in its request. Its summaries keep what
// the guideline asks for, and its revision is the one given.
func forgetful(revision string) func(llmtest.Request) llmtest.Reply {
	return func(r llmtest.Request) llmtest.Reply {
		system := r.Messages[0].Content
		switch {
		case strings.Contains(system, "You improve the guideline"):
			if !r.Has("code 4711") || !r.Has("The notes that replaced") || r.Has("Task B") {
				return llmtest.Say("I see no loss.")
			}
			return llmtest.Say("The code was lost.\n<guideline>" + revision + "</guideline>")
		case len(r.Tools) == 0:
			notes := "Read a lot."
			for kind, fact := range map[string]string{"codes": " code 4711", "colours": " colour teal"} {
				if strings.Contains(system, kind) && r.Has(fact[1:]) {
					notes += fact
				}
			}
			return llmtest.Say(notes)
		}
		done := 0
		for _, m := range r.Messages {
			_, after, found := strings.Cut(m.Content, "Note number ")
			if found && m.Role == "assistant" {
				_, _ = fmt.Sscan(after, &done)
			}
		}
		note := fmt.Sprintf("Note number %d ", done+1)
		switch {
		case done == 0:
			return llmtest.Shell("cat facts").Saying(note)
		case done < 9:
			return llmtest.Call("read", map[string]string{"path": fmt.Sprint("page", done)}).Saying(note + strings.Repeat("and so on ", 200))
		case done > 9:
			return llmtest.Say("Done.")
		}
		var known string
		for _, fact := range []string{"code 4711", "colour teal"} {
			if r.Has(fact) {
				known += " " + fact
			}
		}
		return llmtest.Shell("echo" + known + " >answer").Saying(note)
	}
}

// twoTasks records one task that needs the code, and one that needs a word.
func twoTasks(t *testing.T, revision, word string) (d *desk, tune []string) {
	d = newDesk(t, forgetful(revision))
	d.write(filepath.Join(d.dir, "facts"), "code 4711\ncolour teal\n")
	for n := range 9 {
		d.write(filepath.Join(d.dir, fmt.Sprint("page", n)), fmt.Sprint("page ", n))
	}
	d.write(filepath.Join(d.home, "retake/own.txt"), "Keep colours.\n")
	d.write(filepath.Join(d.home, "retake/config.toml"), `guideline = "own.txt"`)
	tune = []string{"tune", "--context-window", "3000", "-n", "1", "--unconfined", "--yes"}
	for _, task := range [][2]string{{"Task A", "4711"}, {"Task B", word}} {
		d.exits(0, "run", task[0], "--mode", "auto", "--check", "grep -q "+task[1]+" answer && rm answer")
		tune = append(tune, d.newest())
	}
	return d, tune
}

func TestTuneOffersARevisionThatHoldsUp(t *testing.T) {
	d, tune := twoTasks(t, "Keep colours and codes.", "4711")
	d.sees(d.exits(0, tune...), "The code was lost.", "-Keep colours.\n+Keep colours and codes.", "current  0 of 1 passed", "revised  1 of 1 passed", "saved")
	d.sees(d.exits(0, tune...), "the guideline stays")
	d.sees(d.exits(2, append(tune[:len(tune)-1:len(tune)-1], tune[len(tune)-2])...), "is that of an earlier session", "at least two")
}

func TestTuneWithholdsARevisionThatDoesWorse(t *testing.T) {
	d, tune := twoTasks(t, "Keep codes.", "teal")
	d.sees(d.exits(1, tune...), "current  1 of 1 passed", "revised  0 of 1 passed", "does worse")
	if settings, _ := os.ReadFile(filepath.Join(d.home, "retake/config.toml")); string(settings) != `guideline = "own.txt"` {
		t.Errorf("the settings are now %s", settings)
	}
}
