package harness

import (
	"fmt"
	"strings"

	"retake/recordings"
)

// append logs an event and applies it. Only the running work may call it.
func (s *Session) append(e recordings.Event) (*recordings.Event, error) {
	e.On = s.timeline.Branch
	s.mu.Lock()
	defer s.mu.Unlock()
	written, err := s.write(e)
	if err == nil {
		s.timeline.Apply(written)
	}
	return written, err
}

// record is append for a caller that needs no id.
func (s *Session) record(e recordings.Event) error {
	_, err := s.append(e)
	return err
}

// attach logs a note, a checkpoint or a proposal from any goroutine. The
// timeline has it after the next absorb.
func (s *Session) attach(e recordings.Event) (*recordings.Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	written, err := s.write(e)
	if err == nil {
		s.attached = append(s.attached, written)
	}
	return written, err
}

func (s *Session) absorb() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.attached {
		s.timeline.Apply(e)
	}
	s.attached = nil
}

func (s *Session) write(e recordings.Event) (*recordings.Event, error) {
	if e.Author == "" {
		e.Author = recordings.Harness
	}
	masked, err := s.secrets.Event(e)
	if err != nil {
		return nil, err
	}
	written, err := s.log.Append(masked)
	if err != nil {
		return nil, err
	}
	s.status.Cost += costOf(written)
	if s.watch != nil {
		s.watch(Update{Event: written})
	}
	return written, nil
}

// notify tells the person, and not the model.
func (s *Session) notify(level, format string, args ...any) error {
	return s.record(recordings.Event{Notice: &recordings.Notice{Level: level, Text: fmt.Sprintf(format, args...)}})
}

// say tells the model something in the harness's name.
func (s *Session) say(source, text string) error {
	return s.record(recordings.Event{Message: &recordings.Message{Text: "[" + text + "]", Source: source}})
}

// view reads a branch afresh, for a verb that runs beside the work. The empty
// name means the session's own.
func (s *Session) view(branch string) (*recordings.Recording, *recordings.Timeline, error) {
	if branch == "" {
		branch = s.Status().Branch
	}
	rec := s.log.Snapshot()
	if rec.Tip(branch) == nil {
		return nil, nil, fmt.Errorf("there is no branch %q; the branches are %s", branch, strings.Join(rec.Branches(), ", "))
	}
	return rec, rec.Timeline(branch), nil
}

// stepAt returns step n, which must be first or later.
func stepAt(t *recordings.Timeline, n, first int) (*recordings.Step, error) {
	if last := t.Last().N; n < first || n > last {
		return nil, fmt.Errorf("there is no step %d: branch %s has steps %d to %d", n, t.Branch, first, last)
	}
	return t.Steps[n], nil
}

func costOf(events ...*recordings.Event) (dollars float64) {
	for _, e := range events {
		if usage := e.Usage(); usage != nil && usage.Cost != nil {
			dollars += *usage.Cost
		}
	}
	return dollars
}
