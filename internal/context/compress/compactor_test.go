package compress

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/internal/llm/llmtest"
	"retake/recordings"
)

// A session drives a compactor as the harness does, and checks every request.
type session struct {
	t rapid.TB
	Compactor
	budget   Budget
	rec      recordings.Recording
	timeline recordings.Timeline
	window   window.Window
	requests []llm.Request
}

func newSession(t rapid.TB, policy Policy, tokens int) *session {
	s := &session{t: t, Compactor: Compactor{Policy: policy}, budget: Budget{Window: tokens}}
	s.log(&recordings.Event{Session: &recordings.Session{}})
	s.log(&recordings.Event{Settings: &recordings.Settings{System: strings.Repeat("rule ", 1000)}})
	s.say("Fix the build.")
	return s
}

func (s *session) log(e *recordings.Event) {
	e.ID = recordings.ID(len(s.rec.Events) + 1)
	if e.Note == nil {
		e.On = "b1"
	}
	s.rec.Add(e)
	s.timeline.Apply(e)
	s.window.Update(&s.timeline)
}

func (s *session) say(text string) {
	s.log(&recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: text}})
}

func (s *session) compact(c *recordings.Compaction) {
	if c != nil {
		s.log(&recordings.Event{Compaction: c})
	}
}

func (s *session) pin(step int) {
	s.log(&recordings.Event{Parent: s.timeline.Steps[step].Event.ID, Note: &recordings.Note{Pin: new(true)}})
	s.compact(Pin(&s.timeline, step))
}

// step makes a request, and answers it with calls that each write output.
func (s *session) step(thought, output string, calls ...recordings.Call) {
	s.compact(s.Next(context.Background(), &s.timeline, &s.window, s.budget))
	s.requests = append(s.requests, s.window.Request())
	s.checkRequest()
	s.log(&recordings.Event{Author: recordings.Model, Step: &recordings.Reply{Thought: thought, Text: "On it.", Calls: calls}})
	for i, call := range calls {
		r := NewReducer(Observe(s.Policy, s.timeline.Last().N, i+1, call, s.budget.Window))
		_, _ = io.WriteString(r, output)
		result := &recordings.Result{Call: call.ID, State: recordings.Finished, Raw: &recordings.Output{Text: output}}
		r.Finish(result)
		s.log(&recordings.Event{Result: result})
	}
}

func (s *session) checkRequest() {
	if limit := s.budget.tokens(); s.window.Tokens > limit {
		s.t.Fatalf("request %d has %d tokens, in a window of %d", len(s.requests), s.window.Tokens, limit)
	}
	var open []recordings.Call
	for _, m := range s.window.Request().Messages {
		if m.Content == "" && len(m.Calls) == 0 || (m.Role == llm.Tool) != (len(open) > 0) || m.Role == llm.Tool && m.CallID != open[0].ID {
			s.t.Fatalf("request %d is malformed at %+v", len(s.requests), m)
		}
		if m.Role == llm.Tool {
			open = open[1:]
		}
		for _, call := range m.Calls {
			open = append(open, call)
			if !json.Valid(call.Args) || call.Args[0] != '{' {
				s.t.Fatalf("the arguments %s are no object", call.Args)
			}
		}
	}
	if len(open) > 0 {
		s.t.Fatalf("request %d leaves a call without its result", len(s.requests))
	}
}

// work takes steps whose output is all different, and about size bytes each.
func (s *session) work(steps, size int) {
	for range steps {
		n := s.timeline.Last().N
		s.step("", lines(size/20, func(i int) string { return word(n*1000 + i)[:5] + " is now in use" }), shell("make"))
	}
}

func (s *session) sees(text string) bool {
	return slices.ContainsFunc(s.window.Entries, func(e window.Entry) bool {
		return strings.Contains(e.Message.Content+e.Message.Thought+argumentText(e.Message), text)
	})
}

func (s *session) summaries() (summaries []*recordings.Summary) {
	for _, e := range s.timeline.Compactions {
		if e.Compaction.Summary != nil {
			summaries = append(summaries, e.Compaction.Summary)
		}
	}
	return summaries
}

func (s *session) summariseWith(server *llmtest.Server) {
	s.Model, s.Settings = server.Model(), server.Settings()
}

func shell(command string) recordings.Call {
	return recordings.NewCall("shell", map[string]string{"command": command})
}

func onFile(tool, path, content string) recordings.Call {
	return recordings.NewCall(tool, map[string]string{"path": path, "content": content})
}

func TestTheCacheHolds(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 0)
	for range 40 {
		s.step("", numbered(500, "%d"), shell("seq 500"))
	}
	rewrites := 0
	for i, request := range s.requests[1:] {
		earlier := s.requests[i].Messages
		if !slices.EqualFunc(earlier, request.Messages[:len(earlier)], func(a, b *llm.Message) bool { return a.Content == b.Content }) {
			rewrites++
		}
	}
	if rewrites < 1 || rewrites > 3 {
		t.Errorf("%d of 40 requests rewrote the one before", rewrites)
	}
}

