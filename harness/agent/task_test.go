package agent_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/config"
	"retake/internal/llm/llmtest"
	"retake/internal/testenv"
	"retake/recordings"
)

var say, shell = llmtest.Say, llmtest.Shell

func task(prompt string, write bool) llmtest.Reply {
	return llmtest.Call("task", map[string]any{"prompt": prompt, "write": write})
}

// A household is an agent that works in a folder of its own.
type household struct {
	*testing.T
	*agent.Agent
	server *llmtest.Server
}

func house(t *testing.T, mode harness.Mode, adjust func(*agent.Setup), replies ...llmtest.Reply) household {
	t.Setenv("HOME", t.TempDir())
	h := household{T: t, server: llmtest.New(t, replies...)}
	setup := agent.Setup{Workspace: t.TempDir(), Home: config.Home{Config: t.TempDir(), Data: t.TempDir()}, Model: h.server.Model()}
	setup.Settings.Mode = string(mode)
	if adjust != nil {
		adjust(&setup)
	}
	var err error
	h.Agent, err = setup.Start(t.Context())
	h.must(err)
	t.Cleanup(func() { h.must(h.Close()) })
	h.must(h.Send("go"))
	return h
}

func (h household) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h household) do(verb harness.Verb) {
	h.Helper()
	_, err := h.Do(h.Context(), verb)
	h.must(err)
}

func (h household) until(holds func(harness.Status) bool) harness.Status {
	h.Helper()
	ctx, stop := context.WithTimeout(h.Context(), 30*time.Second)
	defer stop()
	sub, err := h.Subscribe(ctx)
	h.must(err)
	for status := h.Status(); ; status = h.Status() {
		if holds(status) {
			return status
		}
		if !sub.Wait() {
			h.Fatalf("gave up waiting: %+v", status)
		}
		sub.Take()
	}
}

func (h household) question() *harness.Question {
	h.Helper()
	return h.until(func(s harness.Status) bool { return s.Question != nil }).Question
}

// ends returns what the first step's calls sent to the model.
func (h household) ends(want recordings.Status) (sent []string) {
	h.Helper()
	outcome, err := h.Wait(h.Context())
	if err != nil || outcome.Status != want {
		h.Fatalf("the turn ended %+v, %v; want %s", outcome, err, want)
	}
	for _, action := range h.Agent.Log.Snapshot().Timeline("").Steps[1].Actions {
		sent = append(sent, action.Result.Sent)
	}
	return sent
}

func (h household) has(name string) bool {
	_, err := os.Stat(filepath.Join(h.Setup.Workspace, name))
	return err == nil
}

func (h household) told(text string) bool {
	return slices.ContainsFunc(h.server.Requests(), func(r llmtest.Request) bool { return r.Has(text) })
}

func TestChildrenThatReadRunSideBySideWithFreshContexts(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(2)
	both := make(chan struct{})
	go func() {
		arrived.Wait()
		close(both)
	}()
	echo := llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		arrived.Done()
		if len(r.Messages) != 2 || slices.Contains(r.Tools, "task") {
			return say("not fresh")
		}
		return say("found " + r.Last()).Until(both)
	})
	h := house(t, harness.ModeAsk, nil, task("one", false).Call("task", `{"prompt":"two"}`), echo, echo, say("Done."))
	if sent := h.ends(recordings.Done); !slices.Equal(sent, []string{"found one", "found two"}) {
		t.Errorf("the parent got %q", sent)
	}
	described := h.Log.Snapshot().Timeline("").Settings.Tools
	tool, _ := json.Marshal(map[string]any{"type": "function", "function": described[len(described)-1]})
	if !strings.Contains(string(tool), `"task"`) || len(tool) > 450 {
		t.Errorf("the tool takes %d bytes: %s", len(tool), tool)
	}
}

func TestAChildThatMayNotWriteCannot(t *testing.T) {
	tries := shell("touch a").Call("write", `{"path":"b","content":"x"}`).Shell("ls > c").Call("task", `{"prompt":"touch d","write":true}`)
	h := house(t, harness.ModeAuto, func(s *agent.Setup) { s.Settings.Allow = []string{"shell", "write"} },
		task("look", false), tries, say("I could not."), say("Done."))
	h.ends(recordings.Done)
	if h.has("a") || h.has("b") || h.has("c") || !h.told("may only read") || !h.told(`there is no tool "task"`) {
		t.Errorf("the child's calls: %+v", h.server.Requests()[2].Messages)
	}
}

func TestInPlanModeNoChildWritesOrPlans(t *testing.T) {
	h := house(t, harness.ModePlan, nil, task("make", true), shell("touch a"), say("1. Touch a."), say("Nothing to plan."))
	h.ends(recordings.Done)
	if h.has("a") {
		t.Error("the child wrote")
	}
}

func TestARuleForbidsChildren(t *testing.T) {
	h := house(t, harness.ModeAuto, func(s *agent.Setup) { s.Settings.Deny = []string{"task"} }, task("look", false), say("Done."))
	if sent := h.ends(recordings.Done); !strings.Contains(sent[0], "forbids it") {
		t.Errorf("the parent got %q", sent)
	}
}

