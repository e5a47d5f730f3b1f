package analysis

import (
	"context"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"retake/internal/view/termtext"
	"retake/recordings"
)

// Parts names the parts of a session that [Grep] searches.
func Parts() []string { return []string{"message", "thought", "text", "call", "result", "summary"} }

// A Match is one line of a session that a pattern matched.
type Match struct {
	Session string `json:"session"`
	Branch  string `json:"branch"`
	Step    int    `json:"step"`           // that it belongs to or goes with
	Call    int    `json:"call,omitempty"` // counted from 1
	Part    string `json:"part"`
	Line    string `json:"line"`
}

// A Query says what to search for, and where.
type Query struct {
	Pattern *regexp.Regexp
	Parts   []string // all, if empty
	Raw     bool     // search what programs wrote, and so what compression left out of the sent text
}

// Grep yields the matching lines of every branch, the current one first. What
// branches share is searched once.
func Grep(ctx context.Context, rec *recordings.Recording, q Query) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		seen := map[recordings.ID]bool{}
		for _, branch := range append([]string{rec.Head()}, rec.Branches()...) {
			tip := rec.Tip(branch)
			if tip == nil || seen[tip.ID] {
				continue
			}
			s := &search{Query: q, ctx: ctx, rec: rec, at: Match{Session: rec.ID, Branch: branch}, seen: seen, yield: yield}
			t := rec.Timeline(branch)
			for _, step := range t.Steps[1:] {
				s.step(step)
			}
			s.at.Step++
			s.between(t.Pending)
			if s.stopped {
				return
			}
			seen[t.Tip.ID] = true
		}
	}
}

type search struct {
	Query
	ctx     context.Context
	rec     *recordings.Recording
	at      Match
	seen    map[recordings.ID]bool
	yield   func(Match) bool
	stopped bool
}

func (s *search) fresh(e *recordings.Event) bool {
	fresh := e != nil && !s.seen[e.ID] && !s.stopped
	if fresh {
		s.seen[e.ID] = true
	}
	return fresh
}

func (s *search) between(events []*recordings.Event) {
	for _, e := range events {
		switch {
		case !s.fresh(e):
		case e.Message != nil:
			s.lines("message", 0, strings.Lines(e.Message.Text))
		case e.Compaction != nil && e.Compaction.Summary != nil:
			s.lines("summary", 0, strings.Lines(e.Compaction.Summary.Text))
		}
	}
}

func (s *search) step(step *recordings.Step) {
	s.at.Step = step.N
	s.between(step.Before)
	fresh := s.fresh(step.Event)
	if fresh {
		s.lines("thought", 0, strings.Lines(step.Thought))
		s.lines("text", 0, strings.Lines(step.Reply.Text))
	}
	for i, a := range step.Actions {
		if fresh {
			s.lines("call", i+1, strings.Lines(Arguments(a.Call)))
		}
		if s.fresh(a.Ended) {
			s.lines("result", i+1, s.output(a.Result))
		}
	}
}

// output falls back on the sent text where the raw output is not at hand.
func (s *search) output(result *recordings.Result) iter.Seq[string] {
	if !s.Raw {
		return strings.Lines(result.Sent)
	}
	return func(yield func(string) bool) {
		raw, err := s.rec.Open(result)
		if err != nil {
			raw = io.NopCloser(strings.NewReader(result.Sent))
		}
		defer raw.Close()
		for line, err := range termtext.Lines(raw) {
			if err != nil || s.ctx.Err() != nil || !yield(line) {
				return
			}
		}
	}
}

func (s *search) lines(part string, call int, lines iter.Seq[string]) {
	if s.stopped || len(s.Parts) > 0 && !slices.Contains(s.Parts, part) {
		return
	}
	for line := range lines {
		line = strings.TrimRight(line, "\r\n")
		if s.Pattern.MatchString(line) {
			match := s.at
			match.Part, match.Call, match.Line = part, call, line
			s.stopped = !s.yield(match)
			if s.stopped {
				return
			}
		}
	}
}
