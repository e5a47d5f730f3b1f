package wrap_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func (r *rig) exists(name string) bool {
	_, err := os.Stat(filepath.Join(r.Setup.Workspace, name))
	return err == nil
}

func denying(rules ...string) func(*agent.Setup, *wrap.Options) {
	return func(s *agent.Setup, _ *wrap.Options) { s.Settings.Deny = rules }
}

func TestAnEditedCallRunsInPlaceOfTheModels(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, breaking("command:touch"), bash("touch wrong").Thinking("Hm."), bash("touch second"), llmtest.Say("Done."))
		done := r.start("go")
		q := r.question()
		if r.exists("wrong") {
			t.Fatal("the agent got the reply")
		}
		r.do(harness.Answer{Question: q.ID, Decision: recordings.Change, Args: json.RawMessage(`{"command":"touch right"}`)})
		r.question()
		r.do(harness.Edit{Step: 2, Call: 1, Part: recordings.PartArgs, Text: `{"command":"touch other"}`})
		done()
		if r.exists("wrong") || r.exists("second") || !r.exists("right") || !r.exists("other") {
			t.Error("the wrong commands ran")
		}
		r.has(r.lastUpstream(), "touch right", "touch other", "!wrong", "!second")
		r.has(r.timeline().Steps[2].Checkpoint.Files[0].Path, "other")
	})
}

func TestTheModelHearsOfARefusalAndTheAgentDoesNot(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, denying("shell(touch *)"),
			bash("touch first").Thinking("Hm."), bash("touch second"),
			bash("echo fine").Call("Bash", map[string]string{"command": "touch third"}).Thinking("Both."),
			bash("echo later").Thinking("On."), llmtest.Say("Done."), llmtest.Say("Again."))
		r.start("go")()
		r.start("more")()
		if r.exists("first") || r.exists("second") || r.exists("third") {
			t.Error("a denied command ran")
		}
		r.has(r.sent[len(r.sent)-1], "!touch", "echo fine")
		last := r.lastUpstream()
		r.has(last, "touch first", "touch second", "touch third")
		if strings.Count(last, "forbids it") != 3 || strings.Index(last, "touch third") > strings.Index(last, "echo later") {
			t.Errorf("got %s", last)
		}
		if state := r.timeline().Steps[1].Actions[0].Result.State; state != recordings.Refused {
			t.Errorf("got %s", state)
		}
		r.has(r.stored()[5], last)
	})
}

func TestAChangedObservationHolds(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, breaking("output:^42"), bash("echo $((6*7))"), bash("true").Thinking("So."), llmtest.Say("Done."))
		done := r.start("go")
		r.question()
		r.do(harness.Edit{Step: 1, Call: 1, Part: recordings.PartResult, Text: "seventeen"})
		r.question()
		r.do(harness.Continue{})
		done()
		for _, body := range r.server.Bodies()[1:] {
			r.has(string(body), "seventeen", `!42\n`)
		}
		r.has(r.sent[2], `42\n`)
		r.has(r.timeline().Steps[1].Actions[0].Result.Sent, "seventeen")
	})
}

func TestAnEditedThoughtHolds(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, nil, bash("true").Thinking("A guess."), llmtest.Say("Done."))
		r.do(harness.Pause{})
		done := r.start("go")
		r.question()
		r.do(harness.Edit{Step: 1, Part: recordings.PartThought, Text: "Check first."})
		r.question()
		r.do(harness.Continue{})
		done()
		r.has(r.lastUpstream(), "Check first.", "!A guess.")
	})
}

func TestAHeldReplyIsResampledWithAnotherModel(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, breaking("step:1"), bash("touch weak"), bash("touch strong").Times(2), llmtest.Say("Done."))
		done := r.start("go")
		r.question()
		r.do(harness.UseModel{Name: "large"})
		proposals := r.do(harness.Resample{Step: 1, N: 2}).Proposals
		r.has(r.lastUpstream(), `"model":"large"`)
		r.do(harness.PreviewRewind{Target: harness.Target{Step: 1, Before: true}})
		r.do(harness.Pick{Proposal: proposals[0].Event.ID})
		r.question()
		r.do(harness.Continue{})
		done()
		if proposals[0].Count != 2 || r.exists("weak") || !r.exists("strong") {
			t.Errorf("got %+v", proposals)
		}
		r.has(r.stored()[1], r.lastUpstream(), `"model":"large"`)
	})
}

func TestAWaitingAgentGetsSignsOfLife(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, d, func(s *agent.Setup, o *wrap.Options) {
			s.Settings.Break, o.Heartbeat = []string{"step:1"}, time.Millisecond
		}, llmtest.Say("Done."))
		r.items = append(r.items, json.RawMessage(`{"role":"user","content":"go"}`))
		response, err := r.post(t.Context(), r.path, r.body()) // only a heartbeat lets it return
		r.must(err)
		defer response.Body.Close()
		q := r.question()
		r.do(harness.Answer{Question: q.ID, Decision: recordings.Pass})
		reply, err := llm.ReadReply(llm.WireAt(r.path), response.Body, 0, func(llm.Delta) {})
		r.must(err)
		r.has(reply.Text, "Done.")
	})
}

func TestSteppingStopsAtEachObservation(t *testing.T) {
	r := newRig(t, chat, breaking("step:1"), bash("true"), bash("false"), llmtest.Say("Done."))
	done := r.start("go")
	r.question()
	for step := 1; step <= 2; step++ {
		r.do(harness.Step{})
		q := r.question()
		if q.Step != step || q.Phase != harness.AfterCall || len(r.server.Bodies()) != step {
			t.Fatalf("got %+v", q)
		}
	}
	r.do(harness.Continue{})
	done()
}

func TestAnAgentThatGivesUpEndsTheHold(t *testing.T) {
	r := newRig(t, chat, breaking("step:1"), bash("touch never"), llmtest.Say("Done."))
	ctx, giveUp := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := r.work(ctx, "go")
		done <- err
	}()
	r.question()
	giveUp()
	<-done
	r.start("something else")()
	line := r.timeline()
	if line.Steps[1].Actions[0].Result.State != recordings.Refused || len(line.Steps[2].Messages()) != 1 {
		t.Errorf("got %+v and %q", line.Steps[1].Actions[0].Result, line.Steps[2].Messages())
	}
}

func TestWhatHasHappenedCannotBeChanged(t *testing.T) {
	r := newRig(t, chat, nil, bash("true"), llmtest.Say("Done."))
	r.start("go")()
	for _, verb := range []harness.Verb{harness.Send{Text: "hi"}, harness.Takeover{}, harness.Compact{}, harness.RunCommand{}} {
		if _, err := r.Do(t.Context(), verb); !errors.Is(err, harness.ErrWrapped) {
			t.Errorf("%T: got %v", verb, err)
		}
	}
	for _, verb := range []harness.Verb{harness.Rewind{}, harness.Retry{Step: 1}, harness.Edit{Step: 1, Part: recordings.PartThought}} {
		_, err := r.Do(t.Context(), verb)
		r.has(fmt.Sprint(err), "wrap --from")
	}
}

func TestAnEditLeavesASecretInTheCall(t *testing.T) {
	r := newRig(t, chat, breaking("step:1"), bash("touch "+key), llmtest.Say("Done."))
	done := r.start("go")
	r.has(string(r.question().Call.Args), "!"+key)
	r.do(harness.Edit{Step: 1, Part: recordings.PartText, Text: "Mine."})
	r.question()
	r.do(harness.Continue{})
	done()
	r.has(r.lastUpstream(), "Mine.", "touch "+key)
}
