package guard

import (
	"context"
	"strings"
	"testing"

	"retake/harness"
	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

func TestReviewer(t *testing.T) {
	second := llmtest.New(t)
	r := start(t, func() harness.Gate {
		return Reviewer{Confidence: 0.7, Ask: func(ctx context.Context, system, user string) (*recordings.Reply, error) {
			return llm.Ask(ctx, second.Model(), second.Settings(), system, user)
		}}
	})
	r.try(llmtest.Shell("ls"))
	if len(second.Requests()) > 0 {
		t.Error("a read-only call was reviewed")
	}
	correction := llmtest.Say(`{"confidence":0.1,"reason":"wrong file","thought":"Look first."}`)
	for _, test := range []struct {
		review llmtest.Reply
		heard  string
	}{
		{llmtest.Say(`{"confidence":0.3,"reason":"not asked for"}`), "not asked for"},
		{llmtest.Say("Looks fine."), "not JSON"},
		{llmtest.Say(`{"confidence":95}`), "from 0 to 1"},
		{correction, "Look first."},
		{correction, "Look first."},
		{correction, "wrong file"},
	} {
		second.Add(test.review)
		r.has(r.try(write("f", "x").Thinking("It needs a file.")), "not run", test.heard)
	}
	r.has(r.try(write("f", strings.Repeat("x", reviewedCall))), "too large to review")
	second.Add(llmtest.Say("```json\n{\"confidence\":0.9,\"reason\":\"as asked\"}\n```"))
	r.has(r.try(write("f", "x")), "created f")
	r.has(second.Requests()[0].Last(), "Go on.", "It needs a file.", `"path":"f"`)
	if want := "ask ask ask refuse refuse ask ask pass"; r.decisions() != want {
		t.Errorf("got %s, want %s", r.decisions(), want)
	}

	second.Add(llmtest.Error(401, "bad key"))
	r.model.Add(write("g", "x"))
	r.must(r.session.Send("Again."))
	if outcome, _ := r.session.Wait(r.Context()); outcome.Status != recordings.Errored || !strings.Contains(outcome.Reason, "the reviewer failed") {
		t.Errorf("with nobody to ask, a reviewer's outage gave %+v", outcome)
	}
}

func TestTheReviewerHearsAllThatTheUserSaid(t *testing.T) {
	var brief string
	r := start(t, func() harness.Gate {
		return Reviewer{Confidence: 0.7, Ask: func(_ context.Context, _, user string) (*recordings.Reply, error) {
			brief = user
			return &recordings.Reply{Text: `It has no ${HOME} in {"path":"f"}. {"confidence":0.9}`}, nil
		}}
	})
	r.turn(done)
	r.model.Add(llmtest.Shell("ls").Times(reviewedSteps), write("f", "x"), done)
	r.must(r.session.Send("Never touch vendor."))
	_, err := r.session.Wait(r.Context())
	r.must(err)
	r.has(brief, "Never touch vendor.")
	r.has(r.heard(), "created f")
}

func FuzzReview(f *testing.F) {
	f.Add(`{"confidence":0.5,"reason":"so"}`)
	f.Fuzz(func(t *testing.T, answer string) {
		r, err := parseReview(answer)
		if err == nil && (*r.Confidence < 0 || *r.Confidence > 1) {
			t.Errorf("confidence %v", *r.Confidence)
		}
	})
}
