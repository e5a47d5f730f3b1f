package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
)

// planted is a model that takes six steps. In the recorded run, its third picks
// the wrong unit, and whatever follows that choice fails.
func planted(tool string, recording *atomic.Bool) func(llmtest.Request) llmtest.Reply {
	return func(r llmtest.Request) llmtest.Reply {
		step := 1
		for _, m := range r.Messages {
			step += len(m.Calls)
		}
		command := "true"
		switch {
		case step == 6:
			return llmtest.Say("Done.").Cost(0.01)
		case step == 3 && recording.Load():
			command = "echo feet"
		case step == 5 && !r.Has("feet"):
			command = "touch right"
		}
		return llmtest.Call(tool, fmt.Sprintf(`{"command":%q}`, command)).Cost(0.01)
	}
}

func TestASweepFindsAPlantedStep(t *testing.T) {
	var recording atomic.Bool
	d := newDesk(t, planted("shell", &recording))
	recording.Store(true)
	d.exits(1, "run", "measure", "--mode", "auto", "--check", "test -e right")
	recording.Store(false)

	d.sees(d.exits(2, "blame", "last", "--sweep", "2"), "up to 10 attempts", "$0.60", "--yes")
	d.sees(d.exits(2, "blame", "last", "--sweep", "2", "--at", "6"), "choose from 0 to 5")
	d.sees(d.exits(2, "blame", "last", "--sweep", "0"), "--sweep must be")
	if len(d.server.Bodies()) != 6 {
		t.Fatal("the model was asked without consent")
	}
	d.sees(d.exits(0, "blame", "last", "--sweep", "1", "--yes"), "1 of 1", "21% to 100%", "falls at step 3\n  shell echo feet", "may be chance")
	d.holds("")

	before := len(d.server.Bodies())
	d.sees(d.exits(1, "blame", "last", "--sweep", "1", "--yes", "--max-cost", "0.065", "--json"), `"step":null`, `"complete":false`, "cost limit")
	if asked := len(d.server.Bodies()) - before; asked > 8 {
		t.Fatalf("%d requests", asked)
	}
}

func TestASweepOfAWrappedAgent(t *testing.T) {
	var recording atomic.Bool
	d := newDesk(t, planted("Bash", &recording))
	archive, err := txtar.ParseFile("testdata/script/wrap_back.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		d.write(filepath.Join(d.dir, file.Name), string(file.Data))
	}
	recording.Store(true)
	d.exits(1, "wrap", "--check", "test -e right", "--", "bash", "agent.sh")
	recording.Store(false)
	d.sees(d.exits(2, "blame", "last", "--sweep", "1", "--yes"), "--wrap -- COMMAND")
	d.sees(d.exits(0, "blame", "last", "--sweep", "1", "--at", "2,4", "--yes", "--json", "--wrap", "--", "bash", "agent.sh"), `"step":3,"clear"`)
}