func TestWhatAgesAndWhatStays(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 0)
	source := func(name string) string { return numbered(150, "\t"+name+" does step %d of its work") }
	s.step("I wonder. "+strings.Repeat("Hm. ", 200)+"So be it.", source("pinned"), shell("make"))
	s.pin(1)
	s.step("I ponder. "+strings.Repeat("Hm. ", 200)+"That is all.", "error: zed is gone\n"+numbered(150, "to %d")+"see parse_header\n1 failed", shell("make"))
	s.step("", source("overwritten"), onFile("read", "a.go", ""))
	s.step("", "wrote it", onFile("write", "./a.go", source("finished")))
	s.step("", source("working"), onFile("read", "b.go", ""))
	for range 20 {
		s.work(2, 6000)
		s.step("", "edited", onFile("edit", "b.go", ""))
	}
	for _, text := range []string{"So be it.", "pinned does step 1 ", "working does step 70", "I ponder.", "error: zed is gone", "parse_header", "1 failed", "recall step=4 reply=true"} {
		if !s.sees(text) {
			t.Errorf("%q is gone", text)
		}
	}
	for _, text := range []string{"That is all.", "overwritten does step 70", "finished does step 70", "to 70"} {
		if s.sees(text) {
			t.Errorf("%q has not aged", text)
		}
	}
	mask, _ := s.window.Mask(4, 1, recordings.PartArgs)
	if !HasMark(mask) || HasMark(source("[3 lines omitted]")) {
		t.Errorf("HasMark misjudges %q, or plain text", mask)
	}
}

func TestThoughtsAgeByThemselves(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 0)
	for range 20 {
		s.step(strings.Repeat("Let me think. ", 300), "ok", shell("true"))
	}
	if mask, _ := s.window.Mask(1, 0, recordings.PartThought); !HasMark(mask) {
		t.Errorf("the first thought is %q", mask)
	}
}

func TestALaterReadMakesAnEarlierOneStale(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 0)
	for i := range 12 {
		s.step("", numbered(300, "line %d of the same file")+word(i), shell("cat a.go"))
	}
	_, first := s.window.Mask(1, 1, recordings.PartResult)
	_, last := s.window.Mask(12, 1, recordings.PartResult)
	if !first || last {
		t.Errorf("the first read is masked: %v; the last: %v", first, last)
	}
}

func TestTheUsersWordsAndPinsOutliveSummaries(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Say("Done: the parser.").Forever())
	s := newSession(t, Off, 8192)
	s.summariseWith(server)
	s.Guideline = "Be brief."
	s.step("", "the port is 8471", shell("cat config"))
	s.pin(1)
	s.work(1, 2000)
	s.say("Never touch vendor/")
	for len(s.summaries()) < 2 {
		s.work(1, 2000)
	}
	for _, text := range []string{"Fix the build.", "Never touch vendor/", "the port is 8471", "Done: the parser."} {
		if !s.sees(text) {
			t.Errorf("%q is gone", text)
		}
	}
	second := server.Requests()[1]
	if !second.Has("Be brief.") || !second.Has("Done: the parser.") || len(second.Body) > bytesIn(8192) {
		t.Errorf("the second summary was asked for with %s", second.Body)
	}
	s.pin(2)
	if !s.sees(word(1001)[:5] + " is now") {
		t.Error("a pin did not bring a summarised step back")
	}
}

func TestASmallWindowNeedsNoSummariser(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]llmtest.Reply{
		"refuses": llmtest.Error(400, "no"), "has no room": llmtest.TooLong(100), "says nothing": llmtest.Say(" "),
	} {
		s := newSession(t, Auto, 8192)
		s.summariseWith(llmtest.New(t, reply.Forever()))
		s.step("", lines(50_000, word), shell("cat words"))
		s.work(80, 1500)
		summaries := s.summaries()
		if len(summaries) == 0 || summaries[0].Model != "" || !s.sees("`shell make`") || len(s.timeline.Compactions) > 20 {
			t.Errorf("a summariser that %s: %d compactions, %d summaries", name, len(s.timeline.Compactions), len(summaries))
		}
	}
}

func TestLongWordsFromTheUserDoNotCompactEveryStep(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 8192)
	s.say(strings.Repeat("Mind this. ", 1650))
	s.work(60, 200)
	if len(s.timeline.Compactions) > 15 {
		t.Errorf("%d compactions in 60 steps", len(s.timeline.Compactions))
	}
}

func TestAMillionTokensInASmallWindow(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 32_000)
	s.summariseWith(llmtest.New(t, llmtest.Say(strings.Repeat("Notes. ", 9000)).Forever()))
	for n, tokens := 0, 0; tokens < 1_000_000; n++ {
		file := lines(800, func(i int) string { return word(n*1000 + i) })
		s.step("", file, shell(fmt.Sprintf("cat %d.go", n)))
		tokens += llm.Tokens(len(file))
	}
	n := len(s.summaries())
	if n == 0 || n > len(s.requests)/5 {
		t.Errorf("%d summaries in %d steps", n, len(s.requests))
	}
}

