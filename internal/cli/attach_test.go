package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/llm/llmtest"
)

// makesMine takes over the shell, makes a file, and hands the shell back.
func (s *display) makesMine() {
	s.Helper()
	s.types("\x14").sees("you have the shell").enters("touch mine; echo made-$((1+1))").sees("made-2")
	s.types("\x1d").sees("± mine", "enter go on")
}

func (d *desk) running() bool {
	var sessions []struct{ Running bool }
	if err := json.Unmarshal([]byte(d.exits(0, "ls", "--json")), &sessions); err != nil {
		d.Fatal(err)
	}
	return sessions[0].Running
}

// A heldDesk has a model that makes the files a, b and c in three steps. The second step ends when the test lets it.
type heldDesk struct {
	*desk
	gate string
}

func newHeldDesk(t *testing.T) heldDesk {
	gate := filepath.Join(t.TempDir(), "gate")
	return heldDesk{newDesk(t, func(r llmtest.Request) llmtest.Reply {
		switch {
		case !bytes.Contains(r.Body, []byte("touch a")):
			return llmtest.Shell("touch a")
		case !bytes.Contains(r.Body, []byte("touch b")):
			return llmtest.Shell(fmt.Sprintf("touch b; echo held-$((1+1)); until [ -e %s ]; do sleep 0.02; done", gate))
		case !bytes.Contains(r.Body, []byte("touch c")):
			return llmtest.Shell("touch c")
		}
		return llmtest.Say("All made.")
	}), gate}
}

func (d heldDesk) release() { d.write(d.gate, "") }

// hold starts a run, and returns while it is in its second step.
func (d heldDesk) hold() *display {
	run := d.open("run", "make", "--mode", "auto")
	d.holds("a b")
	return run
}

func TestAnAttachedPersonSteersARun(t *testing.T) {
	d := newHeldDesk(t)
	run := d.hold()
	d.sees(d.exits(0, "ls"), "running")
	ui := d.open("attach").sees("attached", "held-2")
	ui.enters("/break command:touch c").sees("1 breakpoint").enters("/pause").sees("pausing")
	d.release()
	ui.sees("paused at step 2").makesMine()
	d.holds("a b mine")
	ui.enters("").sees("waiting for you")
	ui.enters("/rewind 1").sees("2 files will change").enters("y").sees("paused at step 1")
	d.holds("a")
	run.sees("a person went to step 1, on branch b2")
	ui.types("\t").sees("e edit").types("e").sees("the observation").enters("").types("\x15").enters("touch a edited")
	ui.sees("will change").enters("y")
	d.holds("a edited")
	ui.sees("paused at step 1", "branch 3 of 3").types("\x03\x03").ends(0)
	run.sees("All made.").ends(0) // and the breakpoint left with the person
	d.holds("a b c edited")
	if d.running() {
		t.Error("ls marks a session that has ended")
	}
	d.open("attach").sees("is not running, so this is its replay", "· replay").types("q").ends(0)
}

func TestARunOutlivesAKilledVisitor(t *testing.T) {
	d := newHeldDesk(t)
	run := d.hold()
	ui := d.open("attach", "last").sees("attached").enters("/pause").sees("pausing")
	d.release()
	ui.sees("paused at step 2")
	_ = ui.process.Process.Kill()
	run.sees("All made.").ends(0)
}

func TestAKilledRunLeavesALogAndNoSocket(t *testing.T) {
	d := newHeldDesk(t)
	run := d.hold()
	ui := d.open("attach").sees("attached", "held-2")
	_ = run.process.Process.Kill()
	ui.sees("The session has ended", "touch b")
	d.until(func() bool {
		sockets, err := os.ReadDir(filepath.Join(d.home, "retake", "run"))
		return err == nil && len(sockets) == 0
	}, "the socket is still there")
	d.sees(d.exits(0, "show", "last"), "2 steps")
	d.sees(d.exits(0, "run", "--resume", "last", "--mode", "auto"), "All made.")
}

func TestRunWaitsForAPerson(t *testing.T) {
	d := newHeldDesk(t)
	run := d.open("run", "make", "--wait").sees("step 1 waits for you")
	id := d.newest()
	run.sees("retake attach " + id)
	d.sees(d.exits(exitUsage, "rewind", id, "--to", "0", "--dry-run"), "a call waits")
	ui := d.open("attach", id).sees("y run").enters("y").sees("touch b", "waiting for you")
	ui.types("\x04").ends(0)
	run.sees("step 2 waits for you").types("\x03").sees("is saved").ends(exitInterrupted)
	d.holds("a")
}