func TestFromAJudgedMistakeToALesson(t *testing.T) {
	const secret = "q7Zt41mKx93Lp0"
	d := newDesk(t, func(r llmtest.Request) llmtest.Reply {
		switch {
		case r.Has("judged this step to be the mistake: It is 42."):
			return llmtest.Say("---\nname: count\ndescription: Before answering.\n---\nCount first.")
		case r.Has("decisive mistake"):
			return llmtest.Say(`{"step": 2, "kind": "assumed", "reason": "It is 42.", "evidence": "echo 41"}`)
		case r.Has(`"question"`):
			return llmtest.Say("It guessed, in step 2.")
		case r.Has("This is a replay"):
			return llmtest.Shell("echo 42 >answer")
		case r.Has("wrote"):
			return llmtest.Say("Done.")
		case r.Has(secret):
			return llmtest.Shell("echo 41 >answer; echo wrote")
		}
		return llmtest.Shell("echo " + secret)
	})
	d.exits(1, "run", "answer", "--mode", "auto", "--check", "grep 42 answer")
	id, file := d.newest(), filepath.Join(d.home, "run.json")
	d.sees(d.exits(0, "stats", "--failures"), "1 failed run not judged", id+":b1 --judge")
	d.exits(0, "export", id, "--format", "atif", "-o", file)

	d.env = append(d.env, "DEPLOY_TOKEN="+secret)
	before := len(d.server.Bodies())
	d.sees(d.exits(0, "blame", file, "--judge"), "a model's opinion", "step 2", "“echo 41”", "no repair has tested it")
	d.sees(d.exits(0, "blame", id, "--judge", "--json"), `"step":2`, `"confirmed":null`, "--yes")
	d.sees(d.exits(0, "ask", id, "why 41?"), "   2  shell echo 41", "--step 2")
	for _, body := range d.server.Bodies()[before:] {
		if strings.Contains(string(body), secret) {
			t.Fatalf("the model was sent the secret: %s", body)
		}
	}
	d.sees(d.exits(0, "blame", id, "--judge", "--check", "true", "--yes"), "cannot test the opinion", "step 2 is the mistake")
	d.sees(d.exits(0, "blame", id+":b1", "--judge", "--yes", "--samples", "1"), "makes the check pass", "--branch b2")
	d.sees(d.exits(0, "show", id), "a model's opinion")

	var report failureReport
	if err := json.Unmarshal([]byte(d.exits(0, "stats", "--failures", "--json")), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Kinds) != 1 || report.Kinds[0].Count != 1 || report.Kinds[0].Failures[0].Repair != "b2" {
		t.Fatalf("%+v", report)
	}
	d.sees(d.exits(2, "learn", "--failures", "looped"), "stats --failures")
	d.exits(0, "learn", "--failures", "assumed", "--yes")
	lesson, _ := os.ReadFile(filepath.Join(d.dir, ".agents/skills/count/SKILL.md"))
	d.sees(string(lesson), id+":b1 steps 2")
}

func TestAttemptsWithAnotherSystemPrompt(t *testing.T) {
	d := newDesk(t, func(r llmtest.Request) llmtest.Reply {
		if r.Messages[0].Content == "Be thorough." && len(r.Messages) == 2 {
			return llmtest.Shell("touch right")
		}
		return llmtest.Say("Done.")
	})
	d.exits(1, "run", "work", "--check", "test -e right")
	file := filepath.Join(d.home, "prompt.md")
	d.write(file, "\n")
	d.sees(d.exits(2, "try", "--from", "last", "--system", file, "--yes"), "is empty")
	d.write(file, "Be thorough.\n")
	d.sees(d.exits(0, "try", "--from", "last", "--system", file, "-n", "1", "--yes"), "1 of 1")
}

func TestTheScriptScoresAJudgeByExactStep(t *testing.T) {
	testenv.Need(t, "python3")
	d := newDesk(t, func(r llmtest.Request) llmtest.Reply {
		if r.Has("annotation") {
			return llmtest.Error(400, "the judge was shown the labels")
		}
		return llmtest.Say(`{"step": 2, "kind": "assumed", "reason": "A guess.", "evidence": "It is 5."}`)
	})
	for subset, step := range map[string]int{"Algorithm-Generated": 1, "Hand-Crafted": 2} {
		d.write(filepath.Join(d.dir, subset, "1.json"), fmt.Sprintf(`{"question": "2+2?", "ground_truth": "annotation", "mistake_reason": "annotation", "mistake_step": "%d",
			"history": [{"role": "user", "name": "A", "content": ""}, {"role": "B", "content": "It is 5."}, {"role": "A", "content": "Fine."}]}`, step))
	}
	script := exec.CommandContext(t.Context(), "python3", "../../scripts/who_and_when.py", d.dir, "--", "-C", d.dir)
	script.Env = d.env
	output, _ := script.CombinedOutput()
	d.sees(string(output), "Generated: the exact step in 1 of 1", "Crafted: the exact step in 0 of 1 runs (0.0%); 0 had no")
}
