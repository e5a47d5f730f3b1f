package harness_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/pty"
	"retake/recordings"
)

func TestAMessageJustAfterAnInterruptStartsATurn(t *testing.T) {
	t.Parallel()
	r := auto(t, shell(`sh -c 'trap "" INT; echo $((6*7)); sleep 600'`), say("Done."))
	r.ok(r.Send("go"))
	r.sees("42")
	r.Interrupt()
	r.does("do this instead")
	r.modelHeard("do this instead")
}

func TestAMessageDuringAPickedStepIsAnswered(t *testing.T) {
	r := counted(t, shell("echo picked > f"), say("Done."))
	proposals, err := r.resample(2, 1)
	r.ok(err)
	r.do(harness.SetMode{Mode: harness.ModeAsk})
	r.do(harness.Pick{Proposal: proposals[0].Event.ID})
	r.ok(r.Send("before it asks")) // must not wait for the answer
	r.question()
	r.do(harness.RunCommand{Command: "echo $((6*7))"})
	r.ok(r.Send("while it asks"))
	r.answer(harness.Answer{Decision: recordings.Pass})
	r.ends(recordings.Done)
	r.modelHeard("before it asks", "while it asks", "42")
}

func TestQueuedMessagesOutlastAQuit(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Options{}, shell("touch x"), say("Done."))
	r.ok(r.Send("go"))
	r.question()
	r.ok(r.Send("and another thing"))
	r.reopen()
	r.does("")
	r.modelHeard("and another thing")
}

func TestAMessageThatTheLogCannotTakeStaysQueued(t *testing.T) {
	r := counted(t)
	r.ok(r.log.Close())
	r.ok(r.Send("keep this"))
	r.ends(recordings.Errored)
	queued := r.Status().Queued
	if len(queued) != 1 || queued[0].Text != "keep this" {
		t.Errorf("the queue is %v", queued)
	}
	if r.Close() == nil || r.Send("late") == nil {
		t.Error("a closed log or session reported nothing")
	}
	var err error
	r.log, err = r.store.Resume(r.ID())
	r.ok(err)
	r.open()
}

func TestThereIsNothingToContinueWithoutATask(t *testing.T) {
	t.Parallel()
	if r := auto(t); r.try(harness.Continue{}) == nil {
		t.Error("the model was asked with no message")
	}
}

// TestVerbsAtAnyMoment has two people use every verb at once, until one of them quits.
func TestVerbsAtAnyMoment(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := newCrowd(t)
			var people sync.WaitGroup
			for person := range uint64(2) {
				people.Go(func() {
					random := rand.New(rand.NewPCG(seed, person))
					for range 80 {
						c.act(random)
					}
					c.fails(c.Close())
				})
			}
			people.Wait()
			c.check()
		})
	}
}

// A crowd counts what its people have said and allowed.
type crowd struct {
	*rig
	ledger   string // each call that runs adds a line
	approved atomic.Int64
	sent     sync.Map
}

const signLedger = `echo >>"$LEDGER"; echo $RANDOM >f`

func newCrowd(t *testing.T) *crowd {
	ledger := filepath.Join(t.TempDir(), "ledger")
	return &crowd{ledger: ledger, rig: newRig(t, harness.Options{Shell: pty.Options{Env: []string{"LEDGER=" + ledger}}},
		llmtest.Func(func(req llmtest.Request) llmtest.Reply {
			if req.N%4 == 0 || len(req.Tools) == 0 {
				return say("Done.")
			}
			return shell(signLedger).Shell(signLedger)
		}))}
}

// fails lets a verb be refused, but not panic.
func (c *crowd) fails(err error) bool {
	if err != nil && strings.Contains(err.Error(), "hit a bug") {
		c.t.Error(err)
	}
	return err != nil
}

func (c *crowd) allows(err error) {
	if !c.fails(err) {
		c.approved.Add(1)
	}
}

func (c *crowd) act(random *rand.Rand) {
	step, scope := random.IntN(c.timeline().Last().N+1), harness.Scope(random.IntN(3))
	q := c.Status().Question
	if q != nil && random.IntN(3) > 0 {
		c.allows(c.try(harness.Answer{Question: q.ID, Decision: recordings.Pass}))
		return
	}
	switch random.IntN(24) {
	case 0, 1, 2:
		if text := fmt.Sprint(random.Uint64()); !c.fails(c.Send(text)) {
			c.sent.Store(text, true)
		}
	case 3:
		c.Interrupt()
	case 4:
		c.do(harness.Pause{})
	case 5:
		c.fails(c.try(harness.Step{}))
	case 6:
		c.fails(c.try(harness.Rewind{Target: harness.Target{Step: step, Scope: scope}}))
	case 7:
		c.fails(c.try(harness.Rewind{Target: harness.Target{Branch: "b1", Step: harness.Tip}}))
	case 8:
		c.allows(c.try(harness.Edit{Step: step, Call: 1, Part: recordings.PartArgs, Text: string(command(signLedger))}))
	case 9:
		c.fails(c.try(harness.Edit{Step: step, Call: 1, Part: recordings.PartResult, Text: "edited"}))
	case 10:
		c.fails(c.try(harness.UseModel{Name: fmt.Sprint("model", step)}))
	case 11:
		c.fails(c.try(harness.Compact{}))
		c.fails(c.try(harness.Drop{Step: step}))
		c.fails(c.try(harness.Note{Step: step, Note: recordings.Note{Pin: new(true)}}))
	case 12:
		c.fails(c.try(harness.Retry{Step: step, Scope: scope}))
	case 13:
		c.allows(c.try(harness.RunCommand{Command: signLedger}))
	default: // let the agent get somewhere
		c.fails(c.try(harness.Continue{}))
		c.untilStill(random.IntN(30))
	}
}

// untilStill waits until the session rests or asks, or for so many looks at it.
func (c *crowd) untilStill(looks int) {
	for ; looks > 0 && c.Status().Question == nil; looks-- {
		ctx, cancel := context.WithTimeout(c.t.Context(), patience/30_000)
		_, err := c.Wait(ctx)
		c.fails(err)
		cancel()
	}
}

func (c *crowd) check() {
	rec := c.log.Snapshot()
	for _, e := range rec.Events {
		switch {
		case e.Message != nil && e.Author == recordings.Human:
			if _, once := c.sent.LoadAndDelete(e.Message.Text); !once {
				c.t.Errorf("message %s was logged twice", e.Message.Text)
			}
		case e.Outcome != nil && e.Outcome.Status == recordings.Errored:
			c.t.Errorf("a turn failed: %s", e.Outcome.Reason)
		case e.Notice != nil && strings.Contains(e.Notice.Text, "hit a bug"):
			c.t.Error(e.Notice.Text)
		}
	}
	for text := range c.sent.Range {
		c.t.Errorf("message %s was lost", text)
	}
	for _, branch := range rec.Branches() {
		for _, step := range rec.Timeline(branch).Steps[1:] {
			if step.Checkpoint == nil || slices.ContainsFunc(step.Actions, func(a *recordings.Action) bool { return a.Result == nil }) {
				c.t.Errorf("step %d of %s lacks a result or its checkpoint", step.N, branch)
			}
		}
	}
	ledger, _ := os.ReadFile(c.ledger)
	if ran := int64(len(ledger)); ran > c.approved.Load() {
		c.t.Errorf("%d calls ran, and %d were approved", ran, c.approved.Load())
	}
	c.t.Logf("%d events, %d branches, %d calls", len(rec.Events), len(rec.Branches()), len(ledger))
}
