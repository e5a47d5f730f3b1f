package tui

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"retake/recordings"
)

func TestScrollbackKeepsItsNewestLines(t *testing.T) {
	t.Parallel()
	e := &emulator{}
	defer e.close()
	frames := []recordings.Frame{{Cols: 10, Rows: 1, Output: []byte(numbered("%d\r\n", 1100))}}
	e.feed(frames)
	history := e.feed(frames).history
	if len(history) != 2000 || history[0] != "201" {
		t.Errorf("the history has %d lines, from %q", len(history), history[0])
	}
}

func TestALongReplyPointsToTheStepTab(t *testing.T) {
	t.Parallel()
	m := settled(t, &recordings.Recording{})
	drawn := strings.Join(m.drawWords("", strings.Repeat("word ", 64<<10/5+1)+"ending", 80), "\n")
	if strings.Contains(drawn, "ending") || !strings.Contains(drawn, "the Step tab has the rest") {
		t.Errorf("it ends with %q", drawn[len(drawn)-100:])
	}
}

func TestTheHistoryEndsWithTheTwentiethSession(t *testing.T) {
	t.Parallel()
	store := recordings.Store{Dir: t.TempDir()}
	for n := range 21 {
		log, err := store.Create(recordings.Session{})
		if err == nil {
			_, err = log.Append(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: fmt.Sprint("task ", n)}})
			err = errors.Join(err, log.Close())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	m := settled(t, &recordings.Recording{})
	m.options.Store = store
	deliver(m.display, done(func() { m.input.browse(1) }))
	if len(m.input.history) != 20 || m.input.history[0] != "task 1" {
		t.Errorf("the history is %q", m.input.history)
	}
}
