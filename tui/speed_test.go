package tui

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"retake/recordings"
)

// BenchmarkOpen goes from a stored log of 10,000 steps to the first screen.
func BenchmarkOpen(b *testing.B) {
	store := recordings.Store{Dir: b.TempDir()}
	log, err := store.Create(recordings.Session{})
	if err != nil {
		b.Fatal(err)
	}
	for _, e := range longSession(b, 10_000).Events[1:] {
		if _, err := log.Append(recordings.Event{On: e.On, Author: e.Author, Settings: e.Settings, Message: e.Message, Step: e.Step, Call: e.Call, Result: e.Result}); err != nil {
			b.Fatal(err)
		}
	}
	defer log.Close()
	for b.Loop() {
		rec, err := store.Read(log.ID())
		if err != nil {
			b.Fatal(err)
		}
		m, _ := newModel(newDisplay(b.Context(), Options{Recording: rec}))
		m.screen = m
		m.Update(tea.WindowSizeMsg{Width: 160, Height: 48})
		m.View()
	}
}

// BenchmarkKey goes from a key to the next screen, with 10,000 steps loaded.
// In the flood, a megabyte of output arrives with each key.
func BenchmarkKey(b *testing.B) {
	for name, output := range map[string]string{"quiet": "", "flood": numbered("line %8d of a flood of output\r\n", 30_000)} {
		b.Run(name, func(b *testing.B) {
			m := settled(b, longSession(b, 10_000))
			flood := recordings.Frame{Output: []byte(output)}
			m.Update(keyPress("G"))
			for b.Loop() {
				m.inspector.terminals.add(flood)
				m.timeline.redraw()
				if m.timeline.cursor == 0 {
					m.Update(keyPress("G"))
				}
				m.Update(keyPress("up"))
				m.View()
			}
		})
	}
}