func TestForceAndDrop(t *testing.T) {
	t.Parallel()
	s := newSession(t, Auto, 0)
	s.step("", "the secret is 71-zed", shell("env"))
	s.step("", "begin "+numbered(200, "%d")+"end", shell("env"))
	s.work(4, 1500)
	s.compact(Drop(&s.timeline, 1))
	s.compact(Drop(&s.timeline, 2))
	if s.sees("71-zed") || s.sees("begin") || !s.sees("recall step=1") || Drop(&s.timeline, 1) != nil {
		t.Error("a dropped step is still seen, or left no mark")
	}
	before := s.window.Tokens
	s.compact(s.Next(t.Context(), &s.timeline, &s.window, Budget{Force: true}))
	if s.window.Tokens >= before || s.window.Summary() == nil {
		t.Errorf("forcing took the window from %d to %d tokens", before, s.window.Tokens)
	}
}

func TestAgeingThatWasUndoneStaysUndone(t *testing.T) {
	t.Parallel()
	s := newSession(t, Lean, 0)
	for len(s.timeline.Compactions) == 0 {
		s.step("", numbered(400, "%d"), shell("seq 400"))
	}
	s.compact(&recordings.Compaction{Undo: s.timeline.Compactions[0].ID})
	for len(s.timeline.Compactions) == 2 {
		s.step("", numbered(400, "%d"), shell("seq 400"))
	}
	if mask, masked := s.window.Mask(1, 1, recordings.PartResult); masked {
		t.Errorf("step 1 aged again, to %q", mask)
	}
}

func TestCondense(t *testing.T) {
	t.Parallel()
	output := lines(300, word) + "error: zed is gone\n" + lines(300, word) + "1 failed\n"
	for _, c := range []struct {
		command   string
		reply     llmtest.Reply
		condensed bool
	}{
		{"make", llmtest.Say("The link fails."), true},
		{"make", llmtest.Error(400, "no"), false},
		{"cat log", llmtest.Say("The link fails."), false},
	} {
		server := llmtest.New(t, c.reply)
		r := NewReducer(Observation{Step: 3, Command: c.command})
		_, _ = io.WriteString(r, output)
		result := &recordings.Result{State: recordings.Finished, ExitCode: new(1), Remark: "exit 1"}
		r.Finish(result)
		(&Compactor{Model: server.Model(), Settings: server.Settings()}).Condense(t.Context(), "Fix it.", r, result)
		if c.condensed {
			wantSent(t, result, 200, "602 lines omitted: recall step=3", "The link fails.", "error: zed is gone\n1 failed\n[exit 1]")
		} else if result.Body() != output {
			t.Errorf("%s: sent %s", c.command, result.Sent)
		}
	}
}

func TestEveryRequestIsWellFormedAndReplays(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		policy := rapid.SampledFrom([]Policy{Auto, Lean, Off}).Draw(t, "policy")
		tokens := rapid.SampledFrom([]int{4096, 8192, 32_000}).Draw(t, "window")
		s := newSession(t, policy, tokens)
		text := rapid.Custom(func(t *rapid.T) string {
			return numbered(rapid.SampledFrom([]int{0, 3, 40, 300}).Draw(t, "lines"), `"修" %d error_code`)
		})
		said := []string{}
		for n := range rapid.IntRange(1, 16).Draw(t, "steps") {
			var calls []recordings.Call
			for range rapid.IntRange(0, 4).Draw(t, "calls") {
				calls = append(calls, onFile(rapid.SampledFrom([]string{"shell", "read", "write"}).Draw(t, "tool"), "a.go", text.Draw(t, "content")))
			}
			s.step(text.Draw(t, "thought"), text.Draw(t, "output"), calls...)
			if calls == nil {
				said = append(said, word(n))
				s.say(word(n))
			}
		}
		if i := slices.IndexFunc(said, func(words string) bool { return !s.sees(words) }); i >= 0 {
			t.Fatalf("the user's %q is gone", said[i])
		}
		var live, replayed llm.Encoder
		for request, err := range Replay(t.Context(), &s.rec, s.timeline.Tip, policy, tokens) {
			if err != nil || !slices.Equal(replayed.Encode(request), live.Encode(s.requests[request.Step-1])) {
				t.Fatalf("step %d replays differently (%v)", request.Step, err)
			}
		}
	})
}

func BenchmarkNext(b *testing.B) {
	for _, steps := range []int{100, 1000} {
		b.Run(fmt.Sprint(steps, "_steps"), func(b *testing.B) {
			s := newSession(b, Off, 0)
			for range steps {
				s.step("", "hello\n", shell("echo hello"))
			}
			for b.Loop() {
				for range Replay(b.Context(), &s.rec, s.timeline.Tip, Auto, 0) {
					continue
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*steps), "µs/step")
		})
	}
}
