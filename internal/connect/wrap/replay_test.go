package wrap_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/lab/experiment"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

// again returns a rig, in another folder, whose first steps come from this one's recording.
func (r *rig) again(through int, offline bool, replies ...llmtest.Reply) *rig {
	past := wrap.Past{Recording: r.Agent.Log.Snapshot(), Timeline: r.timeline(), Through: through, Offline: offline}
	r.must(past.Check())
	return newRig(r.TB, r.dialect, func(s *agent.Setup, o *wrap.Options) {
		s.Settings.Break = []string{"step:1"} // nobody is asked twice
		o.Replay = wrap.NewReplay(past, s.Workspace, experiment.Differ(nil, s.Workspace, r.Setup.Workspace))
	}, replies...)
}

func TestEditsHoldInAReplayAndInItsReplay(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, func(s *agent.Setup, _ *wrap.Options) {
			s.Settings.Deny, s.Settings.Break = []string{"shell(rm *)"}, []string{"command:wrong", "output:^42"}
		}, bash("touch wrong").Thinking("A guess."), bash("rm right"), bash("echo $((6*7))"), llmtest.Say("Done."))
		done := r.start("go")
		r.question()
		r.do(harness.Edit{Step: 1, Part: recordings.PartThought, Text: "Check first."})
		args, _ := json.Marshal(map[string]string{"command": "touch " + r.Setup.Workspace + "/right"})
		r.do(harness.Answer{Question: r.question().ID, Decision: recordings.Change, Args: args})
		for r.question().Step < 3 || r.Status().Question.Phase != harness.AfterCall {
			r.do(harness.Continue{})
		}
		r.do(harness.Edit{Step: 3, Call: 1, Part: recordings.PartResult, Text: "seventeen"})
		r.question()
		r.do(harness.Continue{})
		done()

		second := r.again(3, false, llmtest.Say("Live."))
		second.has(second.start("go")(), "Live.")
		second.has(second.lastUpstream(), "Check first.", "!A guess.", "rm right", "forbids it", "seventeen", `!42\n`)
		third := second.again(4, true)
		third.has(third.start("go")(), "Live.")
		if !second.exists("right") || !third.exists("right") || len(second.server.Bodies()) != 1 || len(third.server.Bodies()) != 0 {
			t.Error("the replays ran other calls, or asked the model")
		}
	})
}

func TestAReplayCostsNothingAndAnswersSideRequests(t *testing.T) {
	const title = `{"model":"small","messages":[{"role":"user","content":"Name this."}]}`
	r := newRig(t, chat, nil, llmtest.Say("Done.").Cost(2), llmtest.Say("A title").Cost(1))
	ask := func(r *rig) string {
		r.start("go")()
		response, err := r.post(t.Context(), r.path, title)
		r.must(err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		r.must(r.driver.Settle(t.Context()))
		return string(body)
	}
	ask(r)
	second := r.again(1, true)
	second.has(ask(second), "A title")
	if cost := second.Status().Cost; cost != 0 {
		t.Errorf("it cost %v", cost)
	}
}

func TestASubAgentIsReplayedToo(t *testing.T) {
	work := func(r *rig) {
		done := r.start("go")
		r.until("call", func() bool { return r.Status().Activity == harness.Running })
		sub := &rig{TB: t, dialect: chat, Agent: r.Agent, proxy: r.proxy}
		r.has(sub.start("look around")(), "Seen.")
		r.must(os.WriteFile(filepath.Join(r.Setup.Workspace, "seen"), nil, 0o600))
		r.has(done(), "Done.")
	}
	r := newRig(t, chat, nil, llmtest.Call("Bash", map[string]string{"command": "until [ -e seen ]; do sleep 0.01; done", "prompt": "look around"}),
		bash("touch mine"), llmtest.Say("Seen."), llmtest.Say("Done."))
	work(r)
	second := r.again(2, true)
	work(second)
	if !second.exists("mine") {
		t.Error("the sub-agent's call did not run")
	}
}

func TestAMaskIsNotReplayedIntoRealFiles(t *testing.T) {
	r := newRig(t, chat, nil, bash("echo "+key), llmtest.Say("Done."))
	r.start("go")()
	r.has(fmt.Sprint(wrap.Past{Timeline: r.timeline(), Through: 2}.Check()), "--at 0")
}

func TestAShortenedResultStaysShortAndCanBeGotBack(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, func(s *agent.Setup, _ *wrap.Options) { s.Settings.Compress = "auto" },
			bash("yes 'ok, passed' | head -n 3000; echo error: it broke"), bash("true").Thinking("So."), llmtest.Say("Done."))
		r.start("go")()
		result := r.timeline().Steps[1].Actions[0].Result
		r.has(result.Sent, "error: it broke", " show "+r.ID()+" --branch b1 --step 1 --call 1 --raw")
		short, _ := recordings.Encode(result.Sent)
		second := r.again(2, false, llmtest.Say("Live."))
		second.start("go")()
		for _, body := range append(r.server.Bodies()[1:], second.server.Bodies()...) {
			r.has(string(body), strings.TrimSpace(string(short)))
			if len(body) > 3000 {
				t.Errorf("%d bytes were sent", len(body))
			}
		}
		raw, err := r.Agent.Log.Open(result)
		r.must(err)
		defer raw.Close()
		if whole, _ := io.ReadAll(raw); strings.Count(string(whole), "passed") != 3000 {
			t.Errorf("got back %d bytes", len(whole))
		}
	})
}

func TestMessagesAreTypedAgain(t *testing.T) {
	r := newRig(t, chat, nil, llmtest.Say("One."), llmtest.Say("Two."))
	r.start("first")()
	r.start("second\x03")()
	second := r.again(2, true)
	master, tty, err := pty.Open()
	r.must(err)
	defer master.Close()
	defer tty.Close()
	ended := make(chan error)
	go func() {
		// It starts with a dialog, which shows nothing of what is typed, and must get no Enter.
		script := `read -rs -n 5 -p "Trust? "; read -rs -t 0.3 && exit; while read -r -p "> " typed; do echo "heard $typed"; done`
		_, err := second.proxy.Run(t.Context(), wrap.Command{Args: []string{"bash", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}, Stdin: tty, Stdout: tty, Stderr: tty})
		ended <- err
	}()
	screen := bufio.NewScanner(master)
	for _, message := range []string{"first", "second\x03"} {
		for screen.Scan() {
			if strings.Contains(screen.Text(), "heard "+strings.TrimSuffix(message, "\x03")) {
				break
			}
		}
		second.start(message)() // as that agent would
	}
	r.must(<-ended) // offline, it is ended where the recording is
}
