package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"retake/internal/compress"
	"retake/internal/llm"
	"retake/internal/redact"
	"retake/recordings"
)

// How often one step may be asked for again, after the server has refused its
// form or its size.
const (
	mostAdaptations = 6
	mostShrinks     = 3
)

// propose gets the model's next reply. What a refusal teaches is logged before
// the request is made again, so that the log rebuilds the request that worked.
func (s *Session) propose(ctx context.Context) (*recordings.Reply, error) {
	s.probeWindow()
	for adapted, shrunk := 0, 0; ; {
		if err := s.compact(ctx, false); err != nil {
			return nil, err
		}
		if err := s.reviewCompaction(ctx); err != nil {
			return nil, err
		}
		reply, err := s.request(ctx)
		adapt, mustAdapt := errors.AsType[*llm.AdaptError](err)
		tooLong, mustShrink := errors.AsType[*llm.TooLongError](err)
		switch {
		case mustAdapt && adapted < mostAdaptations:
			adapted++
			s.settings, s.logged = *adapt.Settings, nil
			err = errors.Join(s.notify("info", "%s", adapt.Reason), s.logSettings())
		case mustShrink && shrunk < mostShrinks:
			shrunk++
			err = s.shrink(tooLong.Limit)
		case mustShrink:
			return nil, fmt.Errorf("%w; the request cannot be made small enough, so use a larger window or start a new session", err)
		default:
			return reply, err
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *Session) request(ctx context.Context) (*recordings.Reply, error) {
	s.doing(Thinking)
	reply, err := s.currentModel().Complete(ctx, s.window.Request(), maskedDeltas(&s.secrets, s.publish))
	if ctx.Err() != nil {
		// Half a reply is no step, but the person should still see it.
		if reply != nil && reply.Thought+reply.Text != "" {
			return nil, errors.Join(ctx.Err(), s.notify("info", "interrupted while writing: %s", strings.TrimSpace(reply.Thought+"\n"+reply.Text)))
		}
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	return reply, s.calibrate(reply.Usage)
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// maskedDeltas passes a reply's pieces on, less any secret.
func maskedDeltas(secrets *secrets, publish func(Update)) func(Delta) {
	var thought, text *redact.MaskWriter
	return func(delta Delta) {
		if thought == nil || delta.Retry != "" {
			thought = secrets.TextWriter(writerFunc(func(p []byte) { publish(Update{Delta: &Delta{Thought: string(p)}}) }))
			text = secrets.TextWriter(writerFunc(func(p []byte) { publish(Update{Delta: &Delta{Text: string(p)}}) }))
		}
		if delta.Retry != "" || delta.Tool != "" {
			publish(Update{Delta: &Delta{Tool: delta.Tool, Retry: secrets.Text(delta.Retry)}})
		}
		_, _ = thought.Write([]byte(delta.Thought))
		_, _ = text.Write([]byte(delta.Text))
		thought.Release(0)
		text.Release(0)
	}
}

// calibrate corrects the token estimate by the provider's count.
func (s *Session) calibrate(usage *recordings.Usage) error {
	if usage == nil || usage.Estimated || usage.Input == 0 {
		return nil
	}
	if warning := llm.SilentCut(s.settings.Provider, s.window.Tokens, usage); warning != "" {
		if s.warnedCut {
			return nil
		}
		s.warnedCut = true
		return s.notify("warning", "%s", warning)
	}
	// No tokenizer is further off than this; such a count means something else.
	if scale := float64(usage.Input) / float64(s.window.Tokens); scale > 0.5 && scale < 4 {
		s.scale = scale
	}
	return nil
}

// shrink learns that the window is smaller than the last request.
func (s *Session) shrink(stated int) error {
	sent := s.tokens()
	switch {
	case stated > 0 && stated < s.contextWindow():
		s.settings.ContextWindow = stated
		s.scale = max(s.scale, 1.1*float64(stated)/float64(s.window.Tokens))
	case stated > 0: // the limit was known, so the estimate is low
		s.scale = max(1.3*s.scale, 1.1*float64(stated)/float64(s.window.Tokens))
	default:
		s.settings.ContextWindow = min(s.contextWindow(), sent*3/4)
	}
	s.logged = nil
	return errors.Join(
		s.notify("warning", "the server says that about %d tokens are too many; shrinking to fit %d", sent, s.contextWindow()),
		s.logSettings())
}

// compact lets the compactor age or summarise the window, and brings that up to date.
func (s *Session) compact(ctx context.Context, force bool) error {
	s.measure()
	budget := compress.Budget{Window: s.contextWindow(), Scale: s.scale, Force: force}
	compaction := s.summariser().Next(ctx, s.timeline, &s.window, budget)
	if err := ctx.Err(); err != nil || compaction == nil {
		return err
	}
	defer s.measure()
	return s.record(recordings.Event{Compaction: compaction})
}

// reviewCompaction lets the gates say again what the window may have just lost.
func (s *Session) reviewCompaction(ctx context.Context) error {
	if !slices.ContainsFunc(s.timeline.Pending, func(e *recordings.Event) bool { return e.Compaction != nil }) {
		return nil
	}
	defer s.measure()
	return s.review(ctx, s.moment(AfterCompaction, recordings.Call{}))
}

// summariser returns the compactor, set for the model and the settings of the moment.
func (s *Session) summariser() *compress.Compactor {
	settings := s.settings
	if name := s.options.Summariser; name != "" {
		settings.Model, settings.Effort = name, ""
	}
	s.compactor.Policy, s.compactor.Guideline = compress.Policy(settings.Compress), s.options.Guideline
	s.compactor.Model, s.compactor.Settings = nil, &settings
	if model := s.currentModel(); model != nil {
		s.compactor.Model = announced{model, s}
	}
	return &s.compactor
}

// announced shows that a model is at work on a summary, and when that fails.
type announced struct {
	Model
	s *Session
}

func (a announced) Complete(ctx context.Context, req Request, watch func(Delta)) (*recordings.Reply, error) {
	a.s.doing(Compacting)
	reply, err := a.Model.Complete(ctx, req, watch)
	if _, adapts := errors.AsType[*llm.AdaptError](err); err != nil && !adapts && ctx.Err() == nil {
		_ = a.s.notify("warning", "the summariser failed, so digests stand in: %v", err) // a failing log shows at the next event
	}
	return reply, err
}

// measure brings the window and the gauge up to date.
func (s *Session) measure() {
	s.window.Update(s.timeline)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status.Tokens, s.status.Window = s.tokens(), s.contextWindow()
}

func (s *Session) tokens() int { return int(float64(s.window.Tokens) * s.scale) }
