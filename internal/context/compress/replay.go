package compress

import (
	"context"
	"fmt"
	"io"
	"iter"

	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/recordings"
)

// Replay yields the request for each step on the path to tip, as it would have
// been under a policy and in a window of so many tokens. It takes the events in
// their order, so no decision sees the future, and it asks no model.
func Replay(ctx context.Context, rec *recordings.Recording, tip *recordings.Event, policy Policy, tokens int) iter.Seq2[llm.Request, error] {
	return func(yield func(llm.Request, error) bool) {
		r := replay{rec: rec, compactor: Compactor{Policy: policy}, tokens: tokens, timeline: *rec.NewTimeline()}
		for _, e := range withNotes(rec, tip) {
			if Requested(e) && !yield(r.request(ctx), nil) {
				return
			}
			if err := r.apply(e); err != nil {
				yield(llm.Request{}, err)
				return
			}
		}
	}
}

// Requested reports whether e is a step that answers a request. A person's own
// step does not; their edit of a model's reply does.
func Requested(e *recordings.Event) bool {
	return e.Step != nil && (e.Author != recordings.Human || e.Step.Model != "")
}

// withNotes returns the path to tip, with each note where it was written.
func withNotes(rec *recordings.Recording, tip *recordings.Event) []*recordings.Event {
	var events []*recordings.Event
	path := rec.Path(tip)
	for _, e := range rec.Events {
		if len(path) > 0 && e == path[0] {
			events, path = append(events, e), path[1:]
		} else if e.Note != nil {
			events = append(events, e)
		}
	}
	return events
}

type replay struct {
	rec       *recordings.Recording
	compactor Compactor
	tokens    int
	timeline  recordings.Timeline
	window    window.Window
}

func (r *replay) request(ctx context.Context) llm.Request {
	r.window.Update(&r.timeline)
	if c := r.compactor.Next(ctx, &r.timeline, &r.window, Budget{Window: r.tokens}); c != nil {
		r.timeline.Compactions = append(r.timeline.Compactions, &recordings.Event{ID: -1, Compaction: c})
		r.window.Update(&r.timeline)
	}
	return r.window.Request()
}

func (r *replay) apply(e *recordings.Event) error {
	switch {
	case e.Compaction != nil && (e.Compaction.Reason == recordings.ForAge || e.Compaction.Reason == recordings.ForWindow) && r.rec.Session().Imported == "":
		return nil // the recorded policy's work
	case e.Settings != nil && r.rec.Session().Imported == "":
		known, _ := (&llm.Endpoint{Provider: e.Settings.Provider}).Describe(e.Settings.Model)
		r.compactor.Price = known.Price
	case e.Result != nil:
		reduced := *e
		result := *e.Result
		if err := r.reduce(&result); err != nil {
			return fmt.Errorf("step %d: %w", r.timeline.Last().N, err)
		}
		reduced.Result, e = &result, &reduced
	}
	r.timeline.Apply(e)
	return nil
}

func (r *replay) reduce(result *recordings.Result) error {
	step := r.timeline.Last()
	for i, action := range step.Actions {
		if action.Call.ID != result.Call {
			continue
		}
		reducer := NewReducer(Observe(r.compactor.Policy, step.N, i+1, action.Call, r.tokens))
		if result.Screen {
			reducer.Verbatim(result.Body(), result)
			return nil
		}
		raw, err := r.rec.Open(result)
		if err != nil {
			return err
		}
		defer raw.Close()
		if _, err := io.Copy(reducer, raw); err != nil {
			return err
		}
		reducer.Finish(result)
		break
	}
	return nil
}
