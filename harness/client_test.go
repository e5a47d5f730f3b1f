package harness_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"retake/harness"
	"retake/recordings"
	"retake/tools"
)

func TestEachSubscriberGetsEveryEventAndNoneHoldsUpTheSession(t *testing.T) {
	r := auto(t, shell("seq 20000"), say("Done."))
	var subs []*harness.Subscription
	for range 3 {
		sub, err := r.Subscribe(t.Context())
		r.ok(err)
		subs = append(subs, sub)
	}
	r.does("count") // while nobody reads
	r.ok(r.Close())
	for _, sub := range subs {
		for u := range sub.All() {
			if u.Event != nil {
				sub.Recording.Add(u.Event)
			}
		}
		if got, want := len(sub.Recording.Events), len(r.log.Snapshot().Events); got != want {
			t.Errorf("a subscriber has %d events of %d", got, want)
		}
	}
}

func TestAReaderThatFallsFarBehindKeepsEventsAndTheNewestStatus(t *testing.T) {
	sub := harness.NewSubscription(nil, harness.Status{})
	for i := range 100 {
		sub.Post(harness.Update{Event: &recordings.Event{}})
		sub.Post(harness.Update{Status: &harness.Status{Tokens: i}})
		sub.Post(harness.Update{Frame: &recordings.Frame{Output: make([]byte, 1<<20)}})
	}
	var events, frames, tokens int
	for _, u := range sub.Take() {
		switch {
		case u.Event != nil:
			events++
		case u.Frame != nil:
			frames++
		default:
			tokens = u.Status.Tokens
		}
	}
	if events != 100 || frames > 9 || tokens != 99 {
		t.Errorf("%d events, %d frames and status %d wait", events, frames, tokens)
	}
}

func TestAWatcherMayCallBack(t *testing.T) {
	r := newRig(t, harness.Options{}, shell("echo made >made"), say("Done."))
	r.Watch(func(u harness.Update) {
		if u.Status != nil && u.Status.Question != nil {
			_ = r.try(harness.Answer{Question: u.Status.Question.ID, Decision: recordings.Pass}) // it may hear of a question twice
		}
	})
	r.does("make it")
	r.has("made", "made\n")
}

func TestACustomModelsCallsNeedNoIDs(t *testing.T) {
	call := recordings.Call{Tool: "weather", Args: json.RawMessage(`{"city":"Bergen"}`)}
	log := recordings.NewLog("", recordings.Session{Workspace: t.TempDir()})
	session, err := harness.Open(log, harness.Options{
		Mode: harness.ModeAuto, Tools: []tools.Tool{weather{}},
		Model: script{{Calls: []recordings.Call{call, call, {Tool: "weather"}}}, {Text: "Done."}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	_ = session.Send("go") // the outcome shows a failure
	if outcome, err := session.Wait(t.Context()); outcome.Status != recordings.Done {
		t.Fatalf("the turn ended as %+v: %v", outcome, err)
	}
	for _, action := range log.Snapshot().Timeline("").Steps[1].Actions {
		if !strings.Contains(action.Result.Sent, "raining") {
			t.Errorf("call %q gave %q", action.Call.ID, action.Result.Sent)
		}
	}
}

func TestACustomToolMayNotTakeABuiltInsName(t *testing.T) {
	impostor := tools.Func("read", "", func(context.Context, struct{}) (string, error) { return "", nil })
	_, err := harness.Open(recordings.NewLog("", recordings.Session{Workspace: t.TempDir()}), harness.Options{Tools: []tools.Tool{impostor}})
	if err == nil || !strings.Contains(err.Error(), `"read"`) {
		t.Errorf("got %v", err)
	}
}