func TestTwoTerminalsShareASession(t *testing.T) {
	d := newHeldDesk(t)
	d.release()
	owner := d.open("make").sees("y run")
	d.open("resume", "--mode", "auto").sees("retake attach").ends(exitUsage)
	d.open("resume").sees("attached").types("\x04").ends(0)
	guest := d.open("attach").sees("attached", "y run")
	owner.sees("1 visitor")
	guest.enters("y").sees("touch b", "waiting for you").enters("/rewind 0").sees("1 file will change").enters("y")
	owner.sees("branch 2 of 2")
	d.holds("")
	guest.sees("branch 2 of 2").types("\x04").ends(0)
	d.sees(d.exits(0, "rewind", "last", "--branch", "b1", "--yes"), "on branch b1")
	owner.sees("branch 1 of 2")
	d.holds("a")
	owner.types("\x04").ends(0)
}

func TestCommandsGoThroughARunningSession(t *testing.T) {
	d := newHeldDesk(t)
	run := d.hold()
	id := d.newest()
	dry := d.open("rewind", id, "--to", "1", "--dry-run").sees("waiting for it to pause")
	d.release()
	dry.sees("delete  b").ends(0)
	run.sees("All made.").ends(0)
	if shown := d.exits(0, "show", id); strings.Contains(shown, "interrupted") {
		t.Errorf("a dry run cut a call short:\n%s", shown)
	}

	owner := d.open("resume", id).sees("All made.")
	d.sees(d.exits(0, "try", "--from", id, "--at", "2", "-n", "1", "--check", "test -e c", "--unconfined", "--yes"), "1 of 1 passed")
	d.sees(d.exits(0, "mark", id, "--branch", "b2", "--reject"), "rejected branch b2")
	d.open("browse").sees("running").types("t").sees("tag #").enters("kept").sees("#kept").types("q").ends(0)
	d.sees(d.exits(0, "ls"), "running", "#kept")
	d.sees(d.exits(0, "rewind", id, "--to", "1", "--yes"), "at step 1, on branch b3")
	owner.sees("branch 3 of 3")
	d.holds("a")
	d.sees(d.exits(exitUsage, "rm", id), "retake attach "+id)
	owner.types("\x04").ends(0)
	d.sees(d.exits(0, "show", id, "--branch", "b2"), "rejected by ")
}

func TestAnAttachedAttemptStaysInItsCopy(t *testing.T) {
	d := newHeldDesk(t)
	d.write(filepath.Join(d.dir, "own"), "")
	try := d.open("try", "make", "-n", "2", "--check", "test -e c", "--unconfined", "--yes")
	try.until(func() bool { return strings.Count(try.String(), "touch b") == 2 }, "both attempts should be held:\n%v", try)
	id := d.newest()
	d.open("attach").sees("pick one with --branch: b2, b3").ends(exitUsage)
	ui := d.open("attach", "--branch", "b3").sees("attached", "held-2")
	ui.enters("/rewind 1").sees("1 file will change").enters("y").sees("paused at step 1")
	ui.makesMine()
	d.holds("own")
	d.sees(d.exits(0, "show", id), "branch b1 of 4")
	ui.types("\x04").ends(0)

	// The attempt that is still at work keeps its branch to itself.
	d.sees(d.exits(0, "rewind", id, "--branch", "b2", "--conversation-only", "--yes"), "on branch b5")
	d.exits(0, "rewind", id, "--branch", "b1", "--conversation-only", "--yes")
	d.release()
	try.sees("2 of 2 passed", "2  b4         5").ends(0)
	d.holds("own")
	d.sees(d.exits(0, "ls"), "2/2 passed")
	d.open("attach", id, "--branch", "b4").sees("branch b4 of session "+id+" is not running", "branch 4 of 5").types("q").ends(0)
}

func TestTheSandboxHidesTheSocket(t *testing.T) {
	d := newDesk(t, func(r llmtest.Request) llmtest.Reply {
		if r.N%2 == 1 {
			return llmtest.Shell(`echo "sockets: $(find store -type s 2>/dev/null | wc -l | tr -d ' ')"`)
		}
		return llmtest.Say("Looked.")
	})
	d.needsSandbox()
	// The sandbox has a /tmp of its own, so only a store in the workspace shows that it is hidden.
	d.env = append(d.env, "RETAKE_HOME="+filepath.Join(d.dir, "store"))
	d.sees(d.exits(0, "run", "look", "--mode", "auto", "--json"), "sockets: 1")
	d.sees(d.exits(0, "run", "look", "--mode", "auto", "--json", "--sandbox"), "sockets: 0")
}
