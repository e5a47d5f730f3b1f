package tui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"retake/recordings"
)

// browserStory opens the browser on sessions that are each a task and its
// commands, the newest last. It returns their ids too.
func browserStory(t *testing.T, sessions ...[]string) (*story, *browser, []string) {
	t.Parallel()
	s := &story{T: t, store: recordings.Store{Dir: t.TempDir()}}
	var ids []string
	for i, words := range sessions {
		log, err := s.store.Create(recordings.Session{})
		s.must(err)
		events := []recordings.Event{{Author: recordings.Human, Message: &recordings.Message{Text: words[0]}}}
		for _, word := range words[1:] {
			command, output, _ := strings.Cut(word, "=")
			call := recordings.NewCall("shell", map[string]string{"command": command})
			events = append(events,
				recordings.Event{Author: recordings.Model, Step: &recordings.Reply{Calls: []recordings.Call{call}}},
				recordings.Event{Result: &recordings.Result{Call: call.ID, State: recordings.Finished, Sent: output}})
		}
		for _, e := range events {
			e.Time = time.Now().Add(time.Duration(i) * time.Hour)
			_, err := log.Append(e)
			s.must(err)
		}
		s.must(log.Close())
		ids = append(ids, log.ID())
	}
	b, err := newBrowser(newDisplay(t.Context(), Options{Store: s.store}), "")
	s.must(err)
	return s.show(b.display, b), b, ids
}

func TestBrowserFiltersPreviewsAndResumes(t *testing.T) {
	ui, b, ids := browserStory(t, []string{"fix the parser", "go vet"}, []string{"write docs \x1b]0;owned\a", "ls docs"})
	ui.Sees("2 sessions", "shell  ls docs")
	if strings.Contains(ui.View().Content, "\x1b]") {
		t.Error("a task's escape sequence reached the screen")
	}
	ui.Type("/nothing").Sees("No session matches").Press("ctrl+u")
	ui.Enter("PARSER fix").Sees("1 of 2 sessions", "shell  go vet").SeesNo("write docs")
	ui.Type("r").Quits()
	if b.resume != ids[0] {
		t.Errorf("resumes %q, want %q", b.resume, ids[0])
	}
}

func TestBrowserReplays(t *testing.T) {
	ui, b, ids := browserStory(t, []string{"one"}, []string{"two"})
	ui.Press("down", "enter").Quits()
	if b.replay.ID != ids[0] {
		t.Errorf("replays %q, want %q", b.replay.ID, ids[0])
	}
}

func TestBrowserTagsAndDeletes(t *testing.T) {
	ui, _, ids := browserStory(t, []string{"keep me"}, []string{"drop me"})
	ui.Type("t").Enter("junk").Sees("tagged #junk")
	if rec, err := ui.store.Read(ids[1]); err != nil || !slices.Equal(rec.Tags(), []string{"junk"}) {
		t.Errorf("the tag was not stored: %v", err)
	}
	ui.Type("t").Enter("junk").Sees("removed #junk")
	ui.Type("x").Sees("for good?").Press("enter").Sees("2 sessions").SeesNo("for good?")
	ui.Enter("xylophone").Sees("2 sessions").SeesNo("for good?")

	log, err := ui.store.Resume(ids[1])
	ui.must(err)
	ui.Enter("xy").Sees("another retake is writing")
	ui.must(log.Close())
	ui.Enter("xy").Sees("deleted "+ids[1], "1 session").SeesNo("drop me")
	if left, err := ui.store.IDs(); err != nil || !slices.Equal(left, ids[:1]) {
		t.Errorf("the store has %v, %v", left, err)
	}
	ui.Enter("xy").Sees("No sessions yet")
}

func TestBrowserComparesTwoSessions(t *testing.T) {
	ui, _, _ := browserStory(t, []string{"task", "ls", "pwd", "make=built"}, []string{"task", "ls", "make=broken 修复"})
	ui.Type("d").Press("down").Type("d").Sees("only B has its step 2", "only in B")
	ui.Type("n").Sees("same calls, other results", "broken 修复", "built")
	ui.Press("tab").Sees("B − A", "+1")
	for _, size := range [][2]int{{1, 1}, {9, 5}, {41, 12}} {
		ui.Resize(size[0], size[1]).Press("tab", "enter")
	}
	ui.Type("q").Sees("2 sessions")
	for _, size := range [][2]int{{1, 1}, {9, 5}, {100, 2}, {80, 24}} {
		ui.Resize(size[0], size[1]).Press("tab")
	}
	ui.Press("tab").Sees("shell  pwd")
}

func TestBrowserShowsHowAttemptsEnded(t *testing.T) {
	ui, _, ids := browserStory(t, []string{"make it pass"})
	log, err := ui.store.Resume(ids[0])
	ui.must(err)
	for _, status := range []recordings.Status{recordings.Failed, recordings.Passed, recordings.Failed} {
		branch, err := log.Branch(1, recordings.Harness, "attempt")
		ui.must(err)
		if log.Snapshot().Info().Outcome != "" {
			t.Error("the session has an outcome while an attempt runs")
		}
		_, err = log.Append(recordings.Event{On: branch.On, Outcome: &recordings.Outcome{Status: status}})
		ui.must(err)
	}
	ui.must(log.Close())
	ui.Type("t").Enter("listed").Sees("✓ make it pass", "✓ passed · 1 attempt", "✗ failed · 2 attempts").SeesNo("open")
}

func TestBrowserMarksAndTagsARunningSession(t *testing.T) {
	running := start(t, replies(say("Done."))).Enter("go on").Sees("Done.")
	b, err := newBrowser(newDisplay(t.Context(), Options{Store: running.store}), "")
	running.must(err)
	(&story{T: t}).show(b.display, b).Sees("● go on", "running").Type("t").Enter("live").Sees("tagged #live")
	if tags := running.log.Snapshot().Tags(); !slices.Equal(tags, []string{"live"}) {
		t.Errorf("the owner has the tags %q", tags)
	}
}