func TestAChildAsksItsParentsPersonAndARewindUndoesIt(t *testing.T) {
	h := house(t, harness.ModeAsk, func(s *agent.Setup) {
		s.Settings.Deny = []string{"shell(mkdir *)"}
		_ = os.WriteFile(s.Workspace+"/.gitignore", []byte("big\n"), 0o600)
		_ = os.WriteFile(s.Workspace+"/big", []byte(strings.Repeat("old\n", 1<<20)), 0o600)
	}, task("make", true), shell("mkdir denied").Shell("touch a").Call("write", `{"path":"big","content":"new"}`), say("Made."), shell("touch a"), say("Done."))
	first := h.question()
	h.must(os.WriteFile(h.Setup.Workspace+"/mine", nil, 0o600))
	h.do(harness.Answer{Question: first.ID, Decision: recordings.Pass, Always: true})
	h.do(harness.Answer{Question: h.question().ID, Decision: recordings.Pass})
	h.ends(recordings.Done) // the parent's own call was not asked about
	if !h.has("a") || h.has("denied") {
		t.Fatal("the child's calls went wrong")
	}
	h.do(harness.Rewind{Target: harness.Target{Step: 0}})
	big := read(t, h.Setup.Workspace+"/big")
	if h.has("a") || !h.has("mine") || len(big) != 4<<20 {
		t.Errorf("after the rewind, a: %v; mine: %v; big has %d bytes", h.has("a"), h.has("mine"), len(big))
	}
}

func TestAParentsBreakpointStopsItsChild(t *testing.T) {
	h := house(t, harness.ModeAuto, func(s *agent.Setup) { s.Settings.Break = []string{"fail"} },
		task("look", false), shell("ls absent"), say("Nothing."), say("Done."))
	h.do(harness.Answer{Question: h.question().ID, Decision: recordings.Refuse})
	if q := h.question(); !strings.Contains(q.Reason, "is paused") {
		t.Fatalf("it asks %+v", q)
	}
	h.do(harness.Continue{})
	if sent := h.ends(recordings.Done); sent[0] != "Nothing." {
		t.Errorf("the parent got %q", sent)
	}
}

func TestAVisitorPausesAnUnattendedChildAndLeaves(t *testing.T) {
	release := make(chan struct{})
	h := house(t, harness.ModeAuto, func(s *agent.Setup) { s.Unattended = true }, task("look", false), shell("ls").Until(release), say("Seen."), say("Done."))
	leave := h.Attend()
	h.until(func(s harness.Status) bool { return len(s.Children) == 1 })
	h.do(harness.Pause{})
	close(release)
	h.question()
	leave()
	if sent := h.ends(recordings.Done); sent[0] != "Seen." {
		t.Errorf("the parent got %q", sent)
	}
}

func TestInterruptingTheParentEndsTheChild(t *testing.T) {
	h := house(t, harness.ModeAuto, nil, task("wait", true), shell("sleep 600"))
	h.until(func(s harness.Status) bool { return len(s.Children) == 1 && s.Children[0].Latest.ID != "" })
	h.Interrupt()
	h.ends(recordings.Interrupted)
	child, err := h.Agent.Log.Snapshot().Child(1)
	h.must(err)
	if child.Info().Outcome != recordings.Interrupted || len(h.Status().Children) > 0 {
		t.Errorf("the child: %+v", child.Info())
	}
}

func TestTheCostLimitCoversTheFamily(t *testing.T) {
	h := house(t, harness.ModeAuto, func(s *agent.Setup) { s.Settings.MaxCost = 1 }, task("look", false).Cost(0.5), shell("ls").Cost(0.25).Forever())
	sent := h.ends(recordings.Limited)
	if h.Status().Cost != 1 || len(h.server.Requests()) != 3 || !strings.Contains(sent[0], "did not finish") {
		t.Errorf("it cost %v in %d requests: %q", h.Status().Cost, len(h.server.Requests()), sent)
	}
}

func TestATurnWhoseChildWasRefusedEverythingIsNotDone(t *testing.T) {
	h := house(t, harness.ModeAsk, func(s *agent.Setup) { s.Unattended = true }, task("make", true), shell("touch a"), say("No."), say("Done."))
	h.ends(recordings.Limited)
}

func TestAChildIsSandboxedAndSeesNoSecret(t *testing.T) {
	testenv.Need(t, "bwrap")
	const secret = "c0ffee-not-a-real-token-123456"
	t.Setenv("SERVICE_TOKEN", secret)
	outside := t.TempDir() + "/escaped"
	h := house(t, harness.ModeAuto, func(s *agent.Setup) {
		s.Settings.Sandbox = true
		_ = os.WriteFile(s.Workspace+"/notes", []byte(secret), 0o600)
	}, task("make", true), shell("cat notes; touch inside "+outside), say("Made."), say("Done."))
	h.ends(recordings.Done)
	_, err := os.Stat(outside)
	if err == nil || !h.has("inside") || h.told(secret) || !h.told("[REDACTED") {
		t.Errorf("outside: %v; the child was told %q", err, h.server.Requests()[2].Last())
	}
}
